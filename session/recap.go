package session

import (
	"slices"
	"strings"
	"unicode/utf8"

	"agy-wrap/catalog"
	"agy-wrap/internal/prompt/frame"
	"agy-wrap/internal/text"
	"agy-wrap/strip"
)

const (
	// recapChars leaves room within 12,000 for the tags around a recap.
	recapChars = 11900
	recapIntro = "This continues an earlier conversation that grew too large to resume. What follows is a record of it, not a request."
	// turnChars keeps one long message from crowding out the others.
	turnChars = 3000
)

// A Recap is what a new conversation should know of the one that it replaces:
// the summary of its last compaction, and its latest turns.
type Recap struct {
	summary string
	turns   []string // newest first
}

// ReadRecap reads the recap of a conversation.
func ReadRecap(c *catalog.Conversation) (*Recap, error) {
	r := &Recap{}
	size := 0
	for item, err := range c.Recent() {
		if err != nil {
			return nil, err
		}
		turn := "Assistant: "
		switch item.Role {
		case catalog.RoleCompaction:
			r.summary = item.Text
			continue
		case catalog.RoleUser:
			// A conversation that began with a recap hands that on.
			blocks, _ := frame.Split(item.Text)
			if i := slices.IndexFunc(blocks, func(b frame.Block) bool { return b.Kind == frame.Recap }); i >= 0 {
				r.summary = strings.TrimPrefix(blocks[i].Body, recapIntro)
			}
			turn, item.Text = "User: ", strip.UserText(item.Text)
		}
		if size < recapChars {
			turn += shorten(strings.TrimSpace(item.Text), turnChars, utf8.RuneCountInString)
			r.turns, size = append(r.turns, turn), size+utf8.RuneCountInString(turn)
		}
	}
	r.summary = strings.TrimSpace(r.summary)
	return r, nil
}

// Text returns the recap in at most 12,000 characters and maxBytes bytes, or ""
// if there is nothing to tell or no room. The oldest turns go first.
func (r *Recap) Text(maxBytes int) string {
	recap := r.within(recapChars, utf8.RuneCountInString)
	if len(recap) > maxBytes {
		recap = r.within(min(maxBytes, recapChars), func(s string) int { return len(s) })
	}
	return recap
}

func (r *Recap) within(budget int, size func(string) int) string {
	const gap, summaryHeading, turnsHeading = "\n\n", "\n\nSummary:\n", "\n\nLatest turns:"
	budget -= len(recapIntro + summaryHeading + turnsHeading)
	room := budget - min(size(r.summary), budget/2)
	var turns string
	for i, turn := range r.turns {
		turn = gap + turn
		if i == 0 {
			turn = shorten(turn, room, size)
		}
		if size(turns)+size(turn) > room {
			break
		}
		turns = turn + turns
	}
	summary := shorten(r.summary, budget-size(turns), size)
	if summary+turns == "" {
		return ""
	}
	if summary != "" {
		summary = summaryHeading + summary
	}
	if turns != "" {
		turns = turnsHeading + turns
	}
	return recapIntro + summary + turns
}

// shorten keeps the start and the end of s, as valid UTF-8 of at most budget.
func shorten(s string, budget int, size func(string) int) string {
	const mark = " [...] "
	s = strings.ToValidUTF8(s, "?")
	if size(s) <= budget {
		return s
	}
	half := (budget - len(mark)) / 2
	if half <= 0 {
		return ""
	}
	if short := text.First(s, half) + mark + text.Last(s, half); size(short) <= budget {
		return short
	}
	return text.Head(s, half) + mark + text.Tail(s, half)
}
