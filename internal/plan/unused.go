package plan

import (
	"agy-wrap/internal/exit"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/thread"
)

// refuseLostInput returns an error for a flag that brings a part of the prompt to a
// run that cannot take it. A probe only warns, since hosts give it a turn's flags.
func refuseLostInput(c Call) error {
	row := c.rowOf()
	for _, setting := range c.Settings.All() {
		isInput := setting.Scope == settings.FlagOnly && setting.Asks()
		switch {
		case !isInput || row == probeRow || (whyNot(row, setting) == "" && (!c.Fed || setting.Name == "fork")):
		case row == offRow:
			where := settings.Off.Origin(c.Settings).Where()
			return exit.Usage.Errorf("--%s needs a rewrite, but off (%s) allows none; remove one of them", setting.Name, where)
		default:
			return exit.Usage.Errorf("--%s is for a one-shot run; give a prompt with -p, and no --input-format", setting.Name)
		}
	}
	return nil
}

// nameWithoutEffect says which settings have no effect on this kind of run. A flag
// gets a warning; what is configured shows only in a dry run and under debug.
func nameWithoutEffect(spec Spec, t thread.Thread, notes *note.List) {
	s := spec.Settings
	// A host that reads both of a probe's outputs as one must find only agy's words.
	mayWarn := spec.row != probeRow || !spec.OutputsMerged
	if mayWarn && !spec.FlagsOverride {
		for _, repeat := range s.Repeats {
			notes.Warnf("%s", repeat)
		}
	}
	for _, setting := range s.All() {
		// The wrapper only guesses that agy has such a command, so warn that the instructions are left out.
		inDoubt := spec.command.guessed && (setting.Name == "system-file" || setting.Name == "instructions")
		warns := mayWarn && (setting.Origin.Source == settings.Flag || inDoubt)
		if !setting.Asks() || (!warns && settings.DryRun.In(s) == "off" && !settings.Debug.In(s)) {
			continue
		}
		where, why := withoutEffect(spec, t, setting)
		if why == "" {
			continue
		}
		what := setting.Named(s) + " has no effect" + where
		notes.Change(what, why)
		if warns {
			notes.Warnf("%s: %s", what, why)
		}
	}
}

// withoutEffect returns why a setting has no effect, or "". If that is for the kind of run,
// where names it.
func withoutEffect(spec Spec, t thread.Thread, setting settings.Setting) (where, why string) {
	switch {
	case spec.cameBack() && setting.Needs != settings.AnyStep && setting.Origin.Source == settings.Flag:
		return "", "an outer agy-wrap has planned this run, and reached this one through a script named agy"
	case spec.cameBack(), setting.Name == "ephemeral" && t.Ephemeral():
		return "", ""
	}
	return " on " + table()[spec.row].name, whyNot(spec.row, setting)
}
