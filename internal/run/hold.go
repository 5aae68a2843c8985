package run

import (
	"agy-wrap/internal/agy"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/dialect"
)

// mostHeld is the number of lines past which an attempt is shown, whatever they are.
const mostHeld = 1000

// A holder keeps back the lines of an attempt that another may yet replace: all up to
// its first effect, and after that the faults and notices that may end it.
type holder struct {
	output
	dialect dialect.Options
	// fed says that the host of a stream may be waiting for the init, and for the
	// step that acknowledges its prompt.
	fed bool
	// repeats says that the caller has that step from an earlier attempt.
	repeats bool

	// prompt is that step in this attempt, once it has come.
	prompt *agy.Step
	// hadEffect says that a tool has started, or text has reached the caller.
	hadEffect bool
	held      []agy.Line
	// response is the step of the latest text, and start its text while it is held.
	response int
	start    string
}

func (h *holder) Pass(line agy.Line) {
	step := line.Step()
	if h.prompt == nil && step != nil && step.Type == agy.UserInput {
		h.prompt = step
	}
	isInit := line.Event != nil && line.Event.Init != nil
	isPrompt := step != nil && step.Type == agy.UserInput && step.Index == h.prompt.Index
	switch {
	case isPrompt && h.repeats:
	case (isInit || isPrompt) && h.fed:
		h.output.Pass(line)
	case line.Delta() != "" && !h.dialect.StreamsText():
		// The outcome has the text.
	default:
		h.held = append(h.held, line)
		mayWait := h.mayWait(line)
		if !mayWait || len(h.held) > mostHeld {
			h.release()
		}
	}
}

// showedPrompt reports whether the caller has the step that acknowledges the prompt.
func (h *holder) showedPrompt() bool { return h.repeats || (h.prompt != nil && (h.fed || h.hadEffect)) }

// mayWait takes in a line, and reports whether it and those before it can stay held.
func (h *holder) mayWait(line agy.Line) bool {
	step := line.Step()
	switch {
	case line.Delta() != "":
		return h.textMayWait(step)
	case step != nil && step.IsTool():
		return false
	}
	isFault := step != nil && step.Type == agy.ErrorMessage
	return !h.hadEffect || h.start != "" || isFault
}

// textMayWait holds the start of a response for as long as it may be no text for the caller.
func (h *holder) textMayWait(step *agy.Step) bool {
	if step.Index != h.response {
		h.response, h.start = step.Index, ""
	} else if h.start == "" {
		return false // The start of this response has been passed on.
	}
	h.start += step.Text
	return turn.MayBeNotice(h.start) || h.dialect.MayBeCall(h.start)
}

// release passes on what is held. The attempt cannot be replaced after that.
func (h *holder) release() {
	for _, line := range h.held {
		h.output.Pass(line)
	}
	h.hadEffect, h.held, h.start = true, nil, ""
}
