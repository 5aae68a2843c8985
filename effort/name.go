package effort

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// maxName is the longest model name, in bytes, that is looked at.
const maxName = 1024

// cutLevel splits an id such as gemini-3.1-pro-high, or a label such as
// "Gemini 3.1 Pro (High)", into its family and its level, if it names one.
func cutLevel(name string) (string, Level) {
	rest, separator := name, "-"
	if open, ok := strings.CutSuffix(name, ")"); ok {
		rest, separator = open, " ("
	}
	if i := strings.LastIndex(rest, separator); i > 0 {
		if l := Level(strings.ToLower(rest[i+len(separator):])); l.rank() >= 0 {
			return rest[:i], l
		}
	}
	return name, ""
}

func isLabel(name string) bool { return strings.Contains(name, " ") }

// spelledAsID reports whether name could be an id just as it stands.
func spelledAsID(name string) bool {
	dottedClaude := strings.HasPrefix(name, "claude-") && strings.Contains(name, ".")
	return !isLabel(name) && name == strings.ToLower(name) && !dottedClaude
}

// tokens returns what all spellings of a family's name share. "Thinking" is
// left out because ids and labels disagree on it.
func tokens(name string) []string {
	parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("-._ ()", r) })
	return slices.DeleteFunc(parts, func(s string) bool { return s == "thinking" })
}

// A lineage is a family's name taken apart: claude-opus-5-5 is version 5.5 of
// the line claude-opus.
type lineage struct {
	line    string
	version []int
	// rest holds dates and sizes such as 120b, which only break ties.
	rest []int
}

func lineageOf(name string) lineage {
	var l lineage
	var words []string
	for _, t := range tokens(name) {
		digits, isSize := strings.CutSuffix(t, "b")
		n, err := strconv.Atoi(digits)
		switch {
		case err != nil:
			words = append(words, t)
		case isSize || len(digits) >= 4:
			l.rest = append(l.rest, n)
		default:
			l.version = append(l.version, n)
		}
	}
	l.line = strings.Join(words, "-")
	return l
}

func (l lineage) compare(other lineage) int {
	return cmp.Or(slices.Compare(l.version, other.version), slices.Compare(l.rest, other.rest))
}

func builtinAliases() []string {
	return []string{"flash", "pro", "argon", "carbon", "hydrogen", "neon", "sonnet", "opus", "gpt"}
}

// aliasLine returns the line of models that name stands for, or "" if it is
// no built-in alias.
func aliasLine(name string) string {
	switch alias := strings.Join(tokens(name), "-"); alias {
	case "argon", "carbon", "hydrogen", "neon":
		return "gemini-" + alias
	case "flash", "gemini-flash":
		return "gemini-flash"
	case "pro", "gemini-pro":
		return "gemini-pro"
	case "sonnet", "claude-sonnet":
		return "claude-sonnet"
	case "opus", "claude-opus":
		return "claude-opus"
	case "gpt":
		return "gpt"
	case "gpt-oss":
		return "gpt-oss"
	}
	return ""
}

// in reports whether l belongs to line. Only gpt takes in its branches:
// gemini-flash-lite and gemini-pro-orchestrator are other models altogether.
func (l lineage) in(line string) bool {
	return l.line == line || (line == "gpt" && strings.HasPrefix(l.line, "gpt-"))
}

// TakesImages reports whether the model with this id or label can look at
// images, and whether that is known. agy's list does not say, so it goes by
// the vendor.
func TakesImages(model string) (takes, known bool) {
	name := strings.Join(tokens(model), "-") + "-"
	if strings.HasPrefix(name, "gemini-") || strings.HasPrefix(name, "claude-") {
		return true, true
	}
	return false, strings.HasPrefix(name, "gpt-oss-")
}
