package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
)

type model struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

var levels = []string{"low", "medium", "high", "xhigh", "max"}

func validEfforts(v version) []string {
	switch {
	case v.from("1.2.16"):
		return levels
	case v.from("1.2.11"):
		return []string{"low", "medium", "high", "max"}
	}
	return levels[:3]
}

// split gives the id without its effort suffix, and that suffix if it has one.
func (m model) split() (base, effort string) {
	for _, level := range levels {
		if base, ok := strings.CutSuffix(m.ID, "-"+level); ok {
			return base, level
		}
	}
	return m.ID, ""
}

func (m model) contextLimit() int {
	for prefix, limit := range map[string]int{
		"gemini-3.1-pro": 128_000, "gpt-oss": 80_000, "claude-sonnet-4": 160_000, "claude-opus-4": 160_000,
	} {
		if strings.HasPrefix(m.ID, prefix) {
			return limit
		}
	}
	return 256_000
}

func defaultModels() []model {
	var models []model
	for _, family := range []struct{ base, label, efforts string }{
		{"gemini-4-argon", "Gemini 4 Argon", "Medium High Low"},
		{"gemini-4-carbon", "Gemini 4 Carbon", "Low Medium High"},
		{"gemini-4-hydrogen", "Gemini 4 Hydrogen", "High XHigh Medium Low"},
		{"gemini-4-neon", "Gemini 4 Neon", "Low Medium High XHigh"},
		{"gemini-3.8-flash", "Gemini 3.8 Flash", "High Medium Low"},
		{"gemini-3.7-flash", "Gemini 3.7 Flash", "High Medium Low"},
		{"gemini-3.6-flash", "Gemini 3.6 Flash", "High Medium Low"},
		{"gemini-3.5-flash", "Gemini 3.5 Flash", "High Medium Low"},
		{"gemini-3.1-pro", "Gemini 3.1 Pro", "High Low"},
		{"claude-opus-5-5", "Claude Opus 5.5", "Low Medium High"},
		{"claude-sonnet-5-5", "Claude Sonnet 5.5", "Low Medium High"},
		{"gpt-oss-120b", "GPT-OSS 120B", "Medium"},
	} {
		for effort := range strings.FieldsSeq(family.efforts) {
			models = append(models, model{family.base + "-" + strings.ToLower(effort), family.label + " (" + effort + ")"})
		}
	}
	return append(models,
		model{"gemini-pro-orchestrator", "Orchestrator"},
		model{"gemini-pro-orchestrator-neon", "Orchestrator (Neon)"},
		model{"gemini-pro-orchestrator-argon", "Orchestrator Argon"},
		model{"gemini-pro-orchestrator-g1-pro", "Orchestrator (Argon)"},
		model{"claude-sonnet-4-6", "Claude Sonnet 4.6 (Thinking)"},
		model{"claude-opus-4-6-thinking", "Claude Opus 4.6 (Thinking)"},
	)
}

func (s *sim) models() ([]model, error) {
	path := s.knobs.get("MODELS")
	switch {
	case path == "" && s.signIn() == byKey:
		return slices.DeleteFunc(defaultModels(), func(m model) bool { return !offeredOnKey(m) }), nil
	case path == "":
		return defaultModels(), nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("AGYSIM_MODELS: %w", err)
	}
	var models []model
	for line := range strings.Lines(string(data)) {
		if id, label, _ := strings.Cut(strings.TrimSpace(line), "\t"); id != "" {
			models = append(models, model{id, cmp.Or(label, id)})
		}
	}
	if len(models) == 0 {
		return nil, fmt.Errorf("AGYSIM_MODELS: %s lists no model", path)
	}
	return models, nil
}

func (s *sim) listModels(ctx context.Context) error {
	if !s.version.from("1.1.23") {
		if _, err := readStdin(ctx); err != nil {
			return err
		}
	}
	if err := s.requireKey(); err != nil {
		return err
	}
	if s.version.from("1.1.12") {
		stderrf("Fetching available models...")
	}
	mode := s.knobs.get("MODELS_MODE")
	signedOut := s.signIn() == byAccount && isSignedOut(s.knobs.get("START")) && s.knobs.get("START_FAILURES") == ""
	switch {
	case mode == "hang":
		<-ctx.Done()
		return exitf(1, "")
	case mode == "fail" || signedOut:
		return exitf(1, "Error: Please sign in to view available models. Launch the CLI without arguments to sign in.")
	}
	models, err := s.models()
	if err != nil {
		return err
	}
	var rows []string
	for _, m := range models {
		switch {
		case s.version.from("1.1.11"):
			rows = append(rows, m.ID+"\t"+m.Label)
		case s.version.from("1.1.5"):
			rows = append(rows, m.ID)
		default:
			rows = append(rows, m.Label)
		}
	}
	s.out.command(result{Response: lines(rows)}, "models", map[string][]model{"models": models})
	return nil
}

// selectModel applies --model and --effort, and refuses the pairs that agy refuses.
func (s *sim) selectModel() (model, error) {
	models, err := s.models()
	if err != nil {
		return model{}, err
	}
	saved := models[0]
	for _, name := range []string{"gemini-3.8-flash-high", s.settings.Model} {
		if i := slices.IndexFunc(models, func(m model) bool { return m.ID == name || m.Label == name }); i >= 0 {
			saved = models[i]
		}
	}
	given, effort := s.flags.get("model"), s.flags.get("effort")
	name := given
	if name == "" {
		if effort == "" {
			return saved, nil
		}
		name, _ = saved.split()
	}
	chosen, problem := choose(models, name, effort, s.version)
	switch {
	case problem == "":
		return chosen, nil
	case !s.version.from("1.1.2"):
		return saved, nil
	}
	return model{}, s.refuseStart(fmt.Sprintf("invalid model selection (--model %q --effort %q): %s", given, effort, problem))
}

func choose(models []model, name, effort string, v version) (chosen model, problem string) {
	if valid := validEfforts(v); effort != "" && !slices.Contains(valid, effort) {
		return model{}, fmt.Sprintf("invalid --effort %q (valid: %s)", effort, strings.Join(valid, ", "))
	}
	family := map[string]model{}
	var labels []string
	for _, m := range models {
		base, level := m.split()
		switch {
		case m.ID != name && m.Label != name:
		case effort == "" || (m.ID == name && effort == level):
			return m, ""
		case m.ID == name && level != "":
			return model{}, fmt.Sprintf("--model %s conflicts with --effort=%s", name, effort)
		default:
			return model{}, fmt.Sprintf("--effort is not supported for model %q", name)
		}
		if base == name {
			family[level] = m
		}
		labels = append(labels, m.Label)
	}
	available := slices.DeleteFunc(slices.Clone(levels), func(level string) bool { return family[level] == model{} })
	list := strings.Join(available, ", ")
	switch {
	case len(available) == 0:
		return model{}, fmt.Sprintf("model %s is not recognized as a known model or custom model in settings\nAvailable models:\n  %s",
			name, strings.Join(labels, "\n  "))
	case effort == "" && v.from("1.3.4"):
		return cmp.Or(family["medium"], family[available[0]]), ""
	case effort == "":
		return model{}, fmt.Sprintf("--model %s requires --effort (available: %s)", name, list)
	case !slices.Contains(available, effort):
		return model{}, fmt.Sprintf("%s has no %q effort (available: %s)", name, effort, list)
	}
	return family[effort], ""
}
