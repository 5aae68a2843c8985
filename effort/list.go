package effort

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"unicode"
	"unicode/utf8"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
)

// A Model is one row of `agy models`. The oldest agys print no ID, and some
// later ones no Label.
type Model struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

const (
	maxListBytes = 1 << 20
	maxModels    = 2000
)

// ParseModels reads the standard output of `agy models` in any of its forms:
// labels, ids, both in two columns, or the result of --output-format json or
// stream-json. Progress lines and colours are skipped. Output without a model,
// over 1 MiB or with more than 2,000 models is an error.
func ParseModels(output string) ([]Model, error) {
	if len(output) > maxListBytes {
		return nil, fmt.Errorf("the model list is larger than the limit of %d bytes", maxListBytes)
	}
	output = withoutEscapes(text.From([]byte(output)))
	var models []Model
	if result := rawjson.AfterNotices(output); result != "" {
		models = parseJSON(result)
	} else {
		for line := range strings.FieldsFuncSeq(output, func(r rune) bool { return r == '\n' || r == '\r' }) {
			models = append(models, parseRow(strings.TrimSpace(line)))
		}
	}
	models = slices.DeleteFunc(models, func(m Model) bool { return !m.valid() })
	switch {
	case len(models) == 0:
		return nil, errors.New("agy listed no models")
	case len(models) > maxModels:
		return nil, fmt.Errorf("the model list has more than the limit of %d models", maxModels)
	}
	return models, nil
}

func parseJSON(output string) []Model {
	type command struct{ Data struct{ Models []Model } }
	for values := json.NewDecoder(strings.NewReader(output)); ; {
		var v struct {
			Command       command
			CommandResult command `json:"command_result"`
			Result        struct{ Command command }
		}
		if values.Decode(&v) != nil {
			return nil
		}
		for _, c := range []command{v.Command, v.CommandResult, v.Result.Command} {
			if len(c.Data.Models) > 0 {
				return c.Data.Models
			}
		}
	}
}

// parseRow returns the zero Model for a line that is no row.
func parseRow(line string) Model {
	id, label, columns := strings.Cut(line, "\t")
	if !columns {
		id, label, _ = strings.Cut(line, "  ")
	}
	id = strings.TrimSpace(id)
	if looksLikeID(id) {
		label, _, _ = strings.Cut(strings.TrimSpace(label), "\t")
		return Model{id, label}
	}
	// Unlike a message, a label has a number or brackets, and no punctuation.
	if isLabel(line) && 'A' <= line[0] && line[0] <= 'Z' && strings.ContainsAny(line, "0123456789(") &&
		!strings.ContainsAny(line, ":…") && !strings.HasSuffix(line, ".") {
		return Model{Label: line}
	}
	return Model{}
}

// idOfRow returns the id in a whole row of `agy models`, and any other name as it is.
func idOfRow(name string) string {
	id := parseRow(strings.TrimSpace(name)).ID
	// Two blanks may also be a slip within a label.
	if id == "" || (!strings.Contains(name, "\t") && !spelledAsID(id)) {
		return name
	}
	return id
}

func looksLikeID(s string) bool {
	alphanumeric := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	first, _ := utf8.DecodeRuneInString(s)
	last, _ := utf8.DecodeLastRuneInString(s)
	heading := s == "ID" || s == "NAME" || s == "MODEL"
	return alphanumeric(first) && alphanumeric(last) && !heading &&
		!strings.ContainsFunc(s, func(r rune) bool { return !alphanumeric(r) && !strings.ContainsRune("-._/:@+", r) })
}

func (m Model) valid() bool {
	if len(m.ID) > maxName || len(m.Label) > maxName || !utf8.ValidString(m.Label) || strings.ContainsFunc(m.Label, unicode.IsControl) {
		return false
	}
	return looksLikeID(m.ID) || (m.ID == "" && isLabel(m.Label))
}

// withoutEscapes removes the colour and cursor sequences of a spinner.
func withoutEscapes(s string) string {
	return regexp.MustCompile(`\x1b\[([^@-~]*[@-~])?`).ReplaceAllString(s, "")
}

// Builtin returns the models that this release knows without asking agy. No
// account has them all.
func Builtin() []Model {
	var models []Model
	add := func(id, label string, levels ...string) {
		for _, l := range levels {
			models = append(models, Model{id + "-" + strings.ToLower(l), label + " (" + l + ")"})
		}
	}
	add("gemini-4-argon", "Gemini 4 Argon", "Low", "Medium", "High")
	add("gemini-4-carbon", "Gemini 4 Carbon", "Low", "Medium", "High")
	add("gemini-4-hydrogen", "Gemini 4 Hydrogen", "Low", "Medium", "High", "XHigh")
	add("gemini-4-neon", "Gemini 4 Neon", "Low", "Medium", "High", "XHigh")
	for _, v := range []string{"3.8", "3.7", "3.6", "3.5"} {
		add("gemini-"+v+"-flash", "Gemini "+v+" Flash", "Low", "Medium", "High")
	}
	add("gemini-3.1-pro", "Gemini 3.1 Pro", "Low", "High")
	add("claude-opus-5-5", "Claude Opus 5.5", "Low", "Medium", "High")
	add("claude-sonnet-5-5", "Claude Sonnet 5.5", "Low", "Medium", "High")
	add("gpt-oss-120b", "GPT-OSS 120B", "Medium")
	return append(models,
		Model{ID: "gemini-pro-orchestrator"},
		Model{ID: "gemini-pro-orchestrator-argon"},
		Model{ID: "gemini-pro-orchestrator-neon"},
		Model{"gemini-pro-orchestrator-g1-pro", "Orchestrator (Argon)"},
		Model{"claude-opus-4-6-thinking", "Claude Opus 4.6 (Thinking)"},
		Model{"claude-sonnet-4-6", "Claude Sonnet 4.6 (Thinking)"},
	)
}
