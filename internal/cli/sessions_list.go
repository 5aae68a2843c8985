package cli

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/cli/view"
)

type sessionsListCmd struct {
	filterFlags
	Limit     int  `short:"n" default:"20" help:"How many to list; 0 is all."`
	Subagents bool `help:"List subagents too."`
}

type namedSummary struct {
	catalog.Summary
	Names []string `json:"names"`
}

func (c sessionsListCmd) Run(a *app, sessions *sessionsCmd) error {
	filter, err := c.filter(a, c.Limit)
	if err != nil {
		return err
	}
	filter.Subagents = c.Subagents
	return sessions.browse(a, func(b *browser) error {
		list, err := b.catalog.List(b.ctx, filter)
		if err != nil {
			return err
		}
		namesOf := map[string][]string{}
		for _, n := range b.names() {
			namesOf[n.ID] = append(namesOf[n.ID], n.Name)
		}
		named, rows := make([]namedSummary, len(list)), make([][]string, len(list))
		for i, s := range list {
			named[i] = namedSummary{s, append([]string{}, namesOf[s.ID]...)}
			rows[i] = []string{b.shortID(s.ID), strings.Join(namesOf[s.ID], ", "), view.Ago(s.Updated, time.Now()), view.Count(s.Steps), view.Bytes(s.Bytes), b.shortPath(s.Workspace), labelled(s)}
		}
		return b.report(named, "No conversations.", []view.Column{
			{Title: "ID", Style: view.Cyan},
			{Title: "NAME", Min: 10, Drop: 1},
			{Title: "UPDATED", Drop: 2},
			{Title: "STEPS", Right: true, Drop: 3},
			{Title: "SIZE", Right: true, Drop: 5},
			{Title: "WORKSPACE", Style: view.Dim, Min: 12, KeepEnd: true, Drop: 4},
			{Title: "TITLE", Min: 28},
		}, rows)
	})
}

// labelled returns a title with what is unusual about its conversation.
func labelled(s catalog.Summary) string {
	title := cmp.Or(s.Title, "(untitled)")
	switch {
	case s.Parent != "":
		return "[subagent] " + title
	case s.ForkOf != "":
		return "[fork] " + title
	case s.Source == catalog.SourceEncrypted:
		return "[encrypted] " + title
	}
	return title
}

type sessionsTasksCmd struct{ conversationArg }

func (c sessionsTasksCmd) Run(a *app, sessions *sessionsCmd) error {
	return sessions.browseOne(a, c.Conversation, func(b *browser, id string) error {
		tasks, err := b.catalog.Tasks(id)
		if err != nil {
			return err
		}
		rows := make([][]string, len(tasks))
		for i, t := range tasks {
			tail := strings.TrimSpace(t.Tail)
			rows[i] = []string{strconv.Itoa(t.Index), t.State, view.Ago(t.Updated, time.Now()), view.Bytes(t.Bytes), t.Command, tail[strings.LastIndexAny(tail, "\r\n")+1:]}
		}
		return b.report(tasks, "No background tasks.", []view.Column{
			{Title: "STEP", Right: true},
			{Title: "STATE"},
			{Title: "UPDATED", Drop: 2},
			{Title: "OUTPUT", Right: true, Drop: 3},
			{Title: "COMMAND", Min: 20},
			{Title: "LAST LINE", Style: view.Dim, Min: 16, Drop: 1},
		}, rows)
	})
}

type sessionsArtifactsCmd struct{ conversationArg }

func (c sessionsArtifactsCmd) Run(a *app, sessions *sessionsCmd) error {
	return sessions.browseOne(a, c.Conversation, func(b *browser, id string) error {
		artifacts, err := b.catalog.Artifacts(id)
		if err != nil {
			return err
		}
		rows := make([][]string, len(artifacts))
		for i, f := range artifacts {
			rows[i] = []string{f.Kind, view.Ago(f.Updated, time.Now()), view.Bytes(f.Bytes), b.shortPath(f.Path)}
		}
		return b.report(artifacts, "No artifacts.", []view.Column{
			{Title: "KIND", Drop: 1},
			{Title: "UPDATED", Drop: 2},
			{Title: "SIZE", Right: true, Drop: 3},
			{Title: "PATH", Min: 24, KeepEnd: true},
		}, rows)
	})
}

type sessionsSubagentsCmd struct{ conversationArg }

func (c sessionsSubagentsCmd) Run(a *app, sessions *sessionsCmd) error {
	return sessions.browseOne(a, c.Conversation, func(b *browser, id string) error {
		subagents, err := b.catalog.Subagents(b.ctx, id)
		if err != nil {
			return err
		}
		rows := make([][]string, len(subagents))
		for i, s := range subagents {
			steps := "gone"
			if s.Steps != nil {
				steps = view.Count(*s.Steps)
			}
			rows[i] = []string{b.shortID(s.ID), s.Type, s.Role, s.State, steps, s.Title}
		}
		return b.report(subagents, "No subagents.", []view.Column{
			{Title: "ID", Style: view.Cyan},
			{Title: "TYPE", Min: 10, Drop: 4},
			{Title: "ROLE", Min: 14, Drop: 1},
			{Title: "STATE", Min: 10, Drop: 3},
			{Title: "STEPS", Right: true, Drop: 2},
			{Title: "TITLE", Min: 20},
		}, rows)
	})
}
