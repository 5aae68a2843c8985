package mcp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/safefile"
	"agy-wrap/mcpbridge"
)

// installRelay adds the relay's entry, or replaces a path that is gone.
type installRelay struct {
	file  mcpbridge.File
	entry mcpbridge.Entry
	self  string
}

func (e installRelay) Describe() note.Change {
	if e.entry.Installed {
		return note.Change{What: "point the relay in " + e.file.Path + " at " + e.self, Why: e.entry.Command + " is gone"}
	}
	return note.Change{What: "add the relay to " + e.file.Path, Why: "agy starts only the servers that are named there"}
}

func (e installRelay) Apply(_ context.Context, run *effect.Run) error {
	if _, err := e.file.Install(e.self); err != nil {
		run.Warnf(withoutServers, err)
	}
	return nil
}

// lendServers puts servers in agy's config until the run ends.
type lendServers struct {
	file    mcpbridge.File
	servers []mcpbridge.Server
	// nested says that the run was started inside a direct one, for which it would
	// wait for ever.
	nested bool
}

func (e lendServers) Describe() note.Change {
	return note.Change{What: "put " + names(e.servers) + " in " + e.file.Path + " for this run", Why: "mcp-mode is direct"}
}

func (e lendServers) Apply(ctx context.Context, run *effect.Run) error {
	loan, err := e.lend(ctx, run)
	if errors.Is(err, mcpbridge.ErrBusy) {
		return errBusy(err)
	}
	if err != nil {
		run.Warnf(withoutServers, err)
		run.Env = run.Env.Without(relayenv.Variable)
		return nil
	}
	for _, skipped := range loan.Skipped {
		run.Warnf("%v", skipped)
	}
	run.OnEnd(func() {
		if err := loan.Return(); err != nil {
			run.Warnf("this run's MCP servers stay in agy's config until a later run can remove them: %v", err)
		}
	})
	return nil
}

func (e lendServers) lend(ctx context.Context, run *effect.Run) (loan *mcpbridge.Loan, err error) {
	try := func(wait time.Duration) (err error) {
		loan, err = e.file.Lend(e.servers, wait)
		return err
	}
	if !e.nested {
		err = directRunWait().For(ctx, run.Warn, try)
		return loan, err
	}
	err = try(0)
	if errors.Is(err, mcpbridge.ErrBusy) {
		err = fmt.Errorf("%w, and this run was started inside it", err)
	}
	return loan, err
}

// WaitForDirectRun keeps agy from starting while another run's servers and tokens
// are in its config. It must come straight before each start of agy.
type WaitForDirectRun struct{ File mcpbridge.File }

// Describe implements [effect.Effect].
func (e WaitForDirectRun) Describe() note.Change {
	if _, err := os.Lstat(safefile.Sibling(e.File.Path, "starts")); err != nil {
		return note.Change{}
	}
	return note.Change{What: "wait for any run in direct mode, and note this start beside " + e.File.Path, Why: "direct mode has been used with that file"}
}

// Apply implements [effect.Effect].
func (e WaitForDirectRun) Apply(ctx context.Context, run *effect.Run) error {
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
	return effect.Wait{Busy: mcpbridge.ErrBusy, Notice: "waiting for another run in direct mode to end", Quiet: 5 * time.Second, Long: 30 * time.Minute}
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
