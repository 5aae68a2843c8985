package turn

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/text"
)

// maxKeptText bounds the copy of the model's text that is kept for the outcome.
const maxKeptText = 4 << 20

// A position is what the steps of a turn have come to.
type position int

const (
	// atStart has no step of the model's yet.
	atStart position = iota
	// inResponse is a model call that is not over, and atSilence one that ended
	// without a word.
	inResponse
	atSilence
	// atAnswer is a finished response with text, or the finish step of a schema.
	atAnswer
	atTool
	atFault
	// atReport is a subagent's report, which the model has yet to answer.
	atReport
)

// stepFacts are what the steps of one turn showed. agy's result describes the
// whole conversation, so only these can tell how the turn went.
type stepFacts struct {
	began     bool
	firstStep int
	// conversation is that of the first step. A subagent's steps may name its own.
	conversation string
	// finished says that the model has handed in structured output.
	finished bool
	prompted bool // A user_input step has shown.
	gotInput bool // It is done.
	// lastCue is the latest step that the model has to answer: an input, a message,
	// a tool or a fault.
	lastCue int
	at      position
	faulted bool // There was a fault at some point.
	// checkpoint says that agy stored one, and endsInCheckpoint that no step followed.
	checkpoint, endsInCheckpoint bool

	// text is all that the model said. Its last response with text starts at
	// replyStart, and cuts are the ranges of the responses that a fault broke off.
	text       []byte
	replyStart int
	cuts       [][2]int
	afterTool  int // where the text starts that no tool has followed
	spoke      int // the step of that response, plus one
	// response is the index of the latest model call, and responseStart where its
	// text starts. metered says that it has usage, which a call that was cut lacks.
	response, responseStart int
	metered                 bool
	usage                   agy.Usage
	counted                 int   // the last step in usage, plus one
	calls                   int64 // those that have ended

	// running names the tools that have not ended, by step.
	running  map[int]string
	tools    int
	lastTool string
	// toolFailed says that a tool of the latest model call has failed.
	toolFailed bool
	team       team
	refusals   refusals
	// senders has who sent each system message, by step, where agy's database has told.
	senders map[int]string
	// messaged says that agy has told the model of a task or subagent that ended.
	messaged bool
}

func (s *stepFacts) add(step *agy.Step) {
	if !s.began {
		s.began, s.firstStep, s.running, s.response = true, step.Index, map[int]string{}, -1
		s.conversation = step.ConversationID
	}
	if step.State != agy.Active && step.Usage != (agy.Usage{}) && step.Index+1 != s.counted {
		s.usage, s.counted = s.usage.Plus(step.Usage), step.Index+1
	}
	if step.IsTool() || slices.Contains([]string{agy.UserInput, agy.SystemMessage, agy.ErrorMessage}, step.Type) {
		s.lastCue = max(s.lastCue, step.Index)
	}
	s.endsInCheckpoint = step.Type == agy.Checkpoint
	switch {
	case step.Type == agy.UserInput:
		s.prompted = true
		s.gotInput = s.gotInput || step.State == agy.Done
		// This is how agy wakes the model for a subagent that failed.
		if step.State == agy.Done && s.team.addFailure() {
			s.at = atReport
		}
	case step.Type == agy.SystemMessage:
		s.addMessage(step)
	case step.Type == agy.AgentResponse:
		s.addResponse(step)
	case step.Type == agy.ErrorMessage:
		s.addFault()
	case step.Type == agy.Checkpoint:
		s.checkpoint = true
	case step.IsFinish() && step.State == agy.Done:
		s.at = atAnswer
		s.finished = s.finished || (step.Tool.Error == "" && step.ConversationID == s.conversation)
	case step.IsTool():
		s.addTool(step)
	}
	if step.State != agy.Active {
		delete(s.running, step.Index) // A step may end under another type.
	}
}

func (s *stepFacts) addResponse(step *agy.Step) {
	if step.Index != s.response {
		s.response, s.responseStart, s.toolFailed = step.Index, len(s.text), false
		s.at, s.team.justAsked = inResponse, false
	}
	s.text = append(s.text, text.Head(step.Text, maxKeptText-len(s.text))...)
	if !blank(step.Text) {
		s.replyStart, s.spoke = s.responseStart, step.Index+1
	}
	if step.State == agy.Done {
		s.calls++
	}
	s.metered = step.Usage != agy.Usage{}
	switch {
	case step.State == agy.Failed:
		s.addFault()
	case step.State == agy.Done && s.spoke == step.Index+1:
		s.at = atAnswer
	case step.State == agy.Done:
		s.at = atSilence
	}
}

func (s *stepFacts) addFault() {
	brokeOff := s.at == inResponse || (s.at == atAnswer && !s.metered)
	if brokeOff && s.responseStart < len(s.text) {
		s.cuts = append(s.cuts, [2]int{s.responseStart, len(s.text)})
	}
	s.at, s.faulted = atFault, true
}

func (s *stepFacts) addTool(step *agy.Step) {
	_, known := s.running[step.Index]
	if !known {
		s.tools++
		s.afterTool = len(s.text)
	}
	s.refusals.add(step)
	s.lastTool = step.Name()
	s.running[step.Index] = step.Name()
	// A background tool that ends late says nothing about the answer.
	if !known || step.Index > s.response {
		s.at = atTool
		s.toolFailed = s.toolFailed || step.State == agy.Failed
	}
	if step.State == agy.Done && step.Tool.Error == "" {
		s.team.addTool(step)
	}
}

func (s *stepFacts) addSender(index int, sender string) {
	if s.senders == nil {
		s.senders = map[int]string{}
	}
	s.senders[index] = sender
}

func (s *stepFacts) addMessage(step *agy.Step) {
	sender, known := s.senders[step.Index]
	isReminder := known && sender == ""
	s.messaged = s.messaged || (s.at != atStart && !isReminder)
	if step.State == agy.Done && s.team.addMessage(sender, known) {
		s.at = atReport
	}
}

// answered reports whether the steps end in a finished answer.
func (s *stepFacts) answered() bool { return s.at == atAnswer }

// reply returns the model's last response, without the newline that agy adds.
func (s *stepFacts) reply() string {
	return strings.TrimSuffix(string(s.text[s.replyStart:]), "\n")
}

// uncut returns the model's text from start on, without the responses that agy had it begin again.
func (s *stepFacts) uncut(start int) string {
	kept := bytes.Clone(s.text[start:])
	for _, cut := range slices.Backward(s.cuts) {
		if start <= cut[0] && cut[1] <= s.replyStart {
			kept = slices.Delete(kept, cut[0]-start, cut[1]-start)
		}
	}
	return string(kept)
}

// awaitsWork reports whether agy has a reason to be silent: a tool that the model
// waits for, or, once the model is idle, a background task or a subagent.
func (s *stepFacts) awaitsWork() bool {
	switch s.at {
	case atAnswer, atSilence:
		return len(s.running) > 0 || len(s.team.out) > 0
	case atTool:
		// After refusing a tool beside a running one, agy may never go on.
		return s.newestRunning() > s.response && !s.toolFailed
	default:
		return false
	}
}

// newestRunning returns the step of the latest tool that has not ended, or -1.
func (s *stepFacts) newestRunning() int {
	return slices.Max(append(slices.Collect(maps.Keys(s.running)), -1))
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }
