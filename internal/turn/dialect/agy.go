package dialect

import (
	"bytes"
	"cmp"
	"io"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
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

func (d *agyStream) Finish(o *turn.Outcome) {
	if !o.Judged {
		d.out.Line(bytes.TrimSuffix(o.Result.Data, []byte("\n")))
		return
	}
	event, result := judgedResult(o)
	d.out.Line(event.JSONWith("result", result))
}

type agyJSON struct{ out *Writer }

func (d agyJSON) Pass(l agy.Line) {
	if isNoise(l) {
		_, _ = d.out.Write(l.Data)
	}
}

func (d agyJSON) Tick() {}

func (d agyJSON) Finish(o *turn.Outcome) {
	if !o.Judged {
		d.out.Line(rawjson.ParseObject(o.Result.Data).Get("result"))
		return
	}
	_, result := judgedResult(o)
	d.out.Line(result.JSON())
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
	d.write(l.Delta())
}

// write goes piece by piece, since the way to the caller copies what it is given.
func (d *agyText) write(s string) {
	for s != "" {
		piece := cmp.Or(text.Head(s, 1<<20), s)
		_, _ = io.WriteString(d.out, piece)
		s = s[len(piece):]
	}
}

func (d *agyText) Tick() {}

func (d *agyText) Finish(o *turn.Outcome) {
	d.write(d.said.missing(o.Response))
	d.out.EndLine()
}

// judgedResult returns agy's result event, and the result to put in it: agy's, corrected
// where the verdict differs. Both are made anew if agy gave none.
func judgedResult(o *turn.Outcome) (event, result rawjson.Object) {
	var theirs agy.Result
	event = rawjson.Object{}.With("event", "result").With("result", theirs)
	if o.Result != nil {
		theirs, event = *o.Result.Event.Result, rawjson.ParseObject(o.Result.Data)
	}
	result = event.Object("result")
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
	return event, result.With("wrap", o.Wrap)
}
