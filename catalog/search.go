package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/text"
)

// A Query is a search.
type Query struct {
	// Text is found as it stands, whatever its case.
	Text string
	// Roles are the items to search; none means all but thinking.
	Roles []Role
	// Filter chooses the conversations. Its Limit counts matches.
	Filter
}

// A Match is an item that holds the text of a [Query].
type Match struct {
	ID    string    `json:"id"`
	Title string    `json:"title"`
	Index int       `json:"index"`
	Role  Role      `json:"role"`
	Time  time.Time `json:"time,omitzero"`
	// Snippet is the first occurrence with the words around it, on one line.
	Snippet string `json:"snippet"`
	// Start and End are the byte offsets of the occurrence in Snippet.
	Start int `json:"-"`
	End   int `json:"-"`
}

// Search yields the items of [Catalog.Read] that match q: conversation by
// conversation, the last written first, and in their order within each.
func (c Catalog) Search(ctx context.Context, q Query) iter.Seq2[Match, error] {
	return func(yield func(Match, error) bool) {
		if strings.TrimSpace(q.Text) == "" {
			yield(Match{}, errors.New("the text to search for is empty"))
			return
		}
		pattern, keep := newPattern(q.Text), q.keeper()
		read := func(r *reader) ([]Match, error) {
			steps, err := r.steps()
			if err != nil {
				return nil, err
			}
			matches := pattern.search(items(steps), q.Roles)
			if len(matches) == 0 {
				return nil, nil
			}
			summary, err := r.summary()
			if err != nil || !keep(summary) {
				return nil, err
			}
			for i := range matches {
				matches[i].ID, matches[i].Title = summary.ID, summary.Title
			}
			return matches, nil
		}
		count := 0
		err := scan(ctx, c, q.Filter, read, func(_ entry, matches []Match) bool {
			for _, m := range matches {
				count++
				if !yield(m, nil) || count == q.Limit {
					return false
				}
			}
			return true
		})
		if err != nil {
			yield(Match{}, err)
		}
	}
}

func (p pattern) search(items []Item, roles []Role) (matches []Match) {
	var scratch []byte
	for _, item := range items {
		if (len(roles) == 0 && item.Role == RoleThinking) || (len(roles) > 0 && !slices.Contains(roles, item.Role)) {
			continue
		}
		texts := [2]string{item.Text}
		if item.Tool != nil {
			texts = [2]string{item.Tool.Name + " " + unescaped(item.Tool.Args), item.Tool.Output}
		}
		for _, s := range texts {
			if start, end := p.find(s, &scratch); start >= 0 {
				m := Match{Index: item.Index, Role: item.Role, Time: item.Time}
				m.Snippet, m.Start, m.End = snippet(s, start, end)
				matches = append(matches, m)
				break
			}
		}
	}
	return matches
}

// unescaped returns valid JSON with its strings spelled as their writer meant
// them, so that a search for a && b or for a Windows path finds a command.
func unescaped(args json.RawMessage) string {
	rest := string(args)
	var out strings.Builder
	for {
		before, after, found := strings.Cut(rest, `\`)
		if !found && out.Len() == 0 {
			return rest
		}
		out.WriteString(before)
		if !found {
			return out.String()
		}
		// Take a run of escapes at once: a character may be a pair of them.
		end := 0
		rest = rest[len(rest)-len(after)-1:]
		for ; end+1 < len(rest) && rest[end] == '\\'; end += 2 {
			if rest[end+1] == 'u' {
				end += 4
			}
		}
		end = min(max(end, 1), len(rest))
		var plain string
		_ = json.Unmarshal([]byte(`"`+rest[:end]+`"`), &plain) // args was valid.
		out.WriteString(plain)
		rest = rest[end:]
	}
}

func snippet(s string, start, end int) (line string, from, to int) {
	const before, after = 40, 80 // characters
	left, right := text.Last(s[:start], before), text.First(s[end:], after)
	opening, closing := strings.TrimLeft(oneLine(left), " "), strings.TrimRight(oneLine(right), " ")
	if len(left) < start {
		opening = "…" + opening
	}
	if end+len(right) < len(s) {
		closing += "…"
	}
	found := oneLine(s[start:end])
	return opening + found + closing, len(opening), len(opening) + len(found)
}

// oneLine turns each run of white space into one space.
func oneLine(s string) string {
	out := make([]byte, 0, len(s))
	for _, c := range []byte(s) {
		if c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			out = append(out, c)
		} else if len(out) == 0 || out[len(out)-1] != ' ' {
			out = append(out, ' ')
		}
	}
	return string(out)
}
