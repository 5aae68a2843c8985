package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/live"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/view"
)

// live runs the live check, if there is an agy that runs.
func (e Exam) live(ctx context.Context, said answers) (Check, []live.Proof) {
	switch {
	case e.AgyErr == nil && e.Agy.Offline:
		return Skip.found("would try agy offline in a throwaway home, and record the result in %s", policy.ProofDir(e.Env.StateDir())), nil
	case said.versionErr != nil:
		return Skip.found("there is no agy to try"), nil
	}
	progress := func(done, total int, name string) {
		e.Note(fmt.Sprintf("live check %d of %d: %s", done+1, total, name))
	}
	proofs, err := live.Check{Self: e.Self, Env: e.Env, Agy: e.Agy, Progress: progress}.Run(ctx)
	switch {
	case err != nil:
		return Fail.explained(err.Error(), "put that right, then run: agy-wrap doctor --live"), proofs
	case slices.ContainsFunc(proofs, func(p live.Proof) bool { return !p.OK }):
		return Fail.found("this agy does not behave as the wrapper expects").fix("%s; if it fails then too, report this output", updateAgy), proofs
	}
	return OK.found("this agy passed %s", view.Counted(len(proofs), "proof")), proofs
}

func (e Exam) hooks() Check {
	if e.AgyErr != nil || e.Agy.Offline {
		return Skip.found("there is no agy to ask")
	}
	used := inUse(e.Settings, settings.OnlyTools, settings.Approve)
	const fix = "to see why, or to try again, run: agy-wrap doctor --live"
	switch standing := policy.StandingOf(e.Env.StateDir(), e.Agy); {
	case standing == policy.Passed:
		return OK.found("this agy is known to obey hooks")
	case standing == policy.Untried:
		return OK.found("the first run that needs one checks that this agy obeys it")
	case used != nil:
		return Fail.found("this agy has failed the live check, so runs are refused under %s", strings.Join(used, ", ")).fix(fix)
	}
	return Warn.found("this agy has failed the live check, so only-tools and approve cannot be used").fix(fix)
}
