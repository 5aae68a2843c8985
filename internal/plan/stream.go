package plan

import (
	"slices"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
)

// feedsTurns reports whether the wrapper reads a call's stream input, and treats
// each turn of it as a one-shot turn. A flag that needs this asks for it.
func feedsTurns(c Call) bool {
	s := c.Settings
	if c.Kind != agy.StreamInput || s.Given("stream-turns") {
		return c.Kind == agy.StreamInput && s.StreamTurns
	}
	return slices.ContainsFunc(s.All(), func(setting settings.Setting) bool {
		needsIt := takes(fedRow, setting.Needs) && !takes(streamRow, setting.Needs) && setting.Scope != settings.FlagOnly
		return needsIt && setting.Origin.Source == settings.Flag && setting.Asks()
	})
}

// Continuing returns spec for the later turns of a stream whose first conversation
// was id. The effects of the process are applied by then.
func (spec Spec) Continuing(id string) Spec {
	spec.Effects = nil
	spec.fork.from = "" // The copy is made.
	// A name or an id leads on to each new conversation, but other words do not.
	given := spec.args.Get("conversation")
	named := catalog.ValidID(given) || (given == "" && spec.Settings.Session != "")
	if (!named || spec.Ephemeral()) && catalog.Exists(spec.home.Data, id) {
		spec.args, spec.stray = spec.args.Clone(), spec.Ephemeral()
		setResumeFlag(spec.args, id)
	}
	return spec
}

// forFedTurn returns spec for one turn of a stream, or for its opening if in has no message.
func (spec Spec) forFedTurn(in prompt.Input, notes *note.List) Spec {
	_, spec.fedCommand = spec.findCommand(in.Message, notes)
	spec.untouched = spec.fedCommand || in.Source == prompt.Nowhere
	return spec
}
