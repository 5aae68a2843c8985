// Package guard is the agy plugin that warns before a conversation is
// compacted: its hook, its skill, and its installation.
package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/view"
)

// Levels are the shares of the context limit, in percent, from which the guard
// warns and from which it is urgent.
type Levels struct{ Warn, Urgent int64 }

// A Reply is what a PreInvocation hook answers. The zero value, {}, adds nothing.
type Reply struct {
	InjectSteps []injected `json:"injectSteps,omitempty"`
}

// injected has only this field because a metadata map crashes agy.
type injected struct {
	EphemeralMessage string `json:"ephemeralMessage"`
}

type request struct {
	ID         string `json:"conversationId"`
	Invocation int    `json:"invocationNum"`
	Transcript string `json:"transcriptPath"`
	Artifacts  string `json:"artifactDirectoryPath"`
}

// largestRequest leaves room for the user's whole prompt, which agy sends along.
const largestRequest = 64 << 20

// Answer replies to one call of the hook. It keeps no state: agy's files say how
// full the context is, and so a compaction resets the guard. home serves when the
// request does not show where the conversation is stored. limit, unless it is 0,
// replaces the stored one.
func Answer(stdin io.Reader, home agy.Home, levels Levels, limit int64) (Reply, error) {
	var r request
	if err := json.NewDecoder(io.LimitReader(stdin, largestRequest)).Decode(&r); err != nil {
		return Reply{}, fmt.Errorf("the hook's input: %w", err)
	}
	if r.Invocation > 1 {
		return Reply{}, nil
	}
	window, err := r.window(home, limit)
	// Where agy counts from 0, call 1 is the second of its turn.
	if err != nil || (r.Invocation == 1 && window.MidTurn) {
		return Reply{}, err
	}
	if message := levels.message(window, limit > 0); message != "" {
		return Reply{[]injected{{message}}}, nil
	}
	return Reply{}, nil
}

// window measures the conversation in the first data folder that has it. The request's
// own paths come first, so that the guard works under --gemini_dir as well.
func (r request) window(home agy.Home, limit int64) (catalog.Window, error) {
	for _, root := range [...]string{datadir.RootAbove(r.Transcript, r.ID), datadir.RootAbove(r.Artifacts, r.ID), home.Data, home.Desktop()} {
		if root == "" {
			continue
		}
		window, err := catalog.Catalog{Root: root, ContextLimit: limit}.Window(r.ID)
		if !errors.Is(err, fs.ErrNotExist) {
			return window, err
		}
	}
	return catalog.Window{}, fmt.Errorf("conversation %.200q is not stored", r.ID)
}

// Reached reports which levels a context has reached.
func (l Levels) Reached(w catalog.Window) (warn, urgent bool) {
	if w.Tokens <= 0 || w.Limit <= 0 {
		return false, false
	}
	return w.Percent() >= l.Warn, w.Percent() >= l.Urgent
}

// message returns what to tell the model, or "". limitGiven says that w's limit is
// the user's, and not agy's own.
func (l Levels) message(w catalog.Window, limitGiven bool) string {
	const barCells = 20
	var level, outlook, advice string
	warn, urgent := l.Reached(w)
	switch {
	case urgent:
		level, outlook = "URGENT", " A compaction is close: run /compact, or start a new conversation."
		advice = "A compaction will soon replace the history with a summary. Write down decisions and open work now, and start no large reads."
	case warn:
		level, advice = "warning", "Keep tool output short, and leave heavy reading to subagents."
	default:
		return ""
	}
	percent, limit := w.Percent(), view.Count(w.Limit)
	if limitGiven {
		limit = "a configured " + limit
	}
	banner := fmt.Sprintf("> Context `%s` %d%%, %s of %s tokens.%s",
		view.Bar(w.Share(), barCells), percent, view.Count(w.Tokens), limit, outlook)
	return fmt.Sprintf("Context guard, %s: this conversation is at %d%% of its context limit (%s tokens left). %s Open your reply with this line, as it is:\n%s",
		level, percent, view.Count(max(w.Limit-w.Tokens, 0)), advice, banner)
}
