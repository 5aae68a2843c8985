package cli

import (
	"os"
	"path/filepath"
	"slices"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/serve"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/thread"
)

type serveCmd struct {
	Enable     []string `enum:"list_conversations,search_conversations,read_conversation,context_status,quota,ask,describe_image,web_search,read_url,reset,all" placeholder:"TOOL" help:"Offer only these tools, or all. The default is list_conversations, search_conversations, read_conversation, context_status and quota. The others are reset; and ask, describe_image, web_search and read_url, which spend quota."`
	AllFolders bool     `help:"Let the tools see the conversations of every folder, and not only of this one."`
}

func (c serveCmd) Run(out console, in plan.Invocation, home agy.Home, s *settings.Settings) error {
	tools, err := serve.Tools(c.Enable)
	if err != nil {
		return exit.Usage.Wrap(err)
	}
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return exit.Usage.Errorf("cannot find the server's folder: %w", err)
	}
	o := serve.Options{
		Version: wrapperVersion(), Enabled: tools, Dir: dir, AllFolders: c.AllFolders, Env: in.Env, Root: home.Data,
		Self: in.Self, Flags: slices.Concat(in.Flags, in.Args.Flags), Settings: s,
		Prober: func() (probe.Prober, error) { return newProber(out, in, s) },
		Warn:   out.warnOf,
	}
	err = serve.CheckFlags(o.Flags)
	switch {
	case err != nil:
		return exit.Usage.Wrap(err)
	case settings.DryRun.In(s) != "off":
		return exit.Usage.Errorf("serve has no dry run, since a host's calls decide what it does; remove dry-run (%s)", settings.DryRun.Origin(s).Where())
	case o.Root == "":
		return exit.Usage.Errorf("there is no home folder to find agy's data in; set HOME in the host's entry for this server")
	}
	if _, err := thread.NewStore(in.Env, o.Root).Backups(); err != nil && slices.Contains(o.Enabled, "reset") {
		return err
	}

	ctx, stop := untilSignal()
	defer stop()
	// A write to a host that is gone must not kill the server before its children.
	launch.SurviveBrokenPipe()
	return serve.Run(ctx, o, os.Stdin, os.Stdout)
}
