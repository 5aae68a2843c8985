package plan

import (
	"context"
	"fmt"
	"os"
	"strings"

	"agy-wrap/internal/agy"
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
	store    session.Store
	name, id string
}

func (e nameConversation) Describe() note.Change {
	return note.Change{What: "give the conversation the session's name", Why: "the name is not in use"}
}

func (e nameConversation) Apply(context.Context, *effect.Run) error {
	return e.store.Bind(session.Ref{Name: e.name}, session.Target{ID: e.id})
}
