package plan

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/policy/workspace"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/text"
)

// An avoidance is what --workspace-code avoid keeps from agy. The zero value is nothing.
type avoidance struct {
	// startIn is the folder that replaces the working directory, or "".
	startIn string
	// dropped are the absolute paths of the --add-dir flags that agy does not get.
	dropped []string
}

// withoutWorkspaceCode returns spec with the setting workspace-code applied. It comes
// after the grant, and before agy is given the run's private folder.
func (spec Spec) withoutWorkspaceCode(notes *note.List) (Spec, error) {
	mode, by := spec.workspaceMode()
	switch {
	case mode == "run":
		return spec, nil
	case spec.Kind == agy.ACP:
		return spec, cannotEnforce(by, "under agy acp the client chooses the workspaces; check them there, or give a prompt with -p")
	case spec.Dir == "" && mode != "warn":
		return spec, cannotEnforce(by, "the working directory is gone")
	}
	set := workspace.Set{Dir: spec.Dir, Added: spec.args.All("add-dir")}
	inDir := set.CodeInDir()
	code := slices.Clone(inDir)
	var offending []string
	for _, added := range set.Added {
		// Beside the provider's cap, the only folder is that of its agent.
		if spec.Grant.ProviderCap || stage.Listed(stage.Ledger(spec.Env.StateDir()), added) {
			continue
		}
		found := set.CodeInAdded(added)
		if len(found) > 0 {
			code, offending = append(code, found...), append(offending, added)
		}
	}

	const runIt = "--workspace-code run if you trust it"
	canAvoid := spec.takes(settings.RewriteStep) || !spec.startsAgent()
	switch {
	case len(code) == 0:
		notes.Change("find no hooks, servers or plugins in the workspaces", by+" is set")
		return spec, nil
	case mode == "warn":
		notes.Warnf("agy will run the workspace's own code, which %s does not bind: %s; choose with --workspace-code refuse, avoid or run", by, code)
		return spec, nil
	case !canAvoid:
		return spec, cannotEnforce(by, "agy would run the workspace's own code: %s; use %s, or --workspace-code avoid with an ordinary prompt "+
			"in -p, since on %s the model cannot be told where the workspace is", code, runIt, table()[spec.rowOf()].name)
	case mode == "refuse":
		return spec, cannotEnforce(by, "agy would run the workspace's own code: %s; use --workspace-code avoid to start agy outside the workspace, or %s", code, runIt)
	}
	spec = spec.withoutAdded(offending, notes)
	if len(inDir) == 0 {
		spec.allowReading(spec.avoided.dropped, notes)
		return spec, nil
	}
	spec.allowReading(append([]string{spec.Dir}, spec.avoided.dropped...), notes)
	return spec.inEmptyFolder(inDir, by, notes)
}

// allowReading keeps readable the folders that cease to be agy's workspaces.
func (spec Spec) allowReading(dirs []string, notes *note.List) {
	if spec.Grant.Capped() || spec.Grant.HostTools || !spec.startsAgent() || spec.args.On(agy.SkipFlag) {
		return
	}
	if err := policy.AllowReading(dirs, spec.args, spec.Grant.Config, spec.prober, notes); err != nil {
		notes.Warnf("agy may refuse to read the workspace from outside it: %v", err)
	}
}

// workspaceMode returns the value of workspace-code, or "warn" for a default of run
// that comes with a warning. by names the setting that decides it.
func (spec Spec) workspaceMode() (mode, by string) {
	s := spec.Settings
	switch {
	case s.WorkspaceCode != "":
		return s.WorkspaceCode, s.Named("workspace-code")
	case spec.Grant.PrivateAgent && spec.avoidsCode():
		return "avoid", "the tool cap"
	case spec.Grant.PrivateAgent:
		return "refuse", "the tool cap"
	case spec.firmRestriction() != "":
		return "refuse", spec.firmRestriction()
	case len(s.Deny) > 0:
		return "warn", s.Named("deny")
	case s.Permissions == "sandbox":
		return "warn", s.Named("permissions")
	}
	return "run", ""
}

// firmRestriction names a restriction, other than a tool cap, which promises that
// nothing is changed unasked. It returns "" if there is none.
func (spec Spec) firmRestriction() string {
	switch {
	case spec.Settings.Permissions == "read-only":
		return spec.Settings.Named("permissions")
	case spec.Settings.Approve != "":
		return spec.Settings.Named("approve")
	case spec.Grant.ReadOnly:
		return "--approval-mode plan"
	case spec.Grant.HostTools:
		return "that the host runs the tools"
	}
	return ""
}

// startsAgent is false for a command that agy answers itself.
func (spec Spec) startsAgent() bool { return spec.rowOf() != answeredRow }

