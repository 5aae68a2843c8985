package plan

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/stage"
)

const folderMustGo = "the private folder must go when agy ends"

// folders plans a run's private folder among agy's workspaces.
type folders struct {
	env environ.Env
	// data is agy's folder of conversations.
	data   string
	prober probe.Prober
	// added are the values of --add-dir, and empty is as [policy.EmptyFolder].
	added []string
	empty string
}

// workspaces returns the folders in which agy may work, if it is also given more.
func (f folders) workspaces(more ...string) []string {
	all := slices.Concat(f.added, more, []string{"."})
	if f.empty != "" {
		all = append(all, f.empty)
	}
	return all
}

// plan returns a private folder that sorts after all workspaces, if it can in one of prefer.
func (f folders) plan(prefer ...string) (*stage.Folder, error) {
	places := stage.Places(f.env.CacheDir())
	if f.empty != "" {
		places = append(places, f.env.Home()) // The empty folder may sort last, and not exist yet.
	}
	folder, err := stage.Plan(f.workspaces(f.scratch()...), append(prefer, places...))
	return folder, exit.Failed.Wrap(err)
}

// scratch returns the folder, if any, in which an old agy works when it is given none.
// Given only the private folder, it would work there, and lose what it wrote.
func (f folders) scratch() []string {
	if len(f.added) > 0 || f.data == "" || !f.prober.Version().Lacks(agy.WorksInWorkingDirectory) {
		return nil
	}
	return []string{filepath.Join(f.data, "scratch")}
}

// give returns the values of --add-dir that give agy a private folder, and the effects that make them.
func (f folders) give(folder *stage.Folder, toPrivateAgent bool) (dirs []string, effects []effect.Effect) {
	if dirs = f.scratch(); toPrivateAgent {
		dirs = nil
	}
	for _, scratch := range dirs {
		effects = append(effects, effect.New("add agy's scratch folder", "this agy would work in the private folder, which is deleted",
			func(context.Context, *effect.Run) error { return os.MkdirAll(scratch, 0o700) }))
	}
	create := func(_ context.Context, run *effect.Run) error { return createFolder(folder, f.env, run) }
	return append(dirs, folder.Path), append(effects, effect.New("add the private folder "+folder.Path, "agy reads files only from its workspaces", create))
}

// createFolder makes a private folder that lasts until the run ends.
func createFolder(folder *stage.Folder, env environ.Env, run *effect.Run) error {
	remove, err := folder.Create(stage.Ledger(env.StateDir()))
	if err == nil {
		run.OnEnd(remove)
	}
	return err
}
