package quota

import (
	"slices"
	"strings"

	"agy-wrap/internal/agy/config"
)

// The pools that every account has, as /usage names them.
const (
	geminiPool = "Gemini"
	otherPool  = "Claude and GPT"
)

// PoolOf names the models that share a quota with model, which is an id, a label or
// "" for agy's default. known returns the last report, and is called only if it matters.
func PoolOf(model string, signIn config.SignIn, known func() Report) string {
	words := strings.FieldsFunc(strings.ToLower(model), func(r rune) bool { return strings.ContainsRune(" -()", r) })
	switch {
	case len(words) == 0:
		return geminiPool
	case signIn != config.Account:
		// Elsewhere the limits are each model's own, at whatever level.
		levels := []string{"minimal", "low", "medium", "high", "xhigh", "max", "thinking"}
		return strings.Join(slices.DeleteFunc(words, func(w string) bool { return slices.Contains(levels, w) }), "-")
	case words[0] == "claude" || words[0] == "gpt":
		return otherPool
	case !slices.Contains(words, "argon"):
		return geminiPool
	}
	// Some plans give Argon a pool of its own. To assume so wrongly costs one start,
	// and the other way round a job that could have been done.
	groups := known().Groups
	if len(groups) > 0 && !slices.ContainsFunc(groups, func(g Group) bool { return g.Holds("Argon") }) {
		return geminiPool
	}
	return "Argon"
}

// Holds reports whether the group is the one for a pool that [PoolOf] names.
func (g Group) Holds(pool string) bool {
	name := strings.ToLower(g.Name)
	if pool == geminiPool && strings.Contains(name, "argon") {
		return false
	}
	return strings.Contains(name, strings.ToLower(pool))
}
