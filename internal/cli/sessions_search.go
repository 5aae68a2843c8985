package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"agy-wrap/catalog"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/text"
	"agy-wrap/internal/view"
)

type sessionsSearchCmd struct {
	Text []string `arg:"" help:"The text to find. Several words are one phrase."`
	filterFlags
	In    string         `placeholder:"CONVERSATION" help:"Only this conversation."`
	Role  []catalog.Role `enum:"user, assistant, thinking, tool, error, notice, compaction" help:"Only these items: ${enum}. The default is all but thinking."`
	Limit int            `short:"n" help:"Stop after this many matches."`
}

func (c sessionsSearchCmd) Run(b *browser) (err error) {
	query := catalog.Query{Text: strings.Join(c.Text, " "), Roles: c.Role}
	if strings.TrimSpace(query.Text) == "" {
		return exit.Usage.Errorf("the text to search for is empty")
	}
	query.Filter, err = c.filter(b, c.Limit, c.In)
	if err != nil {
		return err
	}
	query.Subagents = true
	return b.failIfIncomplete(func() error { return b.search(query) })
}

// failIfIncomplete runs a command that reports on many conversations, and fails after it if
// one of them could not be read.
func (b *browser) failIfIncomplete(command func() error) error {
	warn := b.catalog.Warn
	var incomplete error
	b.catalog.Warn = func(err error) {
		warn(err)
		if errors.Is(err, catalog.ErrIncomplete) {
			incomplete = fmt.Errorf("the result is incomplete: %w", catalog.ErrIncomplete)
		}
	}
	err := command()
	return cmp.Or(err, incomplete)
}

// search prints matches as they are found: a common word has more of them than
// should be kept in memory.
func (b *browser) search(query catalog.Query) error {
	out := bufio.NewWriter(b.out.stdout)
	previous := ""
	for m, err := range b.catalog.Search(b.ctx, query) {
		if err != nil {
			return err
		}
		b.progress.Clear()
		if b.out.json {
			err = writeElement(out, m, previous == "")
		} else {
			b.match(out, m, previous)
		}
		if err == nil && b.screen.Width > 0 {
			err = out.Flush()
		}
		previous = m.ID
		if err != nil {
			return err
		}
	}
	switch {
	case previous == "":
		return b.report([]catalog.Match{}, "No matches.", nil, nil)
	case b.out.json:
		fmt.Fprint(out, "\n]\n")
	}
	return out.Flush()
}

func writeElement(w io.Writer, v any, first bool) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	separator := ","
	if first {
		separator = "["
	}
	_, err = fmt.Fprintf(w, "%s\n  %s", separator, data)
	return err
}

func (b *browser) match(w io.Writer, m catalog.Match, previousID string) {
	s := b.screen
	if m.ID != previousID {
		if previousID != "" {
			fmt.Fprintln(w)
		}
		id := b.shortID(m.ID)
		fmt.Fprintf(w, "%s  %s\n", s.Paint(view.Cyan, id), s.Paint(view.Bold, s.Fit(text.Line(cmp.Or(m.Title, "(untitled)")), len(id)+2)))
	}
	index, role := fmt.Sprintf("%6s", fmt.Sprintf("#%d", m.Index)), fmt.Sprintf("%-10s", m.Role)
	before, found, after := text.Line(m.Snippet[:m.Start]), text.Line(m.Snippet[m.Start:m.End]), text.Line(m.Snippet[m.End:])
	if s.Width > 0 { // The words around the match give way before it does.
		room := s.Width - len(index) - len(role) - 3
		found = view.Clip(found, room)
		room -= view.Width(found)
		before = view.ClipStart(before, max(room/3, room-view.Width(after)))
		after = view.Clip(after, room-view.Width(before))
	}
	fmt.Fprintf(w, "%s  %s %s%s%s\n", s.Paint(view.Dim, index), s.Paint(roleStyle(m.Role), role), before, s.Paint(view.Bold+";"+view.Red, found), after)
}
