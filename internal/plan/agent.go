package plan

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/policy/workspace"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
	"agy-wrap/session"
)

// judgesAgents reports whether an agent's file could undo a restriction of the run.
func (spec Spec) judgesAgents() bool {
	underOwnCap := spec.Grant.PrivateAgent || (spec.Grant.ProviderCap && spec.Grant.Gate == nil)
	return !underOwnCap && spec.startsAgent() && (spec.firmRestriction() != "" || spec.Grant.Gate != nil)
}

// pinLatest replaces -c by the id that it means, where agy must not choose: it would
// go by the empty folder, or fall back to a conversation whose agent was not judged.
func (spec Spec) pinLatest(notes *note.List) {
	continues := spec.args.On("continue") && spec.args.Get("conversation") == "" && spec.Settings.Session == ""
	if !continues || !spec.takes(settings.ResumeStep) || (spec.emptyFolder() == "" && !spec.judgesAgents()) {
		return
	}
	root := spec.home.Data
	id := session.Latest(root, spec.Dir)
	if empty := spec.emptyFolder(); empty != "" {
		avoiding := session.Latest(root, empty)
		if lastWritten(root, avoiding).After(lastWritten(root, id)) {
			id = avoiding
		}
	}
	setResumeFlag(spec.args, id)
	if id == "" {
		notes.Warnf("-c starts a new conversation: this folder has none, and a restricted run takes no other folder's; name one with --conversation")
		return
	}
	notes.Change("resume "+id, "it is this folder's latest")
}

// lastWritten returns the zero time for a conversation that is not stored.
func lastWritten(root, id string) (last time.Time) {
	for _, suffix := range []string{".db", ".db-wal"} {
		info, err := os.Stat(filepath.Join(root, "conversations", id+suffix))
		if err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}

// judgeAgents refuses a turn whose agent could undo a restriction. That is the agent
// of --agent, and the one that the conversation in args keeps.
func judgeAgents(spec Spec, args *agy.Args, notes *note.List) error {
	if !spec.judgesAgents() {
		return nil
	}
	if name := spec.Args.Get("agent"); name != "" {
		if err := spec.judgeAgent(name, fmt.Sprintf("the agent %q", name), "remove --agent", notes); err != nil {
			return err
		}
	}
	id := args.Get("conversation")
	if spec.home.Data == "" || !catalog.Exists(spec.home.Data, id) {
		return nil
	}
	const fix = "start a new conversation"
	name, err := catalog.Agent(spec.home.Data, id)
	switch {
	case err != nil:
		return objectToAgent(spec.firmRestriction(), fmt.Errorf("the agent of conversation %s cannot be told: %w", id, err), fix, notes)
	case name == "":
		return nil
	}
	return spec.judgeAgent(name, fmt.Sprintf("conversation %s keeps the agent %q, which", id, name), fix, notes)
}

// judgeAgent judges every file that name could mean. subject opens the objection.
func (spec Spec) judgeAgent(name, subject, fix string, notes *note.List) error {
	set := workspace.Set{Dir: spec.agyDir()}
	for _, added := range spec.args.All("add-dir") {
		if spec.avoided.startIn != "" {
			added = workspace.Set{Dir: spec.Dir}.Absolute(added)
		}
		set.Added = append(set.Added, added)
	}
	agents := spec.home.FindAgents(name, set.Folders())
	if len(agents) == 0 {
		return objectToAgent(spec.firmRestriction(), errors.New(subject+" has no file where agy looks, so it cannot be judged"), fix, notes)
	}
	for _, a := range agents {
		var why error
		restriction := spec.firmRestriction()
		switch {
		case a.Err != nil:
			why = fmt.Errorf("%s cannot be judged by %q: %w", subject, a.Path, a.Err)
		case a.Approves != "":
			why = fmt.Errorf("%s can approve its own tools, by %s in %q", subject, a.Approves, a.Path)
		case a.LeavesHooksOut && spec.Grant.Gate != nil:
			why, restriction = fmt.Errorf("%s leaves hooks out, by inheritCustomizations in %q", subject, a.Path), ""
			if spec.Settings.Approve != "" {
				restriction = spec.Settings.Named("approve")
			}
		default:
			notes.Change(fmt.Sprintf("accept the agent in %q", a.Path), "it cannot undo a restriction")
			continue
		}
		if err := objectToAgent(restriction, why, fix, notes); err != nil {
			return err
		}
	}
	return nil
}

// objectToAgent refuses the run. With no restriction to name, only the hook for a
// host's excluded tools is at stake, and that costs a warning.
func objectToAgent(restriction string, why error, fix string, notes *note.List) error {
	if restriction == "" {
		notes.Warnf("the host's tools.exclude may not be enforced: %s", text.Line(why.Error()))
		return nil
	}
	return cannotEnforce(restriction, "%s; %s", text.Line(why.Error()), fix)
}
