package cli

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/view"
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

func (c sessionsListCmd) Run(b *browser) error {
	filter, err := c.filter(b, c.Limit, "")
	if err != nil {
		return err
	}
	filter.Subagents = c.Subagents
	list, err := b.threads.List(b.ctx, filter)
	if err != nil {
		return err
	}
	namesOf := map[string][]string{}
	for _, n := range b.names() {
		namesOf[n.ID] = append(namesOf[n.ID], n.Name)
	}
	named := make([]namedSummary, len(list))
	for i, s := range list {
		named[i] = namedSummary{s, append([]string{}, namesOf[s.ID]...)}
	}
	return reportList(b, named, "No conversations.", []view.Column{
		{Title: "ID", Style: view.Cyan},
		{Title: "NAME", Min: 10, Drop: 1},
		{Title: "UPDATED", Drop: 2},
		{Title: "STEPS", Right: true, Drop: 3},
		{Title: "SIZE", Right: true, Drop: 5},
		{Title: "WORKSPACE", Style: view.Dim, Min: 12, KeepEnd: true, Drop: 4},
		{Title: "TITLE", Min: 28},
	}, func(s namedSummary) []string {
		return []string{b.shortID(s.ID), strings.Join(s.Names, ", "), view.Ago(s.Updated, time.Now()), view.Count(s.Steps), view.Bytes(s.Bytes), b.shortPath(s.Workspace), labelled(s.Summary)}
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

func (sessionsTasksCmd) Run(b *browser, id conversationID) error {
	tasks, err := b.catalog.Tasks(string(id))
	if err != nil {
		return err
	}
	return reportList(b, tasks, "No background tasks.", []view.Column{
		{Title: "STEP", Right: true},
		{Title: "STATE"},
		{Title: "UPDATED", Drop: 2},
		{Title: "OUTPUT", Right: true, Drop: 3},
		{Title: "COMMAND", Min: 20},
		{Title: "LAST LINE", Style: view.Dim, Min: 16, Drop: 1},
	}, func(t catalog.Task) []string {
		tail := strings.TrimSpace(t.Tail)
		return []string{strconv.Itoa(t.Index), t.State, view.Ago(t.Updated, time.Now()), view.Bytes(t.Bytes), t.Command, tail[strings.LastIndexAny(tail, "\r\n")+1:]}
	})
}

type sessionsArtifactsCmd struct{ conversationArg }

func (sessionsArtifactsCmd) Run(b *browser, id conversationID) error {
	artifacts, err := b.catalog.Artifacts(string(id))
	if err != nil {
		return err
	}
	return reportList(b, artifacts, "No artifacts.", []view.Column{
		{Title: "KIND", Drop: 1},
		{Title: "UPDATED", Drop: 2},
		{Title: "SIZE", Right: true, Drop: 3},
		{Title: "PATH", Min: 24, KeepEnd: true},
	}, func(f catalog.Artifact) []string {
		return []string{f.Kind, view.Ago(f.Updated, time.Now()), view.Bytes(f.Bytes), b.shortPath(f.Path)}
	})
}

type sessionsSubagentsCmd struct{ conversationArg }

func (sessionsSubagentsCmd) Run(b *browser, id conversationID) error {
	subagents, err := b.catalog.Subagents(b.ctx, string(id))
	if err != nil {
		return err
	}
	return reportList(b, subagents, "No subagents.", []view.Column{
		{Title: "ID", Style: view.Cyan},
		{Title: "TYPE", Min: 10, Drop: 4},
		{Title: "ROLE", Min: 14, Drop: 1},
		{Title: "STATE", Min: 10, Drop: 3},
		{Title: "STEPS", Right: true, Drop: 2},
		{Title: "TITLE", Min: 20},
	}, func(s catalog.Subagent) []string {
		steps := "gone"
		if s.Steps != nil {
			steps = view.Count(*s.Steps)
		}
		return []string{b.shortID(s.ID), s.Type, s.Role, s.State, steps, s.Title}
	})
}
