package plan

import (
	"context"
	"fmt"
	"os"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/history"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/stage"
	"agy-wrap/session"
)

// sweepFolders removes the private folders that killed runs left.
type sweepFolders struct{ ledger string }

func (e sweepFolders) Describe() note.Change {
	entries, _ := os.ReadDir(e.ledger)
	if len(entries) == 0 {
		return note.Change{}
	}
	return note.Change{What: "remove the private folders of any runs that were killed", Why: e.ledger + " lists folders"}
}

func (e sweepFolders) Apply(context.Context, *effect.Run) error {
	stage.Sweep(e.ledger)
	return nil
}

// sweepTemp removes the copies and transcripts that killed processes left in the
// temporary folder. mostNames is as for [stage.TempLeftovers].
type sweepTemp struct{ mostNames int }

// tempSweep keeps a crowded temporary folder from slowing down a turn.
func tempSweep(kind agy.Kind) sweepTemp {
	if kind == agy.PassThrough {
		return sweepTemp{}
	}
	return sweepTemp{mostNames: 256}
}

func (e sweepTemp) Describe() note.Change {
	paths := stage.TempLeftovers(os.TempDir(), e.mostNames)
	if len(paths) == 0 {
		return note.Change{}
	}
	return note.Change{What: "remove " + strings.Join(paths, ", "), Why: "left by a process that was killed"}
}

func (e sweepTemp) Apply(context.Context, *effect.Run) error {
	stage.SweepTemp(os.TempDir(), e.mostNames)
	return nil
}

type createFolder struct {
	folder *stage.Folder
	ledger string
}

func (e createFolder) Describe() note.Change {
	return note.Change{What: "add the private folder " + e.folder.Path, Why: "agy reads files only from its workspaces"}
}

func (e createFolder) Apply(_ context.Context, run *effect.Run) error {
	remove, err := e.folder.Create(e.ledger)
	if err == nil {
		run.OnEnd(remove)
	}
	return err
}

// stageFiles adds a turn's files to the private folder.
type stageFiles []stage.File

func (e stageFiles) Describe() note.Change {
	return note.Change{What: fmt.Sprintf("put %d of the turn's files in the private folder", len(e)), Why: "the prompt names them"}
}

func (e stageFiles) Apply(context.Context, *effect.Run) error { return stage.Write(e) }

type makeScratch struct{ path string }

func (e makeScratch) Describe() note.Change {
	return note.Change{What: "add agy's scratch folder", Why: "this agy would work in the private folder, which is deleted"}
}

func (e makeScratch) Apply(context.Context, *effect.Run) error { return os.MkdirAll(e.path, 0o700) }

// nameConversation gives an unused session name to a conversation.
type nameConversation struct {
	binding Binding
	id      string
}

func (e nameConversation) Describe() note.Change {
	return note.Change{What: "give the conversation the session's name", Why: "the name is not in use"}
}

func (e nameConversation) Apply(context.Context, *effect.Run) error { return e.binding.Bind(e.id) }

// rememberModel stores what a session name has learnt.
type rememberModel struct {
	store  session.Store
	name   session.Ref
	traits session.Traits
}

func (e rememberModel) Describe() note.Change {
	return note.Change{What: "store the model and level under the session's name", Why: "they are not what it was last given"}
}

func (e rememberModel) Apply(_ context.Context, run *effect.Run) error {
	if err := e.store.SetTraits(e.name, e.traits); err != nil {
		run.Warnf("session %q will not remember its model: %v", e.name.Name, err)
	}
	return nil
}

type copyConversation struct {
	trace *history.Trace
	fork  fork
}

func (e copyConversation) Describe() note.Change {
	return note.Change{What: "copy conversation " + e.fork.from + " to " + e.fork.to, Why: "--fork leaves the original as it is"}
}

func (e copyConversation) Apply(context.Context, *effect.Run) error {
	if err := e.trace.Fork(e.fork.from, e.fork.to); err != nil {
		return fmt.Errorf("cannot fork conversation %s: %w", e.fork.from, err)
	}
	return nil
}

type makeEphemeral struct {
	trace       *history.Trace
	unseenTurns bool
}

func (e makeEphemeral) Describe() note.Change {
	return note.Change{What: "delete the conversations that this run starts, when it ends", Why: "it is ephemeral"}
}

func (e makeEphemeral) Apply(_ context.Context, run *effect.Run) error {
	if err := e.trace.MakeEphemeral(e.unseenTurns); err != nil {
		return fmt.Errorf("cannot make the run ephemeral: %w", err)
	}
	run.OnEnd(func() {
		if err := e.trace.End(); err != nil {
			run.Warnf("the ephemeral run has left something: %v", err)
		}
	})
	return nil
}

// sweepConversations deletes the ephemeral conversations and half-made forks that killed runs left.
type sweepConversations struct{ ledger history.Ledger }

func (e sweepConversations) Describe() note.Change {
	if e.ledger.Empty() {
		return note.Change{}
	}
	return note.Change{What: "delete the ephemeral conversations and unfinished forks of any runs that were killed", Why: "the ledger lists such runs"}
}

func (e sweepConversations) Apply(_ context.Context, run *effect.Run) error {
	e.ledger.Sweep(func(err error) { run.Warnf("after a killed run: %v", err) })
	return nil
}
