package turn

import (
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/text"
)

// maxKeptText bounds the copy of the answer that is kept in case agy dies.
const maxKeptText = 4 << 20

// stepFacts are what the steps of one turn showed. agy's result describes the
// whole conversation, so only this can tell how the turn went.
type stepFacts struct {
	began     bool
	firstStep int
	prompted  bool // A user_input step has shown.
	gotInput  bool // It is done.
	text      []byte
	usage     agy.Usage
	counted   int // the last step in usage, plus one
	running   map[int]bool
	tools     int
	lastTool  string
	errorStep bool
	// last is the latest step that was the model's or a tool's.
	last agy.Step
	// lastSpoke says that last is a response with text.
	lastSpoke bool
}

func (s *stepFacts) add(step *agy.Step) {
	if !s.began {
		s.began, s.firstStep, s.running = true, step.Index, map[int]bool{}
	}
	if step.State != agy.Active && step.Usage != (agy.Usage{}) && step.Index+1 != s.counted {
		s.usage, s.counted = s.usage.Plus(step.Usage), step.Index+1
	}
	switch {
	case step.Type == agy.UserInput:
		s.prompted, s.gotInput = true, s.gotInput || step.State == agy.Done
		return
	case step.Type == agy.AgentResponse:
		s.text = append(s.text, text.Head(step.Text, maxKeptText-len(s.text))...)
		s.errorStep = s.errorStep || step.State == agy.Failed
	case step.IsTool():
		if !s.running[step.Index] {
			s.tools++
		}
		s.lastTool = step.Name()
		if step.State == agy.Active {
			s.running[step.Index] = true
		} else {
			delete(s.running, step.Index)
		}
		if step.Index < s.last.Index {
			return // A background tool that ends late says nothing about the answer.
		}
	case step.Type == agy.ErrorMessage:
		s.errorStep = true
	default:
		return
	}
	s.lastSpoke = step.Type == agy.AgentResponse && (!blank(step.Text) || (s.lastSpoke && step.Index == s.last.Index))
	s.last = agy.Step{Index: step.Index, Type: step.Type, State: step.State}
}

// answered reports whether the turn ended in a finished answer.
func (s *stepFacts) answered() bool { return s.lastSpoke && s.last.State == agy.Done }

func blank(s string) bool { return strings.TrimSpace(s) == "" }
