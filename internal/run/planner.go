package run

import (
	"cmp"
	"context"
	"slices"

	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/note"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/turn"
)

// A planner makes a run's plans, and asks agy what they need to know.
type planner struct {
	later  probe.Later
	prober func(warn func(message string)) probe.Prober
	// dry leaves every question open.
	dry bool
	// attempted says that the run has had its one attempt at the live check.
	attempted bool
	// warned are the warnings of the latest plan.
	warned []string
}

// settle calls try until its plan lacks nothing. A plan may turn out to need an answer from
// agy, or the live check; that is fetched, and the plan made again. Nearly every run needs
// neither. Only the last try adds to notes.
func (pl *planner) settle(ctx context.Context, notes *note.List, warn func(string), try func(*note.List) (plan.Plan, error)) (plan.Plan, error) {
	defer func() { pl.tell(notes.Warnings, warn) }()
	for {
		own := notes.Clone()
		p, err := try(own)
		if turn.IsOutOfTime(err) {
			return p, err
		}
		waiting := "for agy to answer a probe, such as for its version or models"
		switch {
		case !pl.dry && pl.later.Open():
			pl.later.Ask(ctx, pl.prober(warn))
		case !pl.dry && err == nil && p.Proof != nil && !pl.attempted:
			pl.attempted, waiting = true, "for the live check"
			if err := p.Proof.Attempt(ctx); err != nil && ctx.Err() == nil {
				warn("some tools that this sender may not use are stopped only once they start: " + err.Error())
			}
		default:
			*notes = *own
			return p, err
		}
		if ctx.Err() != nil {
			return p, cmp.Or(turn.Expired(ctx, waiting), exit.Usage.Wrap(context.Cause(ctx)))
		}
	}
}

// tell gives the warnings of a plan, but none that the plan before had.
func (pl *planner) tell(warnings []string, warn func(string)) {
	for _, warning := range warnings {
		if !slices.Contains(pl.warned, warning) {
			warn(warning)
		}
	}
	pl.warned = warnings
}
