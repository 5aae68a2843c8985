package plan

import (
	"slices"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/settings"
)

// A row is a kind of run, with what the wrapper does to it.
type row struct {
	name  string
	steps []settings.Step
	// why says why the row lacks a step.
	why string
}

// The rows of the table.
const (
	probeRow = iota
	offRow
	oneShotRow
	cappedRow
	answeredRow
	commandRow
	streamRow
	fedRow
	acpRow
	interactiveRow
	rowCount
)

// table is the one place that says which steps apply to which kind of run.
func table() [rowCount]row {
	const (
		wrap, model, resume, read = settings.WrapStep, settings.ModelStep, settings.ResumeStep, settings.ReadStep
		rewrite, measure, spill   = settings.RewriteStep, settings.MeasureStep, settings.SpillStep
		servers, timeout          = settings.ServersStep, settings.TimeoutStep
		supervise, retry          = settings.SuperviseStep, settings.RetryStep
		fallBack, budget, stream  = settings.RecoverStep, settings.BudgetStep, settings.StreamStep
		permit, toolCap           = settings.PermitStep, settings.CapStep
		env, guard                = settings.EnvironmentStep, settings.GuardStep
		compact                   = settings.CompactStep
	)
	type steps = []settings.Step
	return [...]row{
		probeRow: {"a probe or subcommand", nil, "its arguments go to agy as they are"},
		// The guard is a plugin of agy's, which reads the config by itself.
		offRow: {"a run while the wrapper is off", steps{wrap, guard}, "its arguments go to agy as they are"},
		oneShotRow: {"a one-shot run",
			steps{wrap, model, resume, read, rewrite, measure, spill, servers, timeout, supervise, retry, fallBack, budget, permit, toolCap, env, guard, compact}, "it has only one turn"},
		cappedRow: {"a run under a tool cap",
			steps{wrap, model, read, rewrite, measure, servers, timeout, supervise, retry, fallBack, budget, permit, toolCap, env, guard},
			"the cap starts a fresh agent with none of agy's tools"},
		answeredRow: {"a command that agy answers itself",
			steps{wrap, model, resume, read, measure, supervise, retry, toolCap, env}, "no model runs"},
		commandRow: {"a skill or other slash command",
			steps{wrap, model, resume, read, measure, servers, timeout, supervise, retry, fallBack, budget, permit, toolCap, env, guard, compact},
			"agy knows one only as the first word of an untouched prompt"},
		streamRow: {"stream input",
			steps{wrap, model, resume, servers, supervise, stream, permit, env, guard}, "without stream-turns the wrapper does not read its turns"},
		fedRow: {"stream input under stream-turns",
			steps{wrap, model, resume, rewrite, measure, spill, servers, supervise, stream, retry, fallBack, budget, permit, env, guard, compact},
			"its turns come as events, and go to one agy"},
		acpRow: {"acp", steps{wrap, servers, env, guard}, "the client runs the turns, and decides what they may do"},
		interactiveRow: {"an interactive run",
			steps{wrap, model, resume, measure, spill, servers, permit, env, guard}, "the wrapper does not see its turns"},
	}
}

// rowOf returns the row of a call, as far as it is known before the prompt is read.
func (c Call) rowOf() int {
	if c.off {
		return offRow
	}
	if c.Fed {
		return fedRow
	}
	return [...]int{
		agy.PassThrough: probeRow, agy.OneShot: oneShotRow, agy.Slash: commandRow,
		agy.StreamInput: streamRow, agy.ACP: acpRow, agy.Interactive: interactiveRow,
	}[c.Kind]
}

// takes reports whether the run takes a step.
func (spec Spec) takes(step settings.Step) bool { return takes(spec.row, step) }

func takes(row int, step settings.Step) bool {
	return step == settings.AnyStep || slices.Contains(table()[row].steps, step)
}

func applies(row int, setting settings.Setting) bool {
	return setting.Asks() && whyNot(row, setting) == ""
}

// valueOn returns a setting's value if it asks for something on this kind of run, else the zero value.
func valueOn[T any](row int, s *settings.Settings, key settings.Key[T]) (value T) {
	if applies(row, *key.Of(s)) {
		return key.In(s)
	}
	return value
}

// whyNot returns why a setting does not apply to a row, or "" if it does.
func whyNot(row int, setting settings.Setting) string {
	byFlag := setting.Origin.Source == settings.Flag
	switch {
	case row == streamRow && setting.Needs == settings.SuperviseStep && !byFlag && setting.Name != "ephemeral":
		return "its host has its own watch, so only the flag counts"
	case row == fedRow && setting.Name == settings.Timeout.Name && !byFlag:
		return "its host decides how long it lasts, so only the flag counts"
	case row == offRow && setting.Needs == settings.GuardStep && byFlag:
		return table()[row].why
	case takes(row, setting.Needs):
		return ""
	}
	return table()[row].why
}

// KindsWithout names the kinds of run to which a setting does not apply, leaving
// aside the runs while the wrapper is off.
func KindsWithout(setting settings.Setting) (names []string) {
	for i, row := range table() {
		if i != offRow && whyNot(i, setting) != "" {
			names = append(names, row.name)
		}
	}
	return names
}
