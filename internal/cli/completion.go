package cli

import (
	"io"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/cli/complete"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/settings"
)

type completionCmd struct {
	Kind string `arg:"" enum:"bash,zsh,fish,man" help:"One of bash, zsh, fish and man."`
}

func (c completionCmd) Run(a *app) error {
	if c.Kind == "man" {
		return a.printManPage()
	}
	_, err := io.WriteString(a.stdout, complete.Script(c.Kind))
	return err
}

// complete answers "__complete SHELL ...", which the completion scripts call.
func (a *app) complete(argv []string) int {
	parser, err := a.parser()
	if err != nil {
		return a.fail(err, exit.Failed)
	}
	completer := complete.Completer{Env: a.env, Commands: parser.Model.Node, Uses: usesSetting}
	completer.Prober = func(args *agy.Args, s *settings.Settings) probe.Prober {
		a.args = args.Clone()
		a.args.Remove("settings") // It may name a pipe.
		p, _ := a.prober(s)       // Without agy, the built-in models are offered.
		return p
	}
	answer, ok := completer.Answer(argv)
	if !ok {
		return int(exit.Usage)
	}
	_, _ = io.WriteString(a.stdout, answer) // The scripts discard stderr.
	return 0
}
