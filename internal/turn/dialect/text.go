package dialect

import (
	"cmp"
	"io"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/text"
	"agy-wrap/internal/turn"
)

// mostHeldText is the size past which a response is passed on before its end.
const mostHeldText = 4 << 20

// agyText is agy's plain text.
type agyText struct {
	out  *Writer
	said said
	// whole is [Options.WholeResponses].
	whole    bool
	response heldResponse
}

// A heldResponse is the latest response with text, as far as the caller lacks it.
type heldResponse struct {
	conversation string
	step, size   int
	text         strings.Builder
	// done says that its step has ended, and cut that a fault has followed.
	done, cut bool
}

func (d *agyText) Pass(l agy.Line) {
	switch {
	case isNoise(l):
		_, _ = d.out.Write(l.Data)
	case !d.whole:
		d.write(l.Delta())
	case l.Step() != nil:
		d.hold(l.Step(), l.Delta())
	}
}

// hold keeps a response back until it has ended with its usage, which one that was cut
// lacks. It drops one that a fault has followed, once the model speaks again.
func (d *agyText) hold(step *agy.Step, delta string) {
	r := &d.response
	isHeld := step.Index == r.step && step.ConversationID == r.conversation
	if delta != "" && !isHeld {
		if !r.cut {
			d.release()
		}
		if r.size > 0 && !r.done {
			d.out.EndLine()
		}
		*r, isHeld = heldResponse{conversation: step.ConversationID, step: step.Index}, true
	}
	r.text.WriteString(delta)
	r.size += len(delta)
	r.cut = r.cut || step.Type == agy.ErrorMessage || (isHeld && step.State == agy.Failed)
	r.done = r.done || (isHeld && step.State == agy.Done)
	ended := isHeld && r.done && step.Usage != (agy.Usage{})
	if ended || (step.IsTool() && !r.cut) || r.size > mostHeldText {
		d.release()
	}
}

func (d *agyText) release() {
	d.write(d.response.text.String())
	d.response.text.Reset()
}

// write goes piece by piece, since the way to the caller copies what it is given.
func (d *agyText) write(s string) {
	d.said.add(s)
	for s != "" {
		piece := cmp.Or(text.Head(s, 1<<20), s)
		_, _ = io.WriteString(d.out, piece)
		s = s[len(piece):]
	}
}

func (d *agyText) Tick() {}

func (d *agyText) Finish(o *turn.Outcome) {
	all := o.Response
	if d.whole && !o.Structured {
		all = o.Answer
	}
	d.release()
	d.write(d.said.missing(all))
	d.out.EndLine()
	d.said, d.response = said{}, heldResponse{}
}
