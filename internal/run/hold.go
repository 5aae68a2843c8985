package run

import (
	"agy-wrap/internal/agy"
	"agy-wrap/internal/turn"
)

// A holder keeps back the lines of an attempt that another may yet replace: all up to
// its first effect, and after that the faults and notices that may end it.
type holder struct {
	output
	// streamsText says that the model's text reaches the caller as it comes.
	streamsText bool
	// carriesOn says that the caller has seen the start of the turn, and keepsInit
	// that a host may be waiting for the init.
	carriesOn, keepsInit bool

	// hadEffect says that a tool has started, or text has reached the caller.
	hadEffect bool
	held      []agy.Line
	// response is the step of the latest text, and start its text while it is held.
	response int
	start    string
}

func (h *holder) Pass(line agy.Line) {
	const mostHeld = 1000
	step := line.Step()
	switch {
	case h.keepsInit && line.Event != nil && line.Event.Init != nil:
		h.output.Pass(line)
		return
	case step != nil && step.Type == agy.UserInput && h.carriesOn:
		h.carriesOn = false // The note to carry on is no prompt of the caller's.
		return
	case line.Delta() != "" && !h.streamsText:
		return // The outcome has it.
	}
	h.held = append(h.held, line)
	ordinary := h.hadEffect && h.start == "" && line.Delta() == "" && (step == nil || step.Type != agy.ErrorMessage)
	if h.isEffect(line) || ordinary || len(h.held) > mostHeld {
		h.release()
	}
}

func (h *holder) isEffect(line agy.Line) bool {
	step := line.Step()
	if line.Delta() == "" {
		return step != nil && step.IsTool()
	}
	if step.Index != h.response {
		h.response, h.start = step.Index, ""
	} else if h.start == "" {
		return true // The start of this response has been passed on.
	}
	h.start += line.Delta()
	return !turn.MayBeNotice(h.start)
}

// release passes on what is held. The attempt cannot be replaced after that.
func (h *holder) release() {
	for _, line := range h.held {
		h.output.Pass(line)
	}
	h.hadEffect, h.held, h.start = true, nil, ""
}
