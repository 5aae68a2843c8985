package openclaw

import (
	"cmp"
	"slices"
	"strings"

	"agy-wrap/effort"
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

// A Name is one that OpenClaw does not list: an alias of a family, or a name for one of
// its levels.
type Name struct {
	Family string `json:"family"`
	// Level is the one that the name ends in, or "". A chat starts at it, and /think changes it.
	Level effort.Level `json:"level,omitempty"`
}

// otherNames returns the names that lead to the families. aliases are the user's.
func otherNames(families []probe.Family, aliases map[string]string) map[string]Name {
	names := map[string]Name{}
	for _, f := range families {
		for _, alias := range f.Aliases {
			names[alias] = Name{Family: f.ID}
		}
		for _, base := range append([]string{f.ID}, f.Aliases...) {
			for _, level := range f.Levels {
				// An alias of the user's comes first, and takes no level.
				if name := base + "-" + string(level); aliases[base] == "" && aliases[name] == "" {
					names[name] = Name{f.ID, level}
				}
			}
		}
	}
	return names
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

// Suggested returns the id of the model to offer for chats. It is a Flash, which every
// account has; Pro reportedly needs an Enterprise one.
func (l ModelList) Suggested() string { return l.firstEndingIn("-flash") }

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
