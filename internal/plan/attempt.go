package plan

import (
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/thread"
	"agy-wrap/internal/turn"
)

// An Attempt says how one try at a turn differs from the first.
type Attempt struct {
	// Model is an index of the recovery policy's models.
	Model int
	// Conversation, unless it is "", is the one that an earlier attempt began or resumed.
	Conversation string
	// CarryOn says that the turn broke off there, after it had had an effect.
	CarryOn bool
	// Flaw, unless it is "", is why the answer that the model gave there was of no use.
	Flaw string
}

// Attempt returns the turn to run for a. The plan must have a Watch.
func (p Plan) Attempt(a Attempt) turn.Turn {
	w := p.Watch
	t, line := w.Turn, p.line
	line.model, t.Price = w.models[a.Model].model, w.models[a.Model].price
	if a.Model > 0 {
		t.Model = line.model.flag
	}
	if a.Conversation != "" {
		line.conversation = conversation{id: a.Conversation, replaces: true}
		t.Resume, t.Fresh = a.Conversation, false
	}
	switch instead := w.noteFor(a); {
	case instead == "":
	case t.Prompt != nil:
		t.Prompt, t.Slash = agy.UserEvent(instead), false
	default:
		line.prompt, t.Slash = promptRoute{flag: "print", text: instead}, false
	}
	t.Command = p.Command
	t.Command.Args = line.args().Argv()
	t.Command.Env = p.trail.Extend(t.Command.Env, t.Command.Path, t.Command.Args)
	if t.Fed {
		line.conversation = conversation{replaces: true}
		t.Process = strings.Join(line.args().Argv(), "\x00")
	}
	return t
}

// noteFor returns what the attempt a sends in place of the prompt, or "".
func (w *Watch) noteFor(a Attempt) string {
	switch {
	case a.Flaw != "" && (a.CarryOn || !w.Turn.Slash):
		return prompt.AnswerAgain(w.sent, a.Flaw)
	case a.CarryOn:
		return prompt.CarryOn(w.sent)
	case a.Conversation != "" && !w.Turn.Slash && prompt.IsLong(w.sent) && thread.EndsInPrompt(w.Turn.Home.Data, a.Conversation, w.sent):
		return prompt.StartAgain(w.sent)
	}
	return ""
}
