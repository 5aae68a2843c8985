package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/effort"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/note"
	"agy-wrap/internal/openai"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/thread"
	"agy-wrap/session"
)

// A model is the values of --model and --effort, either of which may be "".
type model struct{ flag, effort string }

// A modelWish is what is asked of a turn's model.
type modelWish struct {
	model
	// request is the chat request, which fills in what model lacks.
	request openai.ChatRequest
	// givesModel and givesLevel say that the caller has chosen these for this turn.
	givesModel, givesLevel bool
}

// callersWish returns what the command line and a chat request, which may be nil, ask for.
func callersWish(spec Spec, request *openai.ChatRequest) modelWish {
	w := modelWish{model: model{spec.Grant.Args.Get("model"), spec.Grant.Args.Get("effort")}}
	if request != nil {
		w.request = *request
	}
	w.givesModel = w.flag+w.request.Model != ""
	w.givesLevel = w.effort+w.request.Effort != "" || settings.Thinking.Origin(spec.Settings).Source == settings.Flag
	return w
}

// remembering returns w with the model and level that the caller leaves open: those that
// the session name was last given, for ask the conversation's own, or else default-model.
func (w modelWish) remembering(spec Spec, t thread.Thread, notes *note.List) modelWish {
	if w.givesModel {
		return w // The remembered level went with another model.
	}
	const remembered = "the session name was last given it"
	s := spec.Settings
	traits, why := t.Traits(), remembered
	w.flag = traits.Model
	if w.flag == "" && spec.Question != nil {
		w.flag, why = lastModel(t, spec.prober, w.givesLevel), "it gave the conversation's last reply"
	}
	if w.flag == "" {
		w.flag, why = settings.DefaultModel.In(s), "it is "+settings.DefaultModel.Named(s)
	}
	if w.flag != "" {
		notes.Change("use the model "+w.flag, why)
	}
	if traits.Effort != "" && !w.givesLevel {
		w.effort = traits.Effort
		notes.Change("use the level "+w.effort, remembered)
	}
	return w
}

// lastModel returns the model of the conversation's last reply if agy still has it, or "".
// For a new level it returns the model's family.
func lastModel(t thread.Thread, prober probe.Prober, newLevel bool) string {
	id := t.LastModel()
	if id == "" {
		return ""
	}
	if resolved, err := effort.Resolve(effort.Request{Model: id}, prober.Agy()); err != nil || resolved.Warning != "" {
		return ""
	}
	if newLevel {
		return strings.TrimSuffix(id, "-"+levelIn(id))
	}
	return id
}

// learn returns a session name's traits after a turn for which w came to m.
func (w modelWish) learn(traits session.Traits, m model) session.Traits {
	if w.givesModel {
		traits.Model, traits.Effort = m.flag, ""
	}
	if w.givesLevel {
		traits.Effort = m.effort
	}
	return traits
}

// resolve returns the nearest model and level that agy accepts.
func (w modelWish) resolve(spec Spec, notes *note.List) (model, error) {
	s := spec.Settings
	want := effort.Request{Model: w.flag, Effort: w.effort, Thinking: settings.Thinking.In(s), TieUp: settings.EffortTie.In(s) == "up", Aliases: s.Aliases}
	if w.request.Model != "" && want.Model == "" {
		want.Model = w.request.Model
		notes.Change("take the model from the request", "no --model is given")
	}
	if w.request.Effort != "" && want.Effort == "" && settings.Thinking.Origin(s).Source != settings.Flag {
		want.Thinking = w.request.Effort
		if w.request.Effort == "none" {
			want.Thinking = "off"
		}
		notes.Change("take the thinking level from the request", "no --thinking or --effort is given")
	}
	if want.Model+want.Effort+want.Thinking == "" {
		return w.model, nil
	}
	facts := spec.prober.Agy()
	facts.SavedModel = spec.savedModel
	got, err := effort.Resolve(want, facts)
	if err != nil {
		return model{}, err
	}
	for _, c := range got.Changes {
		notes.Change(c.What, c.Why)
	}
	// If agy refuses the model, ask's error has the suggestion.
	leftToError := got.Unlisted && spec.Question != nil && settings.DryRun.In(s) == "off"
	if got.Warning != "" && !leftToError {
		notes.Warnf("%s", got.Warning)
	}
	return model{got.Model, got.Effort}, nil
}

// fallback returns the model name at the level that was asked for, or else at the level
// nearest to first's.
func (w modelWish) fallback(spec Spec, name string, first model, notes *note.List) (model, error) {
	w.flag = name
	if w.effort == "" && settings.Thinking.In(spec.Settings) == "" {
		w.effort = cmp.Or(first.effort, levelIn(first.flag))
	}
	var own note.List
	m, err := w.resolve(spec, &own)
	notes.Warnings = append(notes.Warnings, own.Warnings...)
	return m, err
}

// levelIn returns the level that a model's id or label ends in, or "".
func levelIn(name string) string {
	name = strings.ToLower(strings.TrimSuffix(name, ")"))
	last := name[strings.LastIndexAny(name, "-(")+1:]
	if !slices.Contains(effort.HostLevels(), last) {
		return ""
	}
	return last
}

// savedModel returns the model that agy uses without --model, or "".
func (c Call) savedModel() string {
	effective, _ := c.config.Effective() // agy will say what is wrong.
	return effective.Model
}

func checkTakesImages(c Call, m model) error {
	name := cmp.Or(m.flag, c.savedModel())
	if takes, known := effort.TakesImages(name); known && !takes {
		return fmt.Errorf("the model %q reads only text; choose one that takes images (see agy-wrap families)", name)
	}
	return nil
}

// withoutUnusableImages leaves out the images that would fail the turn. OpenClaw attaches
// any image file that a message names.
func withoutUnusableImages(spec Spec, in prompt.Input, m model, notes *note.List) prompt.Input {
	if in.ImageCount == 0 {
		return in
	}
	why := checkTakesImages(spec.Call, m)
	if spec.Grant.Capped() {
		why = errors.New("a tool cap leaves agy no tool to open one")
	}
	if why != nil {
		notes.Warnf("the images are left out: %v", why)
		in.ImageCount, in.ImagesLeftOut = 0, true
	}
	return in
}
