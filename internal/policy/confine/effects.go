package confine

import (
	"context"
	"crypto/rand"
	"os"
	"slices"
	"strings"

	"agy-wrap/internal/effect"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/stage"
)

// makeFolders returns the effect, if any, that makes those of the folders that are missing.
func makeFolders(folders ...string) []effect.Effect {
	missing := slices.DeleteFunc(slices.Clone(folders), exists)
	if len(missing) == 0 {
		return nil
	}
	return []effect.Effect{effect.New("create "+strings.Join(missing, ", "), "a confined agy cannot create them", func(context.Context, *effect.Run) error {
		for _, folder := range missing {
			if err := os.MkdirAll(folder, 0o700); err != nil {
				return exit.Failed.Errorf("cannot create a folder for a confined run: %w", err)
			}
		}
		return nil
	})}
}

func makeTemp(folder *stage.Folder, ledger string) effect.Effect {
	return effect.New("give agy the temporary folder "+folder.Path, "other runs keep their files in the shared one", func(_ context.Context, run *effect.Run) error {
		remove, err := folder.Create(ledger)
		if err != nil {
			return exit.Failed.Errorf("cannot create the run's temporary folder: %w", err)
		}
		run.OnEnd(remove)
		return nil
	})
}

// setAside renames a .git that comes into being at path during the run, so that git does not obey it.
func setAside(path string) effect.Effect {
	return effect.New("rename a new "+path+" when agy ends", "git would run its hooks", func(_ context.Context, run *effect.Run) error {
		run.OnEnd(func() {
			if _, err := os.Lstat(path); err != nil {
				return
			}
			aside := path + "-untrusted-" + strings.ToLower(rand.Text()[:6])
			if err := os.Rename(path, aside); err != nil {
				run.Fail(exit.Failed.Errorf("%s was made during the run, and git would obey it: %w; remove it", path, err))
				return
			}
			run.Warnf("%s was made during the run, and git would obey it, so it is renamed to %s", path, aside)
		})
		return nil
	})
}
