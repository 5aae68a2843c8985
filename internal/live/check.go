// Package live tries the user's own agy for free: in a throwaway home, with a made-up key,
// and with a scripted model on loopback. Each turn is an ordinary run of the wrapper.
package live

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/stage"
)

// A Proof is one thing that the check tried to show. Its JSON is public.
type Proof struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
	// Means says what a failure means for the user.
	Means string `json:"means,omitempty"`
}

// A Check is the live check of one agy.
type Check struct {
	// Self is the wrapper's binary, and Env the user's environment.
	Self string
	Env  environ.Env
	Agy  probe.Prober
	// Progress, if not nil, is told of each case as it begins.
	Progress func(done, total int, name string)
}

// Run tries every case, and records whether agy obeys hooks. After an error nothing is recorded.
func (c Check) Run(ctx context.Context) ([]Proof, error) {
	refused := c.Agy.Version().Lacks(agy.SettingsFlag) // Such an agy gets no read-only run.
	key := c.Agy.Key()
	proofs, err := c.try(ctx, slices.DeleteFunc(trials(), func(t trial) bool { return refused && t.name == readOnlyTrial }))
	if errors.Is(err, errNoCall) {
		const means = "nothing can be checked, so --only-tools and --approve exit 125, and OpenClaw's reminders do not arrive"
		return []Proof{{trials()[0].name, false, err.Error(), means}}, c.record(key, false)
	}
	return proofs, err
}

// Effect returns the effect of [Check.Ensure], for a run whose restriction needs a hook.
func (c Check) Effect() effect.Effect {
	check := effect.New("check offline that this agy obeys hooks", "a restriction needs that, once for each agy binary", func(ctx context.Context, _ *effect.Run) error {
		if err := c.Ensure(ctx); err != nil {
			return exit.Failed.Errorf("cannot enforce a restriction that needs a hook: %w", err)
		}
		return nil
	})
	return effect.Waiting("to check offline that this agy obeys hooks", check)
}

// attemptLimit is below the 60 seconds of silence after which OpenClaw may stop a turn.
const attemptLimit = 45 * time.Second

// Attempt is [Check.Ensure] for a run that goes on without a hook if it fails. A check that
// decides nothing is noted, so that it does not hold up every later turn too.
func (c Check) Attempt(ctx context.Context) error {
	limited, cancel := context.WithTimeoutCause(ctx, attemptLimit, fmt.Errorf("it took more than %s", attemptLimit))
	defer cancel()
	state, key := c.Env.StateDir(), c.Agy.Key()
	err := c.Ensure(limited)
	if err != nil && ctx.Err() == nil && policy.StandingOf(state, c.Agy) == policy.Untried {
		_ = policy.RecordUndecided(state, c.Agy.Path, key) // Without the note, the next turn tries again.
	}
	return err
}

// Ensure fails unless agy obeys hooks. If there is no record of that, it tries the cases that
// show it. Of runs that start together one does so, and the others wait for its record.
func (c Check) Ensure(ctx context.Context) error {
	state := c.Env.StateDir()
	if state == "" {
		return errNoState
	}
	var lock *safefile.Lock
	wait := effect.Wait{Busy: safefile.ErrBusy, Long: 4 * turnLimit}
	err := wait.For(ctx, nil, func(slice time.Duration) (err error) {
		lock, err = safefile.Acquire(filepath.Join(policy.ProofDir(state), "check.lock"), slice)
		return err
	})
	if err != nil {
		return fmt.Errorf("%w: %w", errUndecided, err)
	}
	defer lock.Release()
	switch policy.StandingOf(state, c.Agy) {
	case policy.Passed:
		return nil
	case policy.Failed:
		return policy.FailedLiveCheck()
	case policy.Untried:
	}
	proofs, err := c.try(ctx, slices.DeleteFunc(trials(), func(t trial) bool { return !t.ofHooks }))
	// An error is not recorded: its cause may lie in this run's environment, and not in agy.
	if err != nil {
		return fmt.Errorf("%w; try again, or run `agy-wrap doctor --live`", err)
	}
	if at := slices.IndexFunc(proofs, func(p Proof) bool { return !p.OK }); at >= 0 {
		return fmt.Errorf("%s: %s, so %w", proofs[at].Name, proofs[at].Detail, policy.FailedLiveCheck())
	}
	return nil
}

var errNoState = errors.New("there is no folder to record the live check in; set HOME or XDG_STATE_HOME")

// try runs the trials in one lab, and records the outcome of those of hooks.
func (c Check) try(ctx context.Context, trials []trial) (proofs []Proof, err error) {
	state, key := c.Env.StateDir(), c.Agy.Key()
	if state == "" {
		return nil, errNoState
	}
	lab, remove, err := c.openLab()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUndecided, err)
	}
	defer remove()
	obeysHooks := true
	for i, t := range trials {
		if c.Progress != nil {
			c.Progress(i, len(trials), t.name)
		}
		// With a pass the lab's wrapper uses hooks, so the trials without one come first.
		if t.ofHooks {
			if err := policy.Record(lab.Env.StateDir(), c.Agy.Path, key, true); err != nil {
				return proofs, fmt.Errorf("%w: %w", errUndecided, err)
			}
		}
		failure := t.run(ctx, lab)
		switch {
		case errors.Is(failure, errUndecided), i == 0 && errors.Is(failure, errNoCall):
			return proofs, failure
		case failure == nil:
			proofs = append(proofs, Proof{Name: t.name, OK: true, Detail: t.shows})
		default:
			proofs = append(proofs, Proof{t.name, false, failure.Error(), t.means})
			obeysHooks = obeysHooks && !t.ofHooks
		}
	}
	return proofs, c.record(key, obeysHooks)
}

// openLab makes a lab that a later run sweeps away if this one is killed.
func (c Check) openLab() (lab Lab, remove func(), err error) {
	folder, err := stage.Plan(nil, []string{os.TempDir(), c.Env.CacheDir()})
	if err == nil {
		remove, err = folder.Create(stage.Ledger(c.Env.StateDir()))
	}
	if err != nil {
		return lab, nil, err
	}
	agyPath, _ := filepath.Abs(c.Agy.Path) // It fails only where the working directory is gone.
	if lab, err = NewLab(folder.Path, c.Self, agyPath, c.Env); err != nil {
		remove()
	}
	return lab, remove, err
}

// record notes the outcome for the binary whose identity was key when the check began.
func (c Check) record(key string, passed bool) error {
	if c.Agy.Key() != key {
		return errors.New("agy changed during the live check; try again")
	}
	if err := policy.Record(c.Env.StateDir(), c.Agy.Path, key, passed); err != nil {
		return fmt.Errorf("cannot record the live check: %w", err)
	}
	return nil
}
