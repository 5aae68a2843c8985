package plan

import (
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy/workspace"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/thread"
)

// Threads returns the store of the conversations that the call's agy has.
func (c Call) Threads() thread.Store { return thread.NewStore(c.Env, c.home.Data) }

// ThreadRequest returns what the run asks of its conversation. in is its first turn.
func (spec Spec) ThreadRequest(in prompt.Input) thread.Request {
	s := spec.Settings
	req := thread.Request{Dirs: []string{spec.Dir}, AgyDir: spec.workspaces.StartIn, Interactive: !spec.Kind.Prints()}
	if spec.cameBack() {
		return req
	}
	req.Delegated = spec.Delegation.Active
	req.Ephemeral = settings.Ephemeral.In(s) && (spec.takes(settings.SuperviseStep) || spec.takes(settings.ResumeStep))
	if !spec.takes(settings.ResumeStep) {
		return req
	}
	req.Name, req.Fork, req.Latest, req.Strict = settings.Session.In(s), settings.Fork.In(s), spec.Grant.Args.On("continue"), spec.strictness()
	for _, f := range spec.Grant.Args.Flags {
		if f.Name == "conversation" && !f.Open {
			// Hosts use --conversation, whose value is never more than an id.
			req.Resume = thread.Reference{Flag: f.Spelling(), Value: f.Value, IsWord: strings.TrimLeft(f.Spelling(), "-") != "conversation"}
		}
	}
	req.ReadsDatabase = req.Resume.Value != "" && spec.StdoutIsDiscarded != nil && spec.StdoutIsDiscarded()
	// Left to itself, agy would go by the empty folder, or take a conversation whose agent was not judged.
	empty := spec.folders.empty
	req.OwnFolderOnly = empty != "" || spec.agents != nil
	if empty == "" && req.Latest {
		// The folder's latest conversation may be that of a run which avoided its code.
		empty = workspace.EmptyFolder(spec.Dir, spec.Env.StateDir(), spec.Env.CacheDir())
	}
	if empty != "" {
		req.Dirs = append(req.Dirs, empty)
	}
	switch {
	case req.Interactive || !startsModel(spec, in) || settings.DryRun.In(s) != "off":
	case spec.Env.Get(agy.TrailVariable) != "":
		req.Queue = thread.Nested
	default:
		req.Queue = thread.Waits
	}
	return req
}

func (c Call) strictness() thread.Strictness {
	s := c.Settings
	switch {
	case settings.StrictResume.Given(s) && !settings.StrictResume.In(s):
		return thread.Lenient
	case c.Question != nil:
		return thread.StrictAll
	case settings.StrictResume.In(s):
		return thread.StrictIDs
	}
	return thread.StrictWords
}

// isOpenClawTurn reports whether OpenClaw made the call for a chat. The scripts that it
// runs inherit its variable too. The prompt has no say, since anyone can paste its blocks.
func (c Call) isOpenClawTurn() bool {
	return !c.asksQuestion() && c.Settings.IsOpenClawTurn(c.Env)
}

// toResume returns how c takes the place of the caller's flags for a conversation, which are in args.
func toResume(args *agy.Args, c thread.Conversation, notes *note.List) conversation {
	given, hasID := args.Lookup("conversation")
	dropsEmpty := hasID && given == "" && c.ID == ""
	if dropsEmpty {
		notes.Change("drop the empty conversation id", "it names nothing")
	}
	if c.LeftToAgy || (c.ID == "" && given == "" && !args.On("continue")) {
		return conversation{id: given, dropsEmpty: dropsEmpty}
	}
	asked := given == c.ID || (given == "" && args.On("continue"))
	if asked && c.ID != "" && !resumesPlainly(args) {
		notes.Change("resume with --conversation "+c.ID, "one such flag means the same to every agy")
	}
	return conversation{id: c.ID, replaces: true}
}

// ownLog returns the file to which the agy of an ephemeral or delegated run logs, or "".
func ownLog(spec Spec, t thread.Thread, notes *note.List) string {
	if _, given := spec.Grant.Args.Lookup("log-file"); given || t.LogPath() == "" || !spec.Kind.Prints() {
		return ""
	}
	notes.Change("give agy a log of its own", "it names the conversation even after a kill, and goes with it")
	return t.LogPath()
}

// whyOutlive returns why the wrapper must outlive agy for the sake of t, or "".
func whyOutlive(t thread.Thread) string {
	switch {
	case t.Ephemeral():
		return "the conversation must go when agy ends"
	case t.Forks():
		return "the copy must go if agy fails before it answers"
	}
	return ""
}
