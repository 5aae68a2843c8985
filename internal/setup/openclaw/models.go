package openclaw

import (
	"cmp"
	"slices"
	"strings"

	"agy-wrap/internal/agy/probe"
)

// A Model is a family of agy's, as OpenClaw lists it.
type Model struct {
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Reasoning bool     `json:"reasoning"`
	Input     []string `json:"input"`
	Window    int64    `json:"contextWindow"`
	// MaxTokens is required, but bounds nothing.
	MaxTokens int `json:"maxTokens"`
}

// A ModelList must look like that of an HTTP service, or a gateway that has just
// started does not know which models take images.
type ModelList struct {
	BaseURL string  `json:"baseUrl"`
	API     string  `json:"api"`
	Models  []Model `json:"models"`
}

// ListModels returns the families as OpenClaw's models. contextLimit is that setting.
func ListModels(families []probe.Family, contextLimit int64) ModelList {
	// No request can be sent to this URL, should any part of OpenClaw try.
	list := ModelList{BaseURL: "agy:cli", API: "openai-completions"}
	for _, f := range families {
		m := Model{
			ID: f.ID, Name: cmp.Or(f.Label, f.ID), Reasoning: len(f.Levels) > 0, Input: []string{"text"},
			Window: cmp.Or(contextLimit, usualLimit(f.ID)), MaxTokens: 32_000,
		}
		if f.Images != nil && *f.Images {
			m.Input = append(m.Input, "image")
		}
		list.Models = append(list.Models, m)
	}
	return list
}

// usualLimit returns the tokens at which agy compacts a model's context.
func usualLimit(model string) int64 {
	maker, _, _ := strings.Cut(model, "-")
	switch maker {
	case "gemini":
		return 256_000
	case "claude":
		return 160_000
	case "gpt":
		return 80_000
	}
	return 200_000 // What OpenClaw assumes of a model that it does not know.
}

// Suggested returns the id of the model to offer for chats.
func (l ModelList) Suggested() string { return l.firstEndingIn("-pro") }

// firstEndingIn returns the id of the first such model, or else of the first of all.
func (l ModelList) firstEndingIn(suffix string) string {
	if len(l.Models) == 0 {
		return ""
	}
	at := slices.IndexFunc(l.Models, func(m Model) bool { return strings.HasSuffix(m.ID, suffix) })
	return l.Models[max(at, 0)].ID
}

// familyOf returns the id of the family that a stored model belongs to, or else the
// suggested one.
func (l ModelList) familyOf(model string) (id string) {
	for _, m := range l.Models {
		if strings.HasPrefix(model+"-", m.ID+"-") && len(m.ID) > len(id) {
			id = m.ID
		}
	}
	return cmp.Or(id, l.Suggested())
}
