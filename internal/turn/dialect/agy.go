package dialect

import (
	"bytes"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/turn"
)

// agyStream and agyJSON are agy's own two formats of JSON.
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
	case o.Verdict == turn.Empty && o.Result != nil:
		// These are Hermes's words for an empty SUCCESS. It compresses its context on finding them.
		result = result.With("status", agy.StatusError).With("error", o.Reason+"; empty result (status='SUCCESS')")
	// agy reports neither of these, so an error of its own is about something else.
	case o.Verdict == turn.Denied, o.Verdict == turn.Incomplete,
		o.Verdict != turn.OK && (theirs.Status != agy.StatusError || theirs.Error == "" || o.Stopped):
		result = result.With("status", agy.StatusError).With("error", o.Reason)
	}
	return event, result.With("wrap", o.Wrap)
}
