package catalog

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/text"
	"agy-wrap/strip"
)

// A Source says which file a conversation was read from.
type Source string

// The sources, best first.
const (
	SourceDatabase Source = "database"
	// SourceTranscript is a conversation whose database is missing or damaged.
	SourceTranscript Source = "transcript"
	// SourceEncrypted is a conversation from before agy 1.0.4 that has no
	// transcript, so that none of its steps can be read.
	SourceEncrypted Source = "encrypted"
)

// A Summary describes a conversation. A string is empty where agy stored nothing.
type Summary struct {
	ID        string    `json:"id"`
	Title     string    `json:"title"`
	Workspace string    `json:"workspace"`
	Created   time.Time `json:"created"`
	// Updated is when the last step began.
	Updated time.Time `json:"updated"`
	Steps   int       `json:"steps"`
	// Bytes is the size of the database, as by [Conversation.Size], or else of
	// the transcript.
	Bytes  int64  `json:"bytes"`
	Source Source `json:"source"`
	// Parent is set for a subagent, to the conversation that started it.
	Parent string `json:"parent,omitempty"`
	// ForkOf is set for a fork, to the conversation that its first step came from.
	ForkOf string `json:"fork_of,omitempty"`
}

// A Filter chooses conversations. The zero value chooses all but subagents.
type Filter struct {
	// ID keeps only this conversation.
	ID string
	// Workspace keeps those held in this folder or below it.
	Workspace string
	// Since and Before keep those updated at or after the one, and before the other.
	Since, Before time.Time
	// Subagents keeps subagents too.
	Subagents bool
	// Limit is the most results to return; 0 is all.
	Limit int
}

// keeper returns the test that f stands for.
func (f Filter) keeper() func(Summary) bool {
	resolved, _ := filepath.EvalSymlinks(f.Workspace)
	return func(s Summary) bool {
		return (f.Subagents || s.Parent == "") && f.covers(s.Updated) &&
			(f.Workspace == "" || datadir.Within(s.Workspace, f.Workspace) || datadir.Within(s.Workspace, resolved))
	}
}

func (f Filter) covers(t time.Time) bool {
	return !t.Before(f.Since) && (f.Before.IsZero() || t.Before(f.Before))
}

// List returns the conversations that f chooses, the last updated first. With a
// limit it opens little more than those.
func (c Catalog) List(ctx context.Context, f Filter) ([]Summary, error) {
	return c.list(ctx, f, func(Summary) bool { return true })
}

func (c Catalog) list(ctx context.Context, f Filter, also func(Summary) bool) ([]Summary, error) {
	newestFirst := func(a, b Summary) int { return cmp.Or(b.Updated.Compare(a.Updated), strings.Compare(a.ID, b.ID)) }
	list, keep := []Summary{}, f.keeper()
	err := scan(ctx, c, f, (*reader).summary, func(e entry, s Summary) bool {
		switch {
		case !keep(s) || !also(s):
		case f.Limit <= 0:
			list = append(list, s)
		default:
			at, _ := slices.BinarySearchFunc(list, s, newestFirst)
			list = slices.Insert(list, at, s)
			list = list[:min(len(list), f.Limit)]
		}
		return f.Limit <= 0 || len(list) < f.Limit || !e.before(list[f.Limit-1].Updated)
	})
	slices.SortFunc(list, newestFirst)
	return list, err
}

func (r *reader) summary() (Summary, error) {
	s := Summary{ID: r.id, Source: r.source, Bytes: r.size}
	var first step // the first prompt
	var err error
	if r.db != nil {
		first, err = r.describe(&s)
		if err != nil {
			return s, err
		}
	}
	if s.Steps == 0 {
		first = describeLines(&s, r.transcript())
	}
	cached := r.side.cached()[r.id]
	if r.source == SourceEncrypted {
		s.Steps = cached.steps
	}
	s.Parent = cmp.Or(s.Parent, cached.parent)
	if s.Parent == s.ID {
		s.Parent = ""
	}
	s.Workspace = cmp.Or(s.Workspace, cached.workspace)
	if s.Workspace == "" {
		s.Workspace = r.side.history().workspace(r.id, first)
	}
	s.Workspace = datadir.UsersFolder(s.Workspace)
	// The preview comes last because it may be no more than a host's blocks.
	s.Title = cmp.Or(r.renamed(), cached.title, s.Title)
	if s.Title == "" {
		s.Title = headline(cmp.Or(strip.UserText(first.text), cached.preview))
	}
	s.Created = cmp.Or(s.Created, first.time, s.Updated, r.written.UTC())
	if s.Updated.Before(s.Created) { // A fork's steps keep their old times.
		s.Updated = s.Created
	}
	return s, nil
}

// describe fills in what the database knows, and returns its first prompt.
func (r *reader) describe(s *Summary) (first step, err error) {
	const query = `SELECT (SELECT count(*) FROM steps),
		(SELECT metadata FROM steps ORDER BY idx DESC LIMIT 1),
		(SELECT step_payload FROM steps WHERE step_type = 14 ORDER BY idx LIMIT 1),
		(SELECT step_payload FROM steps WHERE step_type = 23 ORDER BY idx LIMIT 1),
		(SELECT data FROM trajectory_metadata_blob LIMIT 1)`
	row, err := r.db.first(query)
	if row == nil {
		return first, err
	}
	s.Steps, s.Updated, s.Title = int(row.int(0)), row.message(1).time(1), checkpointTitle(row.message(3))
	trajectory := row.message(4)
	s.Created, s.Parent = trajectory.time(2), trajectory.text(5)
	s.Workspace = uriPath(cmp.Or(trajectory.text(1, 1), trajectory.text(7)))
	first = decodeStep(0, typeUser, statusDone, row.message(2))
	if first.owner != r.id {
		s.ForkOf = first.owner
	}
	s.Bytes, err = r.db.size()
	return first, err
}

func describeLines(s *Summary, lines []step) (first step) {
	s.Steps = len(lines)
	for _, line := range lines {
		s.Created, s.Updated, s.Title = cmp.Or(s.Created, line.time), cmp.Or(line.time, s.Updated), cmp.Or(s.Title, line.title)
		if line.role == RoleUser && first.role == "" {
			first = line
		}
	}
	return first
}

// headline makes a title of a message's first words.
func headline(message string) string {
	const longest = 80
	words := strings.Join(strings.Fields(text.Head(strings.TrimSpace(message), 16*longest)), " ")
	if short := text.First(words, longest); short != words {
		return strings.TrimSpace(text.First(short, longest-1)) + "…"
	}
	return strings.Clone(words) // Lets go of the whole prompt.
}
