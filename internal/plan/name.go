package plan

import (
	"cmp"
	"fmt"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/openai"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
	"agy-wrap/session"
)

// A memory is what a session name brings to a turn, and may learn from it.
type memory struct {
	// name is "" if the turn goes to no named conversation.
	name   string
	traits session.Traits
	// givesModel and givesLevel say that the caller has chosen these for this turn.
	givesModel, givesLevel bool
}

// withMemory returns spec with the model and level that the caller leaves open: those
// that the session name was last given, or else default-model. request may be nil.
func (spec Spec) withMemory(request *openai.Request, notes *note.List) Spec {
	if !spec.takes(settings.ModelStep) {
		return spec
	}
	if request == nil {
		request = new(openai.Request)
	}
	s := spec.Settings
	m := memory{
		name:       spec.sessionName(),
		givesModel: spec.args.Get("model")+request.Model != "",
		givesLevel: spec.args.Get("effort")+request.Effort != "" || s.Origin("thinking").Source == settings.Flag,
	}
	source := m.name
	copyIsNamed := spec.fork.from == "" && m.name != "" && !spec.Ephemeral()
	if spec.fork.to != "" && !copyIsNamed {
		source = spec.fork.name
	}
	if source != "" {
		m.traits, _ = spec.store().Traits(session.Ref{Name: source}) // chooseConversation reports damage.
	}
	spec.memory, spec.args = m, spec.args.Clone()
	if m.givesModel {
		return spec // The remembered level went with another model.
	}
	const remembered = "the session name was last given it"
	switch {
	case m.traits.Model != "":
		spec.args.Set("model", m.traits.Model)
		notes.Change("use the model "+m.traits.Model, remembered)
	case s.DefaultModel != "":
		spec.args.Set("model", s.DefaultModel)
		notes.Change("use the model "+s.DefaultModel, "it is "+s.Named("default-model"))
	}
	if m.traits.Effort != "" && !m.givesLevel {
		spec.args.Set("effort", m.traits.Effort)
		notes.Change("use the level "+m.traits.Effort, remembered)
	}
	return spec
}

// sessionName returns the run's session name, unless an id takes the turn elsewhere.
func (spec Spec) sessionName() string {
	name, id := spec.Settings.Session, spec.args.Get("conversation")
	if name == "" || !spec.takes(settings.ResumeStep) {
		return ""
	}
	if id == "" || spec.fork.to != "" || spec.stray {
		return name
	}
	named, _ := spec.store().Lookup(name) // chooseConversation reports damage.
	target, _ := spec.store().Resolve(session.Ref{ID: id})
	if named != "" && named != target.ID {
		return ""
	}
	return name
}

// learn returns the traits after a turn whose first attempt gives agy args.
func (m memory) learn(args *agy.Args) session.Traits {
	traits := m.traits
	if m.givesModel {
		traits.Model, traits.Effort = args.Get("model"), ""
	}
	if m.givesLevel {
		traits.Effort = args.Get("effort")
	}
	return traits
}

// defaultWanting returns what keeps default-model from having an effect, or "".
func (m memory) defaultWanting() string {
	switch {
	case m.givesModel:
		return "a model is given"
	case m.traits.Model != "":
		return "the session name remembers a model"
	}
	return ""
}

// warnOfOtherFolder is for a name that is resumed in dir.
func (m memory) warnOfOtherFolder(dir string, notes *note.List) {
	first := cmp.Or(m.traits.Dir, dir)
	if first != dir && !safefile.Same(first, dir) {
		notes.Warnf("session %q began in %s, but this turn works in %s", m.name, first, dir)
	}
}

// A Binding makes Ref lead to the conversation that agy starts. Whoever carries it
// out must hold the run's [Claims], and have planned under them.
type Binding struct {
	Store session.Store
	Ref   session.Ref
	// Current is where Ref leads now, and Previous what the new conversation replaces.
	Current, Previous string

	traits session.Traits
}

// Bind carries the binding out for the conversation id.
func (b *Binding) Bind(id string) error {
	b.Current = id
	err := b.Store.Bind(b.Ref, session.Target{ID: id, Previous: b.Previous})
	if err == nil {
		err = b.Store.SetTraits(b.Ref, b.traits)
	}
	if err == nil && b.Ref.Name != "" && catalog.ValidID(b.Previous) {
		err = b.Store.SetTraits(session.Ref{ID: b.Previous}, session.Traits{Root: b.traits.Root})
	}
	if err != nil {
		return fmt.Errorf("the next run will not find conversation %s: %w", id, err)
	}
	return nil
}
