package plan

import (
	"slices"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/turn"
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

// Opened returns spec for the turns of a stream that was opened by this plan. The
// effects of the process are applied by then, and its models chosen.
func (spec Spec) Opened(opening Plan) Spec {
	spec.args = spec.args.Clone()
	_ = chooseModel(spec, nil, spec.args, new(note.List)) // The opening has shown that it works.
	spec.opening = opening.Watch
	return spec.applied()
}

// applied returns spec as it stands once its effects have been applied.
func (spec Spec) applied() Spec {
	spec.Effects = nil
	spec.fork.from = "" // The copy is made.
	return spec
}

// knownSize returns the size of a conversation if the turn before has measured it, or 0.
// To open the database again would be most of the cost of planning a turn.
func (spec Spec) knownSize(id string) int64 {
	if spec.before == nil || spec.before.Conversation != id {
		return 0
	}
	return spec.before.Size
}

// Continuing returns spec for the next turn of a stream whose first conversation was
// id. before is the outcome of the last turn, or nil.
func (spec Spec) Continuing(id string, before *turn.Outcome) Spec {
	spec.before = before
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
