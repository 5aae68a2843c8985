package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"agy-wrap/internal/test/agysim/store"
)

// maxInput is how many bytes of a prompt reach the model.
const maxInput = 191_986

// promptAsSeen is what the model gets of a prompt.
func (s *sim) promptAsSeen(prompt string) string {
	switch {
	case s.knobs.broken("prompt-cut"):
		prompt = prompt[:min(len(prompt), 100_000)]
	case s.knobs.broken("prompt-uncut"):
		return cleanPrompt(prompt)
	case s.knobs.broken("keeps-invisible"):
		return cutPrompt(prompt)
	case s.knobs.broken("removes-marks"):
		prompt = regexp.MustCompile(`\pM`).ReplaceAllString(prompt, "")
	}
	return cutPrompt(cleanPrompt(prompt))
}

// cleanPrompt removes the characters that agy keeps from the model. Invalid UTF-8 becomes U+FFFD.
func cleanPrompt(prompt string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.C, r) && !strings.ContainsRune("\t\n\v\f\r\u0085", r) {
			return -1
		}
		return r
	}, prompt)
}

func cutPrompt(prompt string) string {
	if len(prompt) <= maxInput {
		return prompt
	}
	return fmt.Sprintf("%s\n<truncated %d bytes>", strings.ToValidUTF8(prompt[:maxInput], "\uFFFD"), len(prompt)-maxInput)
}

// lastLine is a short form of the last thing that the user wrote.
func lastLine(prompt string) string {
	const maxRunes = 120
	for _, line := range slices.Backward(strings.Split(prompt, "\n")) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "Current active computer") {
			continue
		}
		if runes := []rune(line); len(runes) > maxRunes {
			return string(runes[:maxRunes]) + "..."
		}
		return line
	}
	return ""
}

// mcpCall is the arguments of call_mcp_tool.
type mcpCall struct {
	Arguments  json.RawMessage `json:"Arguments"`
	ServerName string          `json:"ServerName"`
	ToolName   string          `json:"ToolName"`
}

func (c mcpCall) call() store.Call {
	return store.Call{Name: "call_mcp_tool", Args: strings.TrimSpace(string(jsonLine(c)))}
}

// requestedCalls finds the sentences that ask for a tool, outside lines of chat history.
func requestedCalls(prompt string) []store.Call {
	own := slices.DeleteFunc(strings.Split(prompt, "\n"), func(line string) bool { return strings.HasPrefix(line, "#") })
	rest := strings.Join(own, "\n")
	sentence := regexp.MustCompile("Call the (MCP )?tool `([^`]+)`(?: on the server `([^`]+)`)? with the arguments ")
	var calls []store.Call
	for {
		match := sentence.FindStringSubmatch(rest)
		if match == nil {
			return calls
		}
		_, rest, _ = strings.Cut(rest, match[0])
		args, after := cutObject(rest)
		rest = after
		switch {
		case args == "":
		case match[1] == "":
			calls = append(calls, store.Call{Name: match[2], Args: args})
		default:
			calls = append(calls, mcpCall{json.RawMessage(args), match[3], match[2]}.call())
		}
	}
}

// cutObject takes a JSON object off the front of text, if one is there.
func cutObject(text string) (object, rest string) {
	decoder := json.NewDecoder(strings.NewReader(text))
	var value json.RawMessage
	if decoder.Decode(&value) != nil || !isObject(value) {
		return "", text
	}
	return string(value), text[decoder.InputOffset():]
}
