package ask

import (
	"bytes"
	"io"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/dialect"
)

// A Receipt is what --json says of a question.
type Receipt struct {
	// Outcome is nil if no turn began.
	Outcome *turn.Outcome
	// Err is what failed outside the turn, or nil.
	Err error
	// Output is the file of -o, and Extracted the code of -x. Each may be "".
	Output, Extracted string
}

// Line returns the result as --output-format json gives it, ending in a newline.
func (r Receipt) Line() string {
	o := r.Outcome
	switch {
	case o == nil && r.Err == nil:
		o = turn.Prior{}.Interrupted(true)
	case o == nil:
		o = turn.Prior{}.Refused(r.Err)
		if o.Code == int(turn.Timeout) {
			o.Verdict, o.Cause = turn.Timeout, turn.CauseDeadline
		}
	case r.Err != nil && o.Verdict == turn.OK:
		failed := *o // It was paid for all the same.
		failed.Judgement = turn.Judgement{Verdict: turn.Error, Reason: r.Err.Error()}
		o = &failed
	}
	var line bytes.Buffer
	dialect.New(dialect.Options{Format: "json"}, &dialect.Writer{To: &line}, &dialect.Writer{To: io.Discard}).Finish(o)
	result := rawjson.ParseObject(line.Bytes())
	wrap := result.Object("wrap")
	if r.Output != "" {
		wrap = wrap.With("output", r.Output)
	}
	if r.Extracted != "" {
		wrap = wrap.With("extracted", r.Extracted)
	}
	return string(result.JSONWith("wrap", wrap)) + "\n"
}

// Outcome returns that of the turn, or nil if none has ended.
func (d *Display) Outcome() *turn.Outcome { return d.outcome }
