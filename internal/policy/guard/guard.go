// Package guard is the agy plugin that warns before a conversation is
// compacted: its hook, and its installation.
package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"agy-wrap/catalog"
	"agy-wrap/internal/cli/view"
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

// Answer replies to one call of the hook. It keeps no state: the database says
// how full the context is, and so a compaction resets the guard. defaultRoot
// serves when the request does not show where the conversation is stored.
func Answer(stdin io.Reader, defaultRoot string, levels Levels) (Reply, error) {
	var r request
	if err := json.NewDecoder(io.LimitReader(stdin, largestRequest)).Decode(&r); err != nil {
		return Reply{}, fmt.Errorf("the hook's input: %w", err)
	}
	if r.Invocation > 1 {
		return Reply{}, nil
	}
	root := r.root(defaultRoot)
	if root == "" {
		return Reply{}, errors.New("there is no home folder")
	}
	conversation, err := catalog.Open(root, r.ID)
	if err != nil {
		return Reply{}, err
	}
	defer conversation.Close()
	window, err := conversation.Window()
	// Where agy counts from 0, call 1 is the second of its turn.
	if err != nil || (r.Invocation == 1 && window.MidTurn) {
		return Reply{}, err
	}
	if message := levels.message(window); message != "" {
		return Reply{[]injected{{message}}}, nil
	}
	return Reply{}, nil
}

// root looks for the conversation's database above its folder under brain/, so
// that the guard works for the desktop app and under --gemini_dir as well.
func (r request) root(fallback string) string {
	for _, path := range [...]string{r.Transcript, r.Artifacts} {
		for ; filepath.IsAbs(path) && path != filepath.Dir(path); path = filepath.Dir(path) {
			if brain := filepath.Dir(path); filepath.Base(path) == r.ID && catalog.Exists(filepath.Dir(brain), r.ID) {
				return filepath.Dir(brain)
			}
		}
	}
	return fallback
}

// Reached reports which levels a context of that size has reached.
func (l Levels) Reached(tokens, limit int64) (warn, urgent bool) {
	if tokens <= 0 || limit <= 0 {
		return false, false
	}
	return tokens*100 >= l.Warn*limit, tokens*100 >= l.Urgent*limit
}

func (l Levels) message(w catalog.Window) string {
	var level, advice string
	warn, urgent := l.Reached(w.Tokens, w.Limit)
	switch {
	case urgent:
		level, advice = "URGENT", "A compaction is close, and will replace the history with a summary. Tell the user so in one line, "+
			"and suggest /compact or a new conversation. Write down decisions and open work now, and start no large reads."
	case warn:
		level, advice = "warning", "Tell the user so in one line. Keep tool output short, and leave heavy reading to subagents."
	default:
		return ""
	}
	return fmt.Sprintf("Context guard, %s: this conversation is at %d%% of its context limit (%s of %s tokens, %s left). %s",
		level, w.Tokens*100/w.Limit, view.Count(w.Tokens), view.Count(w.Limit), view.Count(max(w.Limit-w.Tokens, 0)), advice)
}
