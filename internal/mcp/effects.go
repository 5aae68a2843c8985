package mcp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"agy-wrap/internal/effect"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/note"
	"agy-wrap/internal/safefile"
	"agy-wrap/mcpbridge"
)

// installRelay adds the relay's entry, or replaces a path that is gone.
func installRelay(req Request, file mcpbridge.File, entry mcpbridge.Entry) effect.Effect {
	what, why := "add the relay to "+file.Path, "agy starts only the servers that are named there"
	if entry.Installed {
		what, why = "point the relay in "+file.Path+" at "+req.Self, entry.Command+" is gone"
	}
	return effect.New(what, why, func(_ context.Context, run *effect.Run) error {
		if _, err := file.Install(req.Self); err != nil {
			return req.without(err, run.Warnf)
		}
		return nil
	})
}

// lendServers puts servers in agy's config until the run ends. nested says that the run was
// started inside a direct one, for which it would wait for ever.
func lendServers(req Request, file mcpbridge.File, servers []mcpbridge.Server, nested bool) effect.Effect {
	lending := effect.New("put "+names(servers)+" in "+file.Path+" for this run", "mcp-mode is direct", func(ctx context.Context, run *effect.Run) (err error) {
		var loan *mcpbridge.Loan
		lend := func(wait time.Duration) (err error) {
			loan, err = file.Lend(servers, wait)
			return err
		}
		if !nested {
			err = directRunWait().For(ctx, run.Warn, lend)
		} else if err = lend(0); errors.Is(err, mcpbridge.ErrBusy) {
			err = fmt.Errorf("%w, and this run was started inside it", err)
		}
		if errors.Is(err, mcpbridge.ErrBusy) {
			return errBusy(err)
		}
		if err != nil {
			run.Env = run.Env.Without(relayenv.Variable)
			return req.without(err, run.Warnf)
		}
		run.OnEnd(func() {
			if err := loan.Return(); err != nil {
				run.Warnf("this run's MCP servers stay in agy's config until a later run can remove them: %v", err)
			}
		})
		for _, skipped := range loan.Skipped {
			if req.required() {
				return req.unmet(skipped)
			}
			run.Warnf("%v", skipped)
		}
		return nil
	})
	return effect.Waiting(forDirectRun, lending)
}

const forDirectRun = "for another run in direct mode to end"

// WaitForDirectRun keeps agy from starting while another run's servers and tokens
// are in its config. It must come straight before each start of agy.
func WaitForDirectRun(file mcpbridge.File) effect.Effect {
	return effect.Waiting(forDirectRun, admission{file})
}

type admission struct{ File mcpbridge.File }

// Describe implements [effect.Effect].
func (e admission) Describe() note.Change {
	if _, err := os.Lstat(safefile.Sibling(e.File.Path, "starts")); err != nil {
		return note.Change{}
	}
	return note.Change{What: "wait for any run in direct mode, and note this start beside " + e.File.Path, Why: "direct mode has been used with that file"}
}

// Apply implements [effect.Effect].
func (e admission) Apply(ctx context.Context, run *effect.Run) error {
	// The direct run itself need not wait. One inside it would wait for ever, and
	// can read the tokens anyway.
	if Inherited(run.Env).Relay.Lent == e.File.Path {
		return nil
	}
	err := directRunWait().For(ctx, run.Warn, e.File.Admit)
	if errors.Is(err, mcpbridge.ErrBusy) {
		return errBusy(err)
	}
	if err != nil {
		run.Warnf("this run may see the MCP servers of one in direct mode: %v", err)
	}
	return nil
}

// directRunWait lasts as long as a host lets a turn take.
func directRunWait() effect.Wait {
	return effect.Wait{Busy: mcpbridge.ErrBusy, Notice: "waiting " + forDirectRun, Quiet: 5 * time.Second, Long: 30 * time.Minute}
}

// errBusy ends a run that could only go on with another run's tokens.
func errBusy(err error) error {
	return exit.Failed.Errorf("%w; use --mcp-mode relay for runs that overlap", err)
}

// Sweep takes out the servers that a killed direct run left in File.
type Sweep struct{ File mcpbridge.File }

// Describe implements [effect.Effect]. Only a lock could tell whether the run is alive.
func (e Sweep) Describe() note.Change {
	if _, err := os.Lstat(safefile.Sibling(e.File.Path, "journal")); err != nil {
		return note.Change{}
	}
	return note.Change{What: "remove a direct run's servers from " + e.File.Path + " if it was killed", Why: "its journal is there"}
}

// Apply implements [effect.Effect].
func (e Sweep) Apply(_ context.Context, run *effect.Run) error {
	if err := e.File.Sweep(); err != nil {
		run.Warnf("cannot remove the MCP servers that a killed run left: %v", err)
	}
	return nil
}
