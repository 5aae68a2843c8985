package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/rawjson/jsonc"
	"agy-wrap/internal/safefile"
)

// Watch returns a function that is to be shown each of agy's steps, and fails at
// one that the grant forbids. workspaces are agy's, and folder is the private one,
// or "". It returns nil if there is nothing to watch for.
// why is "" if that is no reason to follow the run.
func (g Grant) Watch(workspaces []string, folder string) (watch func(*agy.Step) error, why string) {
	lacksRules := g.ReadOnly && !g.deniesWrites()
	checkGate := func(*agy.Step) error { return nil }
	switch {
	case g.Gate != nil:
		gate := *g.Gate
		if lacksRules {
			gate.Denied = nil // A tool that agy refuses without a rule ends as one that ran does.
		}
		checkGate, why = gate.Watch(workspaces), "the run must end if a tool gets past the hook"
	case g.HostTools:
		why = hostRunsTools
	case len(g.limits.excluded)+len(g.limits.unruled) > 0:
		why = "the run must end if a tool starts that no rule stops"
	case lacksRules:
		return watchEdits, ""
	default:
		return nil, ""
	}
	checkSender := func(*agy.Step) error { return nil }
	if g.sender != nil {
		checkSender = g.sender.watch(workspaces, folder)
	}
	return func(step *agy.Step) error {
		if err := cmp.Or(checkGate(step), checkSender(step), g.limits.check(step, g.Gate != nil && !g.HookInDoubt)); err != nil {
			return exit.Failed.Wrap(err)
		}
		if g.HostTools && step.IsTool() && step.Name() != checklistTool && !readsStaged(step, folder) {
			return fmt.Errorf("agy started its own tool %q, but %s", step.Name(), hostRunsTools)
		}
		if lacksRules {
			return watchEdits(step)
		}
		return nil
	}, why
}

func (g Grant) deniesWrites() bool {
	sent, _ := g.Config.Given() // The grant has read them.
	return slices.Contains(sent.Deny, "write_file(*)")
}

// readsStaged reports whether a step only opens a file in the private folder.
func readsStaged(step *agy.Step, folder string) bool {
	if folder == "" || (step.Name() != "view_file" && step.Name() != "read_file") {
		return false
	}
	var parameters struct{ AbsolutePath, Path string }
	if err := json.Unmarshal(step.Tool.Parameters, &parameters); err != nil {
		return step.State == agy.Active && len(step.Tool.Parameters) == 0 // They come with a later update.
	}
	return filepath.Dir(cmp.Or(parameters.AbsolutePath, parameters.Path)) == folder
}

// Watch returns the second line of defence for a staged gate. It is to be shown
// each of agy's steps, and fails once the gate has not held or is no longer
// there. workspaces are the folders whose hooks.json could switch it off.
func (g *Gate) Watch(workspaces []string) func(*agy.Step) error {
	type stepID struct {
		conversation string
		index        int
	}
	// A step's last line need not repeat what its first one said.
	running := map[stepID]agy.Tool{}
	return func(s *agy.Step) error {
		id := stepID{s.ConversationID, s.Index}
		tool, began := running[id]
		if !s.IsTool() && !began {
			return nil
		}
		if !began || s.Name() != s.Type {
			tool.Name = s.Name()
		}
		if len(s.Tool.Parameters) > 0 {
			tool.Parameters = bytes.Clone(s.Tool.Parameters)
		}
		running[id] = tool
		if s.State != agy.Active {
			delete(running, id)
		}
		if err := g.intact(workspaces); err != nil || s.State != agy.Done || s.Tool.Error != "" {
			return err
		}
		return g.checkCompleted(tool)
	}
}

func (g *Gate) checkCompleted(tool agy.Tool) error {
	const advice = "so the run was ended; check agy with `agy-wrap doctor --live`"
	if err := g.objection(tool.Name, tool.Parameters); err != nil {
		return fmt.Errorf("agy ran a forbidden tool (%w), %s", err, advice)
	}
	if g.Command != "" && !readsOnly(tool.Name) {
		if info, err := os.Stat(filepath.Join(g.Folder, heardFile)); err != nil || info.Size() == 0 {
			return fmt.Errorf("agy ran %.200q without asking for approval, %s", tool.Name, advice)
		}
	}
	return nil
}

func (g *Gate) intact(workspaces []string) error {
	if now, err := safefile.Read(g.hooksPath, int64(len(g.hooks))); err != nil || !bytes.Equal(now, g.hooks) {
		return errors.New("the hook that restricts this run was changed or removed, so the run was ended")
	}
	for _, workspace := range append([]string{g.Folder}, workspaces...) {
		dir, _ := filepath.Abs(workspace)
		if path := g.overriddenIn(agy.UpToRepository(dir)); path != "" {
			return fmt.Errorf("%s names the hook that restricts this run, so the run was ended", path)
		}
	}
	return nil
}

// overriddenIn returns another hooks.json with an entry of the gate's name.
func (g *Gate) overriddenIn(dirs []string) string {
	for _, folder := range agy.CustomFolders(dirs...) {
		path := filepath.Join(folder, "hooks.json")
		if info, err := os.Stat(path); path == g.hooksPath || err != nil || !info.Mode().IsRegular() {
			continue
		}
		_, hooks, err := jsonc.Load(path)
		if err == nil && hooks.Get(g.Name) != nil {
			return path
		}
	}
	return ""
}
