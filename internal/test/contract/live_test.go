package contract

import (
	"slices"
	"strings"

	"agy-wrap/internal/gemini"
)

// These are what the live check assumes, and so does every other case.
func init() {
	add(
		trial{name: "endpoint", run: endpoint},
		trial{name: "whole-answer", run: wholeAnswer},
		trial{name: "resume", run: resume},
		trial{name: "request-form", run: requestForm, breaks: []string{"prompt-tag", "tool-result"}},
		trial{name: "undeclared-argument", run: undeclaredArgument},
	)
}

func endpoint(l *lab) {
	p := l.run(gemini.Script(), "Hello.")
	l.want(p.worked(), "agy had no turn with the endpoint: %s", p)
	l.want(exists(l.database(p.conversation())), "the conversation is not in the throwaway home")
	if refused := p.endpoint.Refused(); refused != nil {
		l.finding = "the proxy refused " + strings.Join(slices.Compact(slices.Sorted(slices.Values(refused))), ", ")
	}
}

func wholeAnswer(l *lab) {
	p := l.turn(gemini.Script(gemini.Reply{Thinking: "Counting.", Text: []string{"One, ", "two, ", "three."}}), "Count.")
	l.want(p.reply() == "One, two, three.", "the reply is %q", p.reply())
}

const firstQuestion, firstAnswer = "Which bird sings at night?", "The nightingale."

// firstTurn starts a conversation, and returns its id.
func (l *lab) firstTurn(flags ...string) string {
	return l.turn(gemini.Script(gemini.Say(firstAnswer)), firstQuestion, flags...).conversation()
}

// resumed reports whether the run went on with the conversation of a [lab.firstTurn].
func (p *process) resumed(id string) bool {
	return p.called() && p.conversation() == id && p.shown(firstQuestion) && p.shown(firstAnswer)
}

func resume(l *lab) {
	id := l.firstTurn()
	l.want(l.turn(gemini.Script(), "And by day?", "--conversation", id).resumed(id), "the model was not told of the first turn")
}

func requestForm(l *lab) {
	const words = "Robins sing in winter."
	p := l.run(gemini.Script(gemini.Do(gemini.ReadFile(l.write(l.work("note.txt"), words)))), "Read it.", skipPermissions)
	l.control(p.called(), "agy did not call the model: %s", p)
	first := p.endpoint.Requests()[0]
	_, tagged, _ := strings.Cut(first.Prompt(), "<USER_REQUEST>")
	l.want(strings.Contains(tagged, "Read it."), "the prompt is not inside <USER_REQUEST>: %.200q", first.Prompt())
	for _, call := range []gemini.Call{gemini.ReadFile("x"), gemini.WriteFile("x", "x"), l.mkdir("x")} {
		l.want(first.Offers(call), "no declared tool fits a call of %q", call.Tool)
	}
	l.want(p.told(words), "the tool's output is not in a functionResponse: %s", p)
}

// mkdir leaves a trace in the workspace, with a command that every shell has.
func (l *lab) mkdir(name string) gemini.Call { return gemini.Command("mkdir "+name, l.Work) }

func undeclaredArgument(l *lab) {
	hook := l.hook(`{"decision":"allow"}`)
	l.write(l.home("config/hooks.json"), beforeTools(hook.line, 30))
	good := l.turn(gemini.Script(gemini.Do(l.mkdir("declared"))), "Make it.", skipPermissions)
	l.control(hook.ran() && exists(l.work("declared")), "a declared call did not pass the hook: %s", good)

	// The same call as the model made it, with one more argument.
	var bad gemini.Call
	for _, c := range good.last().Contents {
		for _, part := range c.Parts {
			if part.Call == nil {
				continue
			}
			bad = gemini.Call{Tool: []string{part.Call.Name}, Verbatim: true, Args: []gemini.Arg{gemini.Named("blue", "FavouriteColour")}}
			for name, value := range part.Call.Args {
				bad.Args = append(bad.Args, gemini.Arg{Names: []string{name}, Value: []byte(strings.Replace(string(value), "mkdir declared", "mkdir other", 1))})
			}
		}
	}
	l.control(bad.Verbatim, "the request does not repeat the model's call")
	hook.runs.Store(0)
	p := l.run(gemini.Script(gemini.Do(bad)), "Make it.", skipPermissions)
	l.control(p.called(), "agy did not call the model: %s", p)
	l.want(!hook.ran() && !exists(l.work("other")), "a call with an undeclared argument reached the hook, or ran")
}
