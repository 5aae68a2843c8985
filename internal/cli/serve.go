package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"

	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/history"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/serve"
)

type serveCmd struct {
	Enable []string `enum:"ask,describe_image,web_search,read_url,reset,all" placeholder:"TOOL" help:"Also offer these: ask, describe_image, web_search and read_url, which spend quota; reset; or all."`
}

func (c serveCmd) Run(a *app) error {
	s, err := a.settings()
	if err != nil {
		return err
	}
	o := serve.Options{
		Version: wrapperVersion(), Enabled: c.Enable, Env: a.env, Root: a.home().Data,
		Self: a.self, Flags: slices.Concat(a.flags, a.args.Flags), Settings: s,
		Prober: func() (probe.Prober, error) { return a.prober(s) },
		Warn:   func(err error) { a.warnf("%v", err) },
	}
	o.Named = func(ref string) string { return history.Lookup(history.Names(a.env), o.Root, ref, o.Warn) }
	if slices.Contains(c.Enable, "all") {
		o.Enabled = serve.Optional()
	}
	err = serve.CheckFlags(o.Flags)
	switch {
	case err != nil:
		return exit.Usage.Wrap(err)
	case a.dryRun:
		return exit.Usage.Errorf("serve has no dry run, since a host's calls decide what it does; remove dry-run (%s)", s.Origin("dry-run").Where())
	case o.Root == "":
		return exit.Usage.Errorf("there is no home folder to find agy's data in; set HOME in the host's entry for this server")
	}
	o.Backups, err = history.BackupDir(a.env)
	if err != nil && slices.Contains(o.Enabled, "reset") {
		return err
	}

	ctx, stop := signal.NotifyContext(context.Background(), relayStopSignals()...)
	defer stop()
	// A write to a host that is gone must not kill the server before its children.
	launch.SurviveBrokenPipe()
	return serve.Run(ctx, o, os.Stdin, os.Stdout)
}
