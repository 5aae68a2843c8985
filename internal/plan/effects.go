package plan

import (
	"context"
	"os"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/note"
	"agy-wrap/internal/stage"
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
