// Package agy holds what the wrapper knows about Google's Antigravity CLI: its
// flags, its folders, its events, and how to find it.
package agy

import (
	"slices"
	"strings"
)

// SkipFlag is the flag with which agy approves every tool.
const SkipFlag = "dangerously-skip-permissions"

// An Arity says whether a flag takes a value.
type Arity int

// A Switch takes a value only when it is attached with "=".
const (
	Unknown Arity = iota
	Switch
	Valued
)

// A FlagSpec describes one of agy's root flags.
type FlagSpec struct {
	Name    string
	Aliases string // separated by blanks
	Arity   Arity
	Hidden  bool // accepted, but missing from agy's help
}

// Flags lists agy's root flags.
func Flags() []FlagSpec {
	return []FlagSpec{
		{Name: "print", Aliases: "p prompt", Arity: Valued},
		{Name: "prompt-interactive", Aliases: "i", Arity: Valued},
		{Name: "continue", Aliases: "c", Arity: Switch},
		{Name: "conversation", Aliases: "r resume", Arity: Valued},
		{Name: "add-dir", Arity: Valued},
		{Name: "agent", Arity: Valued},
		{Name: SkipFlag, Arity: Switch},
		{Name: "disable-slash-commands", Arity: Switch},
		{Name: "effort", Arity: Valued},
		{Name: "help", Aliases: "h", Arity: Switch},
		{Name: "input-format", Arity: Valued},
		{Name: "json-schema", Arity: Valued},
		{Name: "log-file", Arity: Valued},
		{Name: "mode", Arity: Valued},
		{Name: "model", Arity: Valued},
		{Name: "new-project", Arity: Switch},
		{Name: "output-format", Arity: Valued},
		{Name: "print-timeout", Arity: Valued},
		{Name: "project", Arity: Valued},
		{Name: "remote-agent", Arity: Switch},
		{Name: "remote-control", Arity: Switch},
		{Name: "sandbox", Arity: Switch},
		{Name: "settings", Arity: Valued},
		{Name: "version", Arity: Switch},
		{Name: "gemini_dir", Arity: Valued, Hidden: true},
		{Name: "app_data_dir", Arity: Valued, Hidden: true},
		{Name: "v", Arity: Valued, Hidden: true},
	}
}

// lookup returns the main name and the arity of the flag spelled name.
func lookup(name string) (string, Arity) {
	for _, f := range Flags() {
		if f.Name == name || slices.Contains(strings.Fields(f.Aliases), name) {
			return f.Name, f.Arity
		}
	}
	return name, Unknown
}

// Subcommands lists agy's subcommands.
func Subcommands() []string {
	return []string{
		"acp", "agent", "agents", "changelog", "help", "install", "mcp", "mic-serve",
		"models", "plugin", "plugins", "remote-control", "update",
	}
}
