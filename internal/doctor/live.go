package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/mcp"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/text"
	"agy-wrap/mcpbridge"
)

// live runs the live check with the agy of p, if what it said allows that.
func (e Exam) live(ctx context.Context, p probe.Prober, said answers) (Check, []policy.Proof) {
	if p.Offline && e.SettingsErr == nil {
		return e.describeLive(), nil
	}
	if e.SettingsErr != nil || said.versionErr != nil || said.modelsErr != nil {
		return Fail.found("no turn was tried").fix("it needs a readable config and an agy that is signed in"), nil
	}
	proofs, err := e.prove(ctx, p)
	switch {
	case err != nil:
		return Fail.explained(err.Error(), "put that right, then run: agy-wrap doctor --live"), proofs
	case !allPassed(proofs):
		return Fail.found("this agy did not pass every proof").fix("try again; if it fails again, do without only-tools and approve, or %s", updateAgy), proofs
	}
	return OK.found("this agy passed %s", view.Counted(len(proofs), "proof")), proofs
}

// Prove runs the live check alone, and returns an error unless agy passes.
func (e Exam) Prove(ctx context.Context) error {
	proofs, err := e.prove(ctx, e.Agy)
	for _, proof := range proofs {
		if !proof.OK && err == nil {
			err = fmt.Errorf("agy failed the proof %q: %s", proof.Name, proof.Detail)
		}
	}
	return err
}

// describeLive says what the live check would do, for a dry run.
func (e Exam) describeLive() Check {
	var addsRelay string
	file := mcpbridge.File{Path: e.home().MCPConfig()}
	needed, _ := mcp.EnsureRelay(file, e.Self) // The check "mcp" reports a bad file.
	if len(needed) > 0 {
		addsRelay = "add the relay to " + file.Path + ", "
	}
	return Skip.found("would %sspend %d real turns, and record the result in %s", addsRelay, policy.LiveTurns, e.Env.StateDir())
}

func allPassed(proofs []policy.Proof) bool {
	return !slices.ContainsFunc(proofs, func(p policy.Proof) bool { return !p.OK })
}

// prove spends a few real turns to prove that agy obeys hooks, and records or
// revokes the pass. An error means that nothing was learned, or that it could not
// be recorded.
func (e Exam) prove(ctx context.Context, p probe.Prober) ([]policy.Proof, error) {
	live, err := e.planLive(p)
	if err != nil {
		return nil, err
	}
	key := p.Key()
	notice := fmt.Sprintf("the live check now spends %d real turns of your quota, in an empty folder", policy.LiveTurns)
	if live.Skip {
		notice += ", with permissions skipped because this agy has no --settings"
	}
	e.Note(notice)
	if err := e.installRelay(); err != nil {
		return nil, fmt.Errorf("the live check needs the relay: %w", err)
	}
	proofs, err := live.Run(ctx)
	passed := allPassed(proofs)
	switch {
	case passed && err != nil:
		return nil, err
	case p.Key() != key:
		return nil, errors.New("agy changed during the live check; run it again")
	}
	if err := policy.Record(e.Env.StateDir(), p.Path, key, passed); err != nil {
		return proofs, fmt.Errorf("cannot record the live check: %w", err)
	}
	return proofs, nil
}

func (e Exam) planLive(p probe.Prober) (policy.Live, error) {
	state := e.Env.StateDir()
	if state == "" {
		return policy.Live{}, errors.New("there is no folder to record the check in; set HOME or XDG_STATE_HOME")
	}
	// p leaves a bad proxy out of agy's environment, so the turns would bypass it.
	if _, err := policy.ProxyURL(e.Settings); err != nil {
		return policy.Live{}, err
	}
	saved, err := config.Saved(e.home().Settings())
	if err != nil {
		return policy.Live{}, err
	}
	hasSettings, err := p.HasFlag("settings")
	if way, overrides := p.SignIn(); overrides && err == nil && !hasSettings {
		return policy.Live{}, fmt.Errorf("this agy has no --settings, so its turns would not use %s; %s", way.Describe(), updateAgy)
	}
	return policy.Live{Agy: p, Self: e.Self, Ledger: stage.Ledger(state), Model: e.Args.Get("model"), Saved: saved, Skip: !hasSettings}, err
}

// installRelay leaves the relay's entry in agy's config, as any bridged run does.
func (e Exam) installRelay() error {
	file := mcpbridge.File{Path: e.home().MCPConfig()}
	if file.Path == "" {
		return errors.New("there is no home folder to find agy's config in; set HOME")
	}
	needed, err := mcp.EnsureRelay(file, e.Self)
	if err != nil || len(needed) == 0 {
		return err
	}
	e.Note(text.Line("adding the relay to " + file.Path + "; `agy-wrap setup mcp --remove` takes it out"))
	// The effects in needed would only warn of a failure, since a run can do without.
	_, err = file.Install(e.Self)
	return err
}
