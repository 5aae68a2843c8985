package policy

import (
	"cmp"
	"context"
	"slices"

	"agy-wrap/internal/effect"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy/workspace"
	"agy-wrap/internal/settings"
)

// HideEnvironment returns the effect, if s needs it, for a wrapper that stays as agy's parent.
// It keeps agy's commands from finding the removed variables there.
func HideEnvironment(s *settings.Settings) []effect.Effect {
	mode, setting := envMode(s)
	if mode == "inherit" {
		return nil
	}
	by := setting.Named(s)
	return []effect.Effect{effect.New("hide the wrapper's own environment, where the system can", by+" keeps variables from agy", func(context.Context, *effect.Run) error {
		if err := launch.HideEnvironment(); err != nil {
			return refuse(by, "the wrapper cannot hide its own environment: %v", err)
		}
		return nil
	})}
}

// AtEachStart returns the effect, if any, that fails once there is code in the workspaces of a run
// in dir, whose agy is given the folders added.
func (w Workspaces) AtEachStart(g Grant, dir string, added []string) []effect.Effect {
	if w.checkedBy == "" {
		return nil
	}
	return []effect.Effect{effect.New("", "", func(context.Context, *effect.Run) error {
		code := workspace.Set{Dir: cmp.Or(w.StartIn, dir)}.CodeInDir()
		for _, folder := range added {
			if !slices.Contains(w.hosts, folder) {
				code = append(code, workspace.Set{Dir: dir, Added: added}.CodeInAdded(folder)...)
			}
		}
		if code = g.withoutOwn(code); len(code) > 0 {
			return refuse(w.checkedBy, "code has come into the workspace since this run began, so agy is not started: %s; look at it, and run again", code)
		}
		return nil
	})}
}

// AtEachStart returns the effect, if any, that judges the agents again. a may be nil.
func (a *Agents) AtEachStart(g Grant, id string) []effect.Effect {
	if a == nil {
		return nil
	}
	return []effect.Effect{effect.New("", "", func(context.Context, *effect.Run) error {
		_, err := a.Judge(g, id, new(note.List))
		return err
	})}
}
