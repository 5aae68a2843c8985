package text

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// No pattern finds every token. So these functions show the parts of a value that say what
// it is, such as a program or a host, and hide the rest.

// Hidden takes the place of a secret.
const Hidden = "***"

// HideSecrets is for a value of any kind. It hides the values in a JSON object, that of a
// variable or header whose name suggests a credential, and what [HideInURLs] does.
func HideSecrets(s string) string {
	if IsInlineJSON(s) {
		return hideInJSON(s)
	}
	const name = `(?i:[\w-]*(?:token|secret|password|key|authorization|cookie|credential)[\w-]*)`
	variable := regexp.MustCompile(`(?s)^((?:-+\w+=)?` + name + `(?:=|: ?)).+`)
	return HideInURLs(variable.ReplaceAllString(s, "${1}"+Hidden))
}

// IsInlineJSON reports whether a flag's value is a JSON object, and not the path of one.
func IsInlineJSON(s string) bool { return strings.HasPrefix(strings.TrimSpace(s), "{") }

// HideInURLs hides all but the scheme and the host of each URL in s.
func HideInURLs(s string) string {
	return regexp.MustCompile(`://\S+`).ReplaceAllStringFunc(s, HideAddress)
}

// HideAddress hides all but the scheme and the host of a URL, which may lack its scheme.
func HideAddress(address string) string {
	shown := regexp.MustCompile(`^[\w+.-]*://`).FindString(address)
	rest := address[len(shown):]
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		if strings.ContainsAny(rest[:at], "/?#") {
			return shown + Hidden // The @ may end a password, or be part of a query.
		}
		shown, rest = shown+Hidden+"@", rest[at+1:]
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 && end < len(rest)-1 {
		rest = rest[:end+1] + Hidden
	}
	return shown + rest
}

// HideArguments hides all of a command line but its program, and the subcommand or script
// of a well-known one.
func HideArguments(command string) string {
	plain := regexp.MustCompile(`^[\w./\\~*][\w./\\~:,*-]*$`)
	known := strings.Fields("bash cargo docker gh git go kubectl make node npm pnpm python python3 sh uv yarn")
	words := strings.Fields(command)
	for i, word := range words {
		if !plain.MatchString(word) || strings.Contains(word, "://") || i > 1 || (i == 1 && word != "*" && !slices.Contains(known, words[0])) {
			return strings.Join(append(words[:i], Hidden), " ")
		}
	}
	return command
}

// HideInRule hides the parts of a permission rule's target that could be a token.
func HideInRule(rule string) string {
	action, rest, opens := strings.Cut(rule, "(")
	if !opens || strings.ContainsAny(action, " =:") {
		return HideArguments(rule)
	}
	target, closes := strings.CutSuffix(rest, ")")
	switch {
	case target == "regex:":
	case strings.HasPrefix(target, "regex:"):
		target = "regex:" + Hidden
	case strings.HasSuffix(action, "_url"):
		target = HideAddress(target)
	case strings.HasSuffix(action, "_file"):
		target = HideInURLs(target)
	default:
		target = HideArguments(target)
	}
	if closes {
		target += ")"
	}
	return action + "(" + target
}

// hideInJSON keeps the keys, and hides the values but for those of a few known keys. It works
// on the text, which may have comments or be invalid.
func hideInJSON(s string) string {
	token := regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"?(?:\s*:)?|[^\s"{}\[\],]+`)
	literal := regexp.MustCompile(`^(true|false|null|[0-9]{1,5})$`)
	var key string
	return token.ReplaceAllStringFunc(s, func(word string) string {
		var value string
		quoted, isKey := strings.CutSuffix(word, ":")
		switch {
		case literal.MatchString(word):
			return word
		case json.Unmarshal([]byte(quoted), &value) != nil:
			return Hidden
		case isKey:
			key = value
			return word
		}
		if shown := hideMember(key, value); shown != value {
			data, _ := json.Marshal(shown) // Strings always encode.
			return string(data)
		}
		return word
	})
}

func hideMember(key, value string) string {
	switch key {
	case "allow", "ask", "deny":
		return HideInRule(value)
	case "command":
		return HideArguments(value)
	case "url", "httpUrl", "serverUrl":
		return HideAddress(value)
	case "agentMode", "toolPermission", "artifactReviewPolicy", "model", "modelProvider", "trustedWorkspaces",
		"type", "cwd", "includeTools", "excludeTools", "exclude":
		return value
	}
	if value == "" {
		return ""
	}
	return Hidden
}
