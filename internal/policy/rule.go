package policy

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"agy-wrap/internal/text"
)

func actions() []string {
	return []string{"read_file", "write_file", "command", "read_url", "execute_url", "download_url", "mcp", "unsandboxed"}
}

const regexPrefix = "regex:"

// CheckRule refuses what is not action(target). agy takes such a rule without
// a word, and then neither grants nor denies anything.
func CheckRule(rule string) error {
	action, rest, opens := strings.Cut(rule, "(")
	target, closes := strings.CutSuffix(rest, ")")
	switch {
	case !opens || !closes:
		return fmt.Errorf("%.200q is no rule; write action(target), as in command(git diff)", text.HideInRule(rule))
	case !slices.Contains(actions(), action):
		if near := text.Nearest(action, actions()); text.Typo(action, near) {
			return fmt.Errorf("%.200q has an unknown action; did you mean %s?", text.HideInRule(rule), near)
		}
		return fmt.Errorf("%.200q has an unknown action; use one of %s", text.HideInRule(rule), strings.Join(actions(), ", "))
	case strings.TrimSpace(target) == "":
		return fmt.Errorf("%.200q has no target; write %s(*) for all", text.HideInRule(rule), action)
	case !utf8.ValidString(target) || strings.ContainsFunc(target, unicode.IsControl):
		return fmt.Errorf("%.200q has a control character or is not UTF-8; write it as one line of text", text.HideInRule(rule))
	case joinsRules(target):
		return fmt.Errorf("%.200q is more than one rule; give each on its own", text.HideInRule(rule))
	}
	return nil
}

// checkTarget refuses a well-formed rule whose target agy does not read as it was meant.
func checkTarget(rule string) error {
	action, target := splitRule(rule)
	pattern, isRegex := strings.CutPrefix(target, regexPrefix)
	var trouble string
	switch {
	case isRegex && pattern == "":
		trouble = "has an empty pattern; write " + action + "(*) for all"
	case isRegex:
		_, err := regexp.Compile(pattern)
		if bad, ok := errors.AsType[*syntax.Error](err); ok {
			trouble = "is ignored by agy: error parsing regexp: " + bad.Code.String() // The error itself quotes the pattern.
		}
	case target == "*" || action == "mcp":
	case action == "command" || action == "unsandboxed":
		if strings.Contains(target, "*") {
			trouble = "has a * that agy takes literally; give the first words alone, as in command(git push), or use regex:"
		}
	case strings.HasSuffix(action, "_url"):
		if strings.Contains(target, "*") || strings.Contains(target, "://") {
			trouble = "names no host; write " + action + "(example.com), which covers its subdomains"
		}
	case strings.Contains(target, "*"):
		trouble = "has a * that agy takes literally; name a folder, which covers all below it, or use regex:"
	case target == "~" || strings.HasPrefix(target, "~/") || strings.HasPrefix(target, `~\`):
		trouble = "has a ~ that agy takes literally; write the whole path"
	}
	if trouble != "" {
		return fmt.Errorf("%.200q %s", text.HideInRule(rule), trouble)
	}
	return nil
}

func splitRule(rule string) (action, target string) {
	action, rest, _ := strings.Cut(rule, "(")
	return action, strings.TrimSuffix(rest, ")")
}

// HostRule returns the rule for reading the pages of one host. A plain name would cover
// its subdomains too. The pattern fits both a host and an address.
func HostRule(host string) string {
	return "read_url(" + regexPrefix + `(?i)^(https?://)?\[?` + regexp.QuoteMeta(host) + `\]?(:[0-9]+)?([/?#].*)?$)`
}

// joinsRules spots "command(a),command(b)", which agy would read as one rule.
func joinsRules(target string) bool {
	for _, after := range strings.Split(target, ")")[1:] {
		action, _, opens := strings.Cut(strings.TrimLeft(after, ",; "), "(")
		if opens && slices.Contains(actions(), action) {
			return true
		}
	}
	return false
}

// MCPRule returns the rule for one tool of a server, or for all with "*".
func MCPRule(server, tool string) string { return "mcp(" + server + "/" + tool + ")" }
