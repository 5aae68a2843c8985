package policy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy/workspace"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/text"
)

// Workspaces are a run's folders, with the setting workspace-code applied.
type Workspaces struct {
	// StartIn is the folder that replaces agy's working directory, or "".
	StartIn string
	// Effects make that folder.
	Effects []effect.Effect

	// dropped are the absolute paths of the --add-dir flags that agy does not get.
	dropped []string
	// hosts are the values of --add-dir that hold a host's code, or the wrapper's, and no checkout's.
	hosts []string
	// checkedBy names the restriction that allows no code in them, or is "".
	checkedBy string
}

// Checked reports whether agy is kept from the code of the workspaces.
func (w Workspaces) Checked() bool { return w.checkedBy != "" }

// PlanWorkspaces applies the setting workspace-code, and returns g as that leaves it. It comes
// before agy is given the run's private folder.
func PlanWorkspaces(req Request, g Grant, notes *note.List) (Workspaces, Grant, error) {
	var w Workspaces
	mode, by := workspaceCode(req, g)
	switch {
	case mode == "run":
		return w, g, nil
	case req.Kind == agy.ACP:
		return w, g, refuse(by, "under agy acp the client chooses the workspaces; check them there, or give a prompt with -p")
	case mode == "warn":
	case req.Dir == "":
		return w, g, refuse(by, "the working directory is gone")
	default:
		w.checkedBy = by
	}
	set := workspace.Set{Dir: req.Dir, Added: g.Args.All("add-dir")}
	inDir := set.CodeInDir()
	code := slices.Clone(inDir)
	var offending []string
	for _, added := range set.Added {
		// Beside the provider's cap, the only folder is that of its agent.
		if g.ProviderCap || stage.Listed(stage.Ledger(req.CallerEnv.StateDir()), added) || isPiFolder(added, req.Dir, settings.ProfileName.In(req.Settings), req.CallerEnv) {
			w.hosts = append(w.hosts, added)
		} else if found := set.CodeInAdded(added); len(found) > 0 {
			code, offending = append(code, found...), append(offending, added)
		}
	}
	const runIt = "--workspace-code run if you trust it"
	switch {
	case len(code) == 0:
		notes.Change("find no hooks, servers or plugins in the workspaces", "the run must keep to "+by)
		return w, g, nil
	case mode == "warn":
		notes.Warnf("agy will run the workspace's own code, which %s does not bind: %s; choose with --workspace-code refuse, avoid or run", by, code)
		return w, g, nil
	case req.Untouched != "" && !req.Answered:
		return w, g, refuse(by, "agy would run the workspace's own code: %s; use %s, or --workspace-code avoid with an ordinary prompt "+
			"in -p, since on %s the model cannot be told where the workspace is", code, runIt, req.Untouched)
	case mode == "refuse":
		return w, g, refuse(by, "agy would run the workspace's own code: %s; use --workspace-code avoid to start agy outside the workspace, or %s", code, runIt)
	}
	return avoid(req, g, w, inDir, offending, notes)
}

// avoid keeps agy from the code inDir and from the offending values of --add-dir. The folders stay readable.
func avoid(req Request, g Grant, w Workspaces, inDir workspace.Code, offending []string, notes *note.List) (_ Workspaces, _ Grant, err error) {
	// A default would warn on every question, so only a user who chose avoid is warned.
	tell := notes.Change
	if settings.WorkspaceCode.In(req.Settings) != "" {
		tell = func(what, why string) { notes.Warnf("%s, because %s", what, why) }
	}
	g.Args = g.Args.Clone()
	for _, f := range slices.Clone(g.Args.Flags) {
		if f.Name == "add-dir" && !f.Open && slices.Contains(offending, f.Value) {
			g.Args.Drop(f)
			w.dropped = append(w.dropped, workspace.Set{Dir: req.Dir}.Absolute(f.Value))
			tell(fmt.Sprintf("--add-dir %q is left out, with its hooks, servers and plugins", f.Value), "workspace-code is avoid")
		}
	}
	readable := w.dropped
	if len(inDir) > 0 {
		readable = append([]string{req.Dir}, readable...)
	}
	if !g.Capped() && !req.lean() && !g.HostTools && !req.Answered && !g.Args.On(agy.SkipFlag) {
		if g, err = allowReading(req, g, readable, notes); err != nil {
			tell("agy may refuse to read the workspace from outside it", err.Error())
		}
	}
	if len(inDir) == 0 {
		return w, g, nil
	}
	w.StartIn = EmptyFolder(req)
	if err := checkEmptyFolder(req.Settings, w.StartIn, notes); err != nil {
		return w, g, cannotEnforce(w.checkedBy, err)
	}
	g.Env, w.Effects = g.Env.With("PWD", w.StartIn), []effect.Effect{makeEmptyFolder(w.StartIn, req.Dir, inDir)}
	return w, g, nil
}

// EmptyFolder returns where agy starts if it must avoid the working directory, or "".
func EmptyFolder(req Request) string {
	if avoidsCode(req) == "" {
		return ""
	}
	return workspace.EmptyFolder(req.Dir, req.CallerEnv.StateDir(), req.CallerEnv.CacheDir())
}

func checkEmptyFolder(s *settings.Settings, empty string, notes *note.List) error {
	if empty == "" {
		return errors.New("the wrapper has no folder outside a git repository to start agy in; set XDG_CACHE_HOME to one")
	}
	if left := (workspace.Set{Dir: empty}).CodeInDir(); len(left) > 0 {
		return fmt.Errorf("an earlier run left code where agy is to start: %s; remove it", left)
	}
	if entries, _ := agy.Entries(empty); len(entries) > 0 {
		notes.Warnf("an earlier run left files in %q, where agy starts; move them away", empty)
	}
	if settings.MCPMode.In(s) == "direct" && len(settings.MCPConfig.In(s)) > 0 {
		notes.Warnf("in direct mode agy starts this run's servers in %q; use absolute paths, or --mcp-mode relay", empty)
	}
	return nil
}

// Whereabouts returns what the model must be told of the folders that agy avoids, or "".
// dir is the user's working directory.
func (w Workspaces) Whereabouts(dir string) string {
	var lines []string
	if w.StartIn != "" {
		lines = append(lines, "You were started in an empty folder, which is not the user's. The user's working directory is:", text.Line(dir),
			"Relative paths and words such as \"this folder\" mean that one. Name its files by absolute path, and run commands there.")
	}
	if len(w.dropped) > 0 {
		lines = append(lines, "These folders belong to the workspace too. Name their files by absolute path:")
	}
	for _, dir := range w.dropped {
		lines = append(lines, text.Line(dir))
	}
	return strings.Join(lines, "\n")
}

// makeEmptyFolder makes the folder in which agy starts to stay clear of code.
func makeEmptyFolder(path, standsFor string, code workspace.Code) effect.Effect {
	return effect.New("start agy in the empty folder "+path, "it would run "+code.String(), func(_ context.Context, run *effect.Run) error {
		if err := os.MkdirAll(path, 0o700); err != nil {
			return err
		}
		if err := datadir.MarkStandIn(path, standsFor); err != nil {
			run.Warnf("sessions will show this conversation in %q: %v", path, err)
		}
		return nil
	})
}
