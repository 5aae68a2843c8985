package plan

import (
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stage"
)

// A kind of run decides which steps apply.
type kind int

const (
	// passThrough is a probe, a subcommand or --off: only the binary is chosen.
	passThrough kind = iota
	oneShot
	// slash is a one-shot run whose prompt is a command of agy's.
	slash
	streamInput
	acp
	interactive
)

// printing reports whether agy runs in print mode.
func (k kind) printing() bool { return k == oneShot || k == slash || k == streamInput }

// configure loads the settings, finds agy and tells the kind of run.
func (r *run) configure(trail agy.Trail) error {
	finder := agy.Finder{Env: r.Env, Self: r.Self, Skip: trail.Tried}
	if command := strings.TrimSpace(r.Env.Get(settings.RealCommandVariable)); command != "" && finder.NamesSelf(command) {
		r.chained = true
		r.Env = r.Env.Without(settings.RealCommandVariable)
		r.env = r.Env
	}
	loadErr := r.s.Load(r.Flags, r.Env)
	r.home = agy.FindHome(r.Env, r.args)
	r.config = config.NewReader(r.home.Settings(), r.args.Get("settings"))
	// A wrapper that a script led back to has nothing left to do but skip it.
	if len(trail.Tried) == 0 {
		r.env = r.env.Without(relayVariable)
		r.Actions = append(r.Actions, r.sweep)
		if err := r.classify(loadErr); err != nil {
			return err
		}
	}
	var err error
	if r.Command.Path, err = finder.Find(r.s.Agy); err != nil && r.dryRun() {
		r.warnf("%v", err)
		r.Command.Path, err = "agy", nil
	}
	return err
}

// sweep clears away what killed runs left.
func (r *run) sweep() (func(), error) {
	stage.Sweep(stage.Ledger(r.Env.StateDir()))
	r.sweepMCP()
	return nil, nil
}

func (r *run) classify(loadErr error) error {
	_, prompted := r.args.Lookup("print")
	_, opensWithPrompt := r.args.Lookup("prompt-interactive")
	prompted = prompted || r.promptOption() != ""
	command := r.args.Subcommand()
	switch {
	case r.args.On("version") || r.args.On("help"):
		return nil
	case len(r.args.Rest) > 0 && !prompted && !opensWithPrompt && command != "acp":
		return r.checkSubcommand(command, loadErr)
	case loadErr != nil:
		return loadErr
	}
	for _, warning := range r.s.Warnings {
		r.Warn(warning)
	}
	switch {
	case r.s.Off:
		r.off = true
		return r.checkOff()
	case command == "acp":
		r.kind = acp
	case r.args.Get("input-format") == "stream-json":
		r.kind = streamInput
	case prompted || !opensWithPrompt && !r.StdinIsTerminal():
		r.kind = oneShot
	default:
		r.kind = interactive
	}
	r.env = r.s.ForNested(r.env)
	return nil
}

// restriction names a restriction that is in force, or returns "".
func (r *run) restriction() string {
	if all := r.s.Restrictions(); len(all) > 0 {
		return fmt.Sprintf("%s (%s)", all[0].Name, all[0].Origin.Where())
	}
	if _, capped := r.Env.Lookup(settings.ToolCapVariable); capped && !r.chained {
		return settings.ToolCapVariable
	}
	return ""
}

// checkSubcommand lets through all but those that may run a model where a
// restriction cannot follow: the remote-control daemon, and those of a newer agy.
func (r *run) checkSubcommand(command string, loadErr error) error {
	if slices.Contains(agy.Subcommands(), command) && (command != "remote-control" || !slices.Contains(r.args.Rest, "start")) {
		return r.s.BadFlag // It may have been meant as --dry-run.
	}
	if restriction := r.restriction(); restriction != "" {
		return exit.Failed.Errorf("cannot enforce %s on %q; give a prompt with -p, or run it without the restriction", restriction, command)
	}
	return loadErr // What could not be read may be a restriction.
}

func (r *run) checkOff() error {
	if restriction := r.restriction(); restriction != "" {
		return exit.Failed.Errorf("off (%s) would lift the restriction %s; remove one of them", r.s.Origin("off").Where(), restriction)
	}
	for _, f := range r.Flags {
		switch f.Name {
		case "prompt-file", "stdin", "image", "messages":
			return exit.Usage.Errorf("--%s needs a rewrite, but off (%s) allows none; remove one of them", f.Name, r.s.Origin("off").Where())
		case "check", "dialect", "session":
			r.warnf("--%s has no effect while the wrapper is off", f.Name)
		}
	}
	r.change("rewrite nothing", "off is set by "+r.s.Origin("off").Where())
	return nil
}
