package cli

import (
	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/cli/complete"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/settings"
)

type completionCmd struct {
	Kind string `arg:"" enum:"bash,zsh,fish,man" help:"One of bash, zsh, fish and man."`
}

func (c completionCmd) Run(out console) error {
	if c.Kind == "man" {
		return out.print(manPage())
	}
	return out.print(complete.Script(c.Kind))
}

// answerCompletion answers "__complete SHELL ...", which the completion scripts call.
func answerCompletion(out console, in plan.Invocation, argv []string) int {
	completer := complete.Completer{Env: in.Env, Commands: commandTree(), Uses: usesSetting}
	for _, t := range helpTopics() {
		completer.Topics = append(completer.Topics, t.Topic)
	}
	completer.Prober = func(args *agy.Args, s *settings.Settings) probe.Prober {
		in.Args = args
		// agy's --settings may name a pipe. Without agy, the built-in models are offered.
		p, _ := newProber(out, withoutAgySettings(in), s)
		return p
	}
	answer, ok := completer.Answer(argv)
	if !ok {
		return int(exit.Usage)
	}
	_ = out.print(answer) // The scripts discard stderr.
	return 0
}
