package dialect

import (
	"bytes"
	"io"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/turn"
)

// agyStream, agyJSON and agyText are agy's own three formats.
type agyStream struct {
	out     *Writer
	hasInit bool
}

func (d *agyStream) Pass(l agy.Line) {
	isInit := l.Event != nil && l.Event.Init != nil
	if !isInit || !d.hasInit {
		_, _ = d.out.Write(l.Data)
	}
	d.hasInit = d.hasInit || isInit
}

func (d *agyStream) Tick() {}

func (d *agyStream) Finish(o *turn.Outcome) { d.out.Line(resultEvent(o)) }

type agyJSON struct{ out *Writer }

func (d agyJSON) Pass(l agy.Line) {
	if isNoise(l) {
		_, _ = d.out.Write(l.Data)
	}
}

func (d agyJSON) Tick() {}

func (d agyJSON) Finish(o *turn.Outcome) {
	d.out.Line(rawjson.ParseObject(resultEvent(o)).Get("result"))
}

type agyText struct {
	out  *Writer
	said said
}

func (d *agyText) Pass(l agy.Line) {
	if isNoise(l) {
		_, _ = d.out.Write(l.Data)
	}
	d.said.add(l.Delta())
	_, _ = io.WriteString(d.out, l.Delta())
}

func (d *agyText) Tick() {}

func (d *agyText) Finish(o *turn.Outcome) {
	_, _ = io.WriteString(d.out, d.said.missing(o.Response))
	d.out.EndLine()
}

// resultEvent returns agy's result event without its line end. That of a judged
// turn is corrected where the verdict differs, or made anew if agy gave none.
func resultEvent(o *turn.Outcome) []byte {
	if !o.Judged {
		return bytes.TrimSuffix(o.Result.Data, []byte("\n"))
	}
	var theirs agy.Result
	event := rawjson.Object{}.With("event", "result").With("result", theirs)
	if o.Result != nil {
		theirs, event = *o.Result.Event.Result, rawjson.ParseObject(o.Result.Data)
	}
	result := event.Object("result")
	if theirs.ConversationID == "" {
		result = result.With("conversation_id", o.Conversation)
	}
	if theirs.Response != o.Response {
		result = result.With("response", o.Response)
	}
	switch {
	case o.Verdict == turn.OK && (theirs.Status != agy.StatusSuccess || theirs.Error != ""):
		result = result.With("status", agy.StatusSuccess).Without("error", "finished_reason")
	case o.Verdict != turn.OK && (theirs.Status != agy.StatusError || theirs.Error == "" || o.Stopped):
		result = result.With("status", agy.StatusError).With("error", o.Reason)
	}
	return event.JSONWith("result", result.With("wrap", o.Wrap))
}
