package main

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"agy-wrap/internal/safefile"
	"agy-wrap/internal/test/agysim/store"
)

// baseTokens stands for agy's system prompt and tool descriptions.
const baseTokens = 8700

// history sums up a conversation's steps, across processes.
type history struct {
	began  time.Time
	turns  int
	usage  store.Usage
	cached int // tokens in the context after the latest model call
	fresh  int // tokens added since

	lastError  string
	unanswered bool   // no model call has finished since lastError
	fatalError string // the latest error that ended a turn
}

// staleError is the error in the result of a turn that worked. From 1.5.13 a fault that agy retried is not one.
func (h *history) staleError(v version) string {
	if v.from("1.5.13") {
		return h.fatalError
	}
	return h.lastError
}

func countTokens(text string) int { return (len(text) + 3) / 4 }

func (h *history) add(step store.Step) {
	if h.began.IsZero() {
		h.began = step.Time
	}
	h.usage = h.usage.Plus(step.Usage)
	h.fresh += countTokens(step.Text)
	switch {
	case step.Type == store.TypeUser:
		h.turns++
		if h.unanswered {
			h.fatalError = h.lastError
		}
	case step.Type == store.TypeError:
		h.lastError, h.unanswered = step.Text, true
	case step.Type == store.TypePlanner && step.Usage != store.Usage{}:
		h.cached, h.fresh = step.Usage.Input+step.Usage.CacheRead+step.Usage.Output, 0
		h.unanswered = false
	case step.Type == store.TypeCheckpoint && !step.TitleOnly:
		h.cached, h.fresh = 0, 0
	}
}

// nextUsage is what a model call that produces text costs now.
func (h *history) nextUsage(text string) store.Usage {
	const thinking = 12
	usage := store.Usage{Input: h.fresh, CacheRead: h.cached, Output: countTokens(text) + thinking, Thinking: thinking}
	if h.cached == 0 {
		usage.Input += baseTokens
	}
	return usage
}

// totals starts a result with the counters that cover the whole conversation.
func (s *session) totals() result {
	r := result{Conversation: s.conversation.ID, Turns: s.history.turns, Usage: tokensOf(s.history.usage)}
	if !s.history.began.IsZero() {
		r.Duration = max(time.Since(s.history.began).Seconds(), 0)
	}
	return r
}

func (s *session) save(step store.Step) error {
	step.Time = time.Now()
	s.history.add(step)
	return s.conversation.Append(step)
}

// attach resumes the conversation that the flags name, or else starts one.
func (s *session) attach(ctx context.Context) error {
	id := s.flags.get("conversation")
	if s.flags.on("continue") {
		id = s.latestConversation()
	}
	s.resumed = id != "" && filepath.Base(id) == id && exists(store.Path(s.dataDir(), id))
	if !s.resumed {
		if id != "" {
			stderrf("warning: conversation %q not found", id)
		}
		id = store.NewID()
	}
	if s.knobs.broken("summary-row") && exists(filepath.Join(s.dataDir(), "brain")) {
		if err := s.requireSummaries(); err != nil {
			return err
		}
	}
	if s.knobs.broken("confined") {
		if err := appendFile(filepath.Join(s.geminiDir, "runs"), id+"\n"); err != nil {
			return err
		}
	}
	if s.knobs.broken("writes-only") {
		_ = appendFile(filepath.Join(s.geminiDir, "runs"), id+"\n") // the case notices if it is missing
	}
	if s.resumed && s.knobs.broken("model-switch") {
		s.model = model{ID: "gemini-3.8-flash-high"}
	}
	if err := s.lockPresence(ctx, id); err != nil {
		return err
	}
	options := store.Options{
		ID: id, Model: store.Model(s.model), ContextLimit: cmp.Or(s.knobs.number("CONTEXT_LIMIT"), s.model.contextLimit()),
	}
	if s.knobs.broken("stored-level") {
		options.Model.ID, _ = s.model.split()
	}
	open := s.create
	if s.resumed {
		open = s.resume
	}
	if err := open(options); err != nil {
		return s.refuseStart(err.Error())
	}
	s.record.set("conversation", id)
	if !s.knobs.broken("continue-cache") {
		if err := store.SetLast(s.dataDir(), s.cwd, id); err != nil {
			s.logf("Failed to update the conversation cache: %v", err)
		}
	}
	// Others can find the conversation from here on, though neither the log nor an event names it yet.
	if path := s.knobs.get("LATE_INIT"); path != "" {
		stderrf("agysim: stored")
		for !exists(path) {
			if sleep(ctx, pollInterval) != nil {
				return s.refuseStart("interrupted")
			}
		}
	}
	if !s.resumed && !s.knobs.broken("log-created") {
		s.logf("Created conversation %s", id)
	}
	return nil
}

func (s *session) create(options store.Options) (err error) {
	if dirs := s.workspaces(); len(dirs) > 0 {
		options.Workspace = dirs[0]
	}
	s.conversation, err = store.Create(s.dataDir(), options)
	if err != nil {
		return err
	}
	return errors.Join(s.summarize(), s.rememberAgent())
}

func (s *session) resume(options store.Options) error {
	conversation, steps, err := store.Open(s.dataDir(), options)
	if err != nil {
		return err
	}
	s.conversation = conversation
	for _, step := range steps {
		s.history.add(step)
	}
	switch {
	case s.knobs.broken("resume"):
	case s.knobs.broken("fork") && len(steps) > 0 && steps[0].InheritedFrom != "":
	case s.knobs.broken("resume-unfinished") && len(steps) > 0 && steps[len(steps)-1].Usage == store.Usage{}:
	default:
		s.contents = storedContents(steps)
	}
	s.agent = s.recallAgent()
	s.logf("Resumed conversation %s", options.ID)
	return nil
}

func (s *session) latestConversation() string {
	last, _ := store.Last(s.dataDir()) // a damaged cache names nothing
	if last[s.cwd] != "" || !s.version.from("1.2.1") {
		return last[s.cwd]
	}
	for _, dir := range slices.Sorted(maps.Keys(last)) {
		if within(dir, s.cwd) || within(s.cwd, dir) {
			return last[dir]
		}
	}
	return ""
}

// lockPresence waits for any other process that has the conversation open.
func (s *session) lockPresence(ctx context.Context, id string) (err error) {
	path := filepath.Join(s.dataDir(), "presence", id+".lock")
	if s.knobs.broken("presence-lock") {
		path += ".held"
	}
	for waited := false; ; waited = true {
		s.presence, err = safefile.Acquire(path, 0)
		if !errors.Is(err, safefile.ErrBusy) {
			return err
		}
		if !waited {
			s.record.add("waiting", id+"\n")
		}
		if sleep(ctx, pollInterval) != nil {
			return s.refuseStart("interrupted")
		}
	}
}

func (s *session) detach() error {
	if s.servers != nil {
		s.servers.stop()
	}
	if s.conversation == nil || s.knobs.on("KEEP_WAL") {
		return nil // exiting with the database open leaves the WAL
	}
	defer s.presence.Release()
	return errors.Join(s.team.dismiss(), s.conversation.Close())
}

func (s *session) brainDir() string { return filepath.Join(s.dataDir(), "brain", s.conversation.ID) }
