package policy

import (
	"cmp"
	"errors"
	"fmt"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy/workspace"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

// Agents judges the agents of a run's turns, whose files could undo a restriction.
type Agents struct {
	name  string
	home  agy.Home
	kind  agy.Kind
	where workspace.Set
	// firm and approve name these restrictions, or are "".
	firm, approve string
}

// AgentsToJudge returns nil if no agent could undo a restriction of the run.
func AgentsToJudge(req Request, g Grant, w Workspaces) *Agents {
	s := req.Settings
	underOwnCap := g.PrivateAgent || req.lean() || (g.ProviderCap && g.Gate == nil)
	firm := firmRestriction(s, g)
	if underOwnCap || req.Answered || (firm == "" && g.Gate == nil) {
		return nil
	}
	a := &Agents{name: req.Args.Get("agent"), home: req.Home, kind: req.Kind, where: workspace.Set{Dir: cmp.Or(w.StartIn, req.Dir)}, firm: firm}
	for _, added := range g.Args.All("add-dir") {
		if w.StartIn != "" {
			added = workspace.Set{Dir: req.Dir}.Absolute(added)
		}
		a.where.Added = append(a.where.Added, added)
	}
	if settings.Approve.In(s) != "" {
		a.approve = settings.Approve.Named(s)
	}
	return a
}

// Judge refuses a turn whose agent could undo a restriction, and returns g as it holds for
// that turn. It judges the agent of --agent, and the one that the conversation id keeps.
// a may be nil.
func (a *Agents) Judge(g Grant, id string, notes *note.List) (_ Grant, err error) {
	if a == nil {
		return g, nil
	}
	if a.name != "" {
		g, err = a.judgeFiles(g, a.name, fmt.Sprintf("the agent %q", a.name), "remove --agent", notes)
	}
	if err != nil || id == "" {
		return g, err
	}
	const fix = "start a new conversation"
	name, err := catalog.Agent(a.home.Data, id)
	switch {
	case err != nil:
		return a.object(g, a.firm, fmt.Errorf("the agent of conversation %s cannot be told: %w", id, err), fix)
	case name == "":
		return g, nil
	}
	return a.judgeFiles(g, name, fmt.Sprintf("conversation %s keeps the agent %q, which", id, name), fix, notes)
}

// judgeFiles judges every file that name could mean. subject opens the objection.
func (a *Agents) judgeFiles(g Grant, name, subject, fix string, notes *note.List) (_ Grant, err error) {
	files := a.home.FindAgents(name, a.where.Folders())
	if len(files) == 0 {
		return a.object(g, a.firm, errors.New(subject+" has no file where agy looks, so it cannot be judged"), fix)
	}
	for _, f := range files {
		switch {
		case f.Err != nil:
			g, err = a.object(g, a.firm, fmt.Errorf("%s cannot be judged by %q: %w", subject, f.Path, f.Err), fix)
		case f.Approves != "":
			g, err = a.object(g, a.firm, fmt.Errorf("%s can approve its own tools, by %s in %q", subject, f.Approves, f.Path), fix)
		case f.LeavesHooksOut && g.Gate != nil:
			g, err = a.object(g, a.approve, fmt.Errorf("%s leaves hooks out, by inheritCustomizations in %q", subject, f.Path), fix)
		default:
			notes.Change(fmt.Sprintf("accept the agent in %q", f.Path), "it cannot undo a restriction")
		}
		if err != nil {
			break
		}
	}
	return g, err
}

// object refuses the run. With no restriction to name, only the hook for single tools is at
// stake, whose place the watch can take.
func (a *Agents) object(g Grant, restriction string, why error, fix string) (Grant, error) {
	if restriction == "" {
		return g.withoutHook(a.kind, fmt.Errorf("%s; %s", text.Line(why.Error()), fix))
	}
	return g, refuse(restriction, "%s; %s", text.Line(why.Error()), fix)
}
