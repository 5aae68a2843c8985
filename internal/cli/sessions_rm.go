package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/thread"
)

type sessionsRmCmd struct {
	Conversation []string `arg:"" sep:"none" help:"Ids, the starts of ids, session names, or last. A name is dropped with its conversation."`
	yesFlag
}

func (c sessionsRmCmd) Run(b *browser, ch changer) error {
	only := new(thread.Selection)
	for _, word := range c.Conversation {
		if word == "" {
			return exit.Usage.Errorf("a reference is empty; give an id or a session name")
		}
		match, err := b.threads.FindReadable(b.ctx, word)
		if err != nil {
			return exit.Usage.Wrap(err)
		}
		only.Matches = append(only.Matches, match)
	}
	r, err := b.clear(thread.Pruner{Before: time.Now(), Only: only}, ch, c.Yes, false)
	for _, kept := range r.Kept {
		if slices.ContainsFunc(only.Matches, func(m thread.Match) bool { return m.ID == kept.ID }) {
			err = errors.Join(err, fmt.Errorf("%s stays: %s", kept.ID, explainKept(kept.Why)))
		}
	}
	return err
}

// explainKept words a [thread.Kept.Why] for one who asked to delete that conversation.
func explainKept(why string) string {
	switch why {
	case "named":
		return "a session name needs it; give rm that name, which agy-wrap sessions names shows"
	case "linked":
		return "a host may resume it by the id of one that it replaced; agy-wrap sessions reset moves it away"
	case "forked":
		return "a fork may refer to its files; give rm the fork too"
	case "subagent":
		return "it is a subagent of one that stays; give rm its parent"
	case "parent":
		return "one of its subagents stays"
	case "recent":
		return "it was written just now, or by a clock that is wrong; agy-wrap sessions reset moves it away"
	case "unreadable":
		return "it cannot be read; agy-wrap sessions reset moves it away"
	}
	return "it is " + why
}