func cannotEnforce(restriction, format string, args ...any) error {
	return exit.Failed.Errorf("cannot enforce %s: %s", restriction, fmt.Sprintf(format, args...))
}

// withoutAdded returns spec without the --add-dir flags that have these values.
func (spec Spec) withoutAdded(offending []string, notes *note.List) Spec {
	for _, f := range slices.Clone(spec.args.Flags) {
		if f.Name == "add-dir" && !f.Open && slices.Contains(offending, f.Value) {
			spec.args.Drop(f)
			spec.avoided.dropped = append(spec.avoided.dropped, workspace.Set{Dir: spec.Dir}.Absolute(f.Value))
			notes.Warnf("--add-dir %q is left out, with its hooks, servers and plugins, because workspace-code is avoid", f.Value)
		}
	}
	return spec
}

// inEmptyFolder returns spec with an agy that starts away from code.
func (spec Spec) inEmptyFolder(code workspace.Code, by string, notes *note.List) (Spec, error) {
	empty := spec.emptyFolder()
	if empty == "" {
		return spec, cannotEnforce(by, "the wrapper has no folder outside a git repository to start agy in; set XDG_CACHE_HOME to one")
	}
	left := workspace.Set{Dir: empty}.CodeInDir()
	if len(left) > 0 {
		return spec, cannotEnforce(by, "an earlier run left code where agy is to start: %s; remove it", left)
	}
	entries, _ := agy.Entries(empty)
	if len(entries) > 0 {
		notes.Warnf("an earlier run left files in %q, where agy starts; move them away", empty)
	}
	if spec.Settings.MCPMode == "direct" && len(spec.Settings.MCPConfig) > 0 {
		notes.Warnf("in direct mode agy starts this run's servers in %q; use absolute paths, or --mcp-mode relay", empty)
	}
	spec.avoided.startIn, spec.env = empty, spec.env.With("PWD", empty)
	spec.Effects = append(spec.Effects, makeEmptyFolder{empty, code})
	return spec, nil
}

// avoidsCode reports whether workspace-code is avoid. That is the default for a capped
// turn of OpenClaw's, which needs nothing of the workspace, and whose refusal nobody would see.
func (spec Spec) avoidsCode() bool {
	s := spec.Settings
	return s.WorkspaceCode == "avoid" || (s.WorkspaceCode == "" && s.OnlyTools != nil && spec.Env.Get("OPENCLAW_CLI") != "")
}

// emptyFolder returns where agy starts if it must avoid the working directory, or "".
func (spec Spec) emptyFolder() string {
	if !spec.avoidsCode() {
		return ""
	}
	return workspace.EmptyFolder(spec.Dir, spec.Env.StateDir(), spec.Env.CacheDir())
}

// agyDir returns agy's working directory.
func (spec Spec) agyDir() string { return cmp.Or(spec.avoided.startIn, spec.Dir) }

// anchorPaths makes the paths in args absolute if agy starts in another folder. It
// returns the path of agy, likewise.
func (spec Spec) anchorPaths(args *agy.Args) string {
	if spec.avoided.startIn == "" {
		return spec.Agy
	}
	from := workspace.Set{Dir: spec.Dir}
	args.Map(func(f agy.Flag) string {
		inline := strings.HasPrefix(strings.TrimSpace(f.Value), "{")
		isPath := f.Name == "add-dir" || f.Name == "log-file" || ((f.Name == "settings" || f.Name == "json-schema") && !inline)
		if !isPath || f.Value == "" {
			return f.Value
		}
		return from.Absolute(f.Value)
	})
	return from.Absolute(spec.Agy)
}

// whereabouts returns what the model must be told of the folders that agy avoids, or "".
func (spec Spec) whereabouts() string {
	var lines []string
	if spec.avoided.startIn != "" {
		lines = append(lines, "You were started in an empty folder, which is not the user's. The user's working directory is:", text.Line(spec.Dir),
			"Relative paths and words such as \"this folder\" mean that one. Name its files by absolute path, and run commands there.")
	}
	if len(spec.avoided.dropped) > 0 {
		lines = append(lines, "These folders belong to the workspace too. Name their files by absolute path:")
	}
	for _, dir := range spec.avoided.dropped {
		lines = append(lines, text.Line(dir))
	}
	return strings.Join(lines, "\n")
}

// makeEmptyFolder makes the folder in which agy starts to stay clear of code.
type makeEmptyFolder struct {
	path string
	code workspace.Code
}

func (e makeEmptyFolder) Describe() note.Change {
	return note.Change{What: "start agy in the empty folder " + e.path, Why: "it would run " + e.code.String()}
}

func (e makeEmptyFolder) Apply(context.Context, *effect.Run) error { return os.MkdirAll(e.path, 0o700) }
