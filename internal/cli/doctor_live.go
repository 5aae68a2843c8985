package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/text"
	"agy-wrap/mcpbridge"
)

// doctorLive spends a few real turns to prove that agy obeys hooks, and records
// or revokes the pass. An error means that nothing was learned, or that it
// could not be recorded.
func (a *app) doctorLive(s *settings.Settings, agyPath string) ([]policy.Proof, error) {
	live, err := a.liveCheck(s, agyPath)
	if err != nil {
		return nil, err
	}
	key := live.Agy.Key()
	notice := fmt.Sprintf("the live check now spends %d real turns of your quota, in an empty folder", policy.LiveTurns)
	if live.Skip {
		notice += ", with permissions skipped because this agy has no --settings"
	}
	a.say("note", notice)
	if err := a.ensureRelay(); err != nil {
		return nil, fmt.Errorf("the live check needs the relay: %w", err)
	}
	proofs, err := live.Run(context.Background())
	ok := !slices.ContainsFunc(proofs, func(p policy.Proof) bool { return !p.OK })
	switch {
	case ok && err != nil:
		return nil, err
	case live.Agy.Key() != key:
		return nil, errors.New("agy changed during the live check; run it again")
	}
	if err := policy.Record(a.env.StateDir(), agyPath, key, ok); err != nil {
		return proofs, fmt.Errorf("cannot record the live check: %w", err)
	}
	return proofs, nil
}

// liveCheck gives agy the environment that a run would give it.
func (a *app) liveCheck(s *settings.Settings, agyPath string) (policy.Live, error) {
	live := policy.Live{Self: a.self, Ledger: stage.Ledger(a.env.StateDir()), Model: a.args.Get("model")}
	if agyPath == "" {
		return live, errors.New("there is no agy to check")
	} else if a.env.StateDir() == "" {
		return live, errors.New("there is no folder to record the check in; set HOME or XDG_STATE_HOME")
	}
	var err error
	if live.Saved, err = config.Saved(a.home().Settings()); err != nil {
		return live, err
	}
	live.Agy, err = a.prober(s)
	if err != nil {
		return live, err
	}
	hasSettings, err := live.Agy.HasFlag("settings")
	live.Skip = !hasSettings
	return live, err
}

// ensureRelay leaves the relay's entry in agy's config, as any bridged run does.
func (a *app) ensureRelay() error {
	file := mcpbridge.File{Path: a.home().MCPConfig()}
	if file.Path == "" {
		return errors.New("there is no home folder to find agy's config in; set HOME")
	}
	switch entry, err := file.Entry(); {
	case err != nil:
		return err
	case entry.Disabled:
		return fmt.Errorf(`%s has "disabled": true for the server %q`, file.Path, mcpbridge.RelayName)
	case entry.Runnable:
		return nil
	}
	a.say("note", text.Line("adding the relay to "+file.Path+"; `agy-wrap setup mcp --remove` takes it out"))
	_, err := file.Install(a.self)
	return err
}
