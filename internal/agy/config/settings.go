package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/rawjson/jsonc"
)

// Rules are agy's permission rules, each of the form action(target).
type Rules struct{ Allow, Ask, Deny []string }

// DeniedByRule follows the rule in the error of a tool to which the relay or the wrapper's
// hook, and not agy, has applied it.
const DeniedByRule = "is denied by a deny or ask rule in agy's permissions"

// Settings are agy's, saved or given with --settings. What the wrapper does
// not know passes through.
type Settings struct {
	Rules
	// Model is an id or a label, or "".
	Model string
	// These are nil where the document does not set them.
	ToolPermission, AgentMode, ModelProvider *string
	DisableSlashCommands                     *bool

	others, otherPermissions object
	// trusted is the member trustedWorkspaces of others.
	trusted json.RawMessage
}

type object = map[string]json.RawMessage

func decode(doc *jsonc.Doc) (Settings, error) {
	var s Settings
	if err := json.Unmarshal(doc.Standard(), &s.others); err != nil {
		return Settings{}, err
	}
	s.Model = rawjson.Text(s.others["model"])
	s.trusted = s.others["trustedWorkspaces"]
	err := cmp.Or(
		take(s.others, "permissions", "an object", &s.otherPermissions),
		take(s.others, "toolPermission", "a string", &s.ToolPermission),
		take(s.others, "agentMode", "a string", &s.AgentMode),
		take(s.others, "modelProvider", "a string", &s.ModelProvider),
		take(s.others, "disableSlashCommands", "true or false", &s.DisableSlashCommands),
	)
	err = cmp.Or(err,
		take(s.otherPermissions, "allow", "a list of strings", &s.Allow),
		take(s.otherPermissions, "ask", "a list of strings", &s.Ask),
		take(s.otherPermissions, "deny", "a list of strings", &s.Deny),
	)
	if err != nil {
		return Settings{}, err
	}
	return s, nil
}

// take moves a member out of an object. agy may read "AgentMode" or
// "agent_mode" as "agentMode", so no such spelling stays behind.
func take(from object, name, want string, to any) error {
	found := false
	for key, value := range from {
		if !SameKey(key, name) {
			continue
		}
		if found {
			return fmt.Errorf("%s is there in two spellings", name)
		}
		if err := json.Unmarshal(value, to); err != nil {
			return fmt.Errorf("%s must be %s", name, want)
		}
		found = true
		delete(from, key)
	}
	return nil
}

// SameKey reports whether agy may take key for name.
func SameKey(key, name string) bool { return strings.EqualFold(strings.ReplaceAll(key, "_", ""), name) }

// over returns s with what it leaves unset taken from saved, and the rules of
// both: the settings that a run is meant to have.
func (s Settings) over(saved Settings) Settings {
	s.Model = cmp.Or(s.Model, saved.Model)
	s.ToolPermission = cmp.Or(s.ToolPermission, saved.ToolPermission)
	s.AgentMode = cmp.Or(s.AgentMode, saved.AgentMode)
	s.ModelProvider = cmp.Or(s.ModelProvider, saved.ModelProvider)
	s.DisableSlashCommands = cmp.Or(s.DisableSlashCommands, saved.DisableSlashCommands)
	if s.trusted == nil {
		s.trusted = saved.trusted
	}
	return s.WithRules(saved, Rules{})
}

// WithRules returns s with complete lists: the saved rules, its own and more.
// agy lets --settings replace the saved rules, as a whole or list by list.
func (s Settings) WithRules(saved Settings, more Rules) Settings {
	s.Allow = Union(saved.Allow, s.Allow, more.Allow)
	s.Ask = Union(saved.Ask, s.Ask, more.Ask)
	s.Deny = Union(saved.Deny, s.Deny, more.Deny)
	others := object{}
	maps.Copy(others, saved.otherPermissions)
	maps.Copy(others, s.otherPermissions)
	s.otherPermissions = others
	return s
}

// Union joins lists, keeping the first of equal items. It never returns nil.
func Union(lists ...[]string) []string {
	all, seen := []string{}, map[string]bool{}
	for _, item := range slices.Concat(lists...) {
		if !seen[item] {
			seen[item] = true
			all = append(all, item)
		}
	}
	return all
}

func is(value *string, anyOf ...string) bool { return value != nil && slices.Contains(anyOf, *value) }

// Plans reports whether the settings choose plan mode.
func (s Settings) Plans() bool { return is(s.AgentMode, "plan") }

// Skips reports whether the settings do what the skip flag does.
func (s Settings) Skips() bool { return is(s.ToolPermission, "always-proceed") }

// ChoosesMode reports whether the settings name one of agy's modes. With any other
// word, "default" too, agy ends in auto mode.
func (s Settings) ChoosesMode() bool { return is(s.AgentMode, "plan", "accept-edits", "auto") }

// Grants reports whether a mode in the settings approves tools unasked.
func (s Settings) Grants() bool { return s.grantsTools() || is(s.AgentMode, "accept-edits", "auto") }

// Trusts reports whether dir is one of the trusted workspaces, which agy compares exactly.
func (s Settings) Trusts(dir string) bool {
	var trusted []string
	err := json.Unmarshal(s.trusted, &trusted)
	return err == nil && slices.Contains(trusted, dir)
}

// UnknownPermissions lists the keys inside "permissions" that hold no known list.
func (s Settings) UnknownPermissions() []string { return slices.Sorted(maps.Keys(s.otherPermissions)) }

// SlashCommandsOff reports whether agy takes a slash command for a prompt.
func (s Settings) SlashCommandsOff() bool {
	return s.DisableSlashCommands != nil && *s.DisableSlashCommands
}

// UsesAPIKey reports whether agy signs in with GEMINI_API_KEY.
func (s Settings) UsesAPIKey() bool { return is(s.ModelProvider, "gemini") }

func (s Settings) grantsTools() bool {
	return s.ToolPermission != nil && !is(s.ToolPermission, "strict", "request-review")
}

// DropGrants unsets the modes that approve tools unasked, and returns their keys.
func (s *Settings) DropGrants() (keys []string) {
	if s.grantsTools() {
		s.ToolPermission, keys = nil, append(keys, "toolPermission")
	}
	if s.AgentMode != nil && !is(s.AgentMode, "", "plan") {
		s.AgentMode, keys = nil, append(keys, "agentMode")
	}
	return keys
}

// OverrideGrants switches off the saved modes that approve tools unasked, and
// auto mode, which is the default of a newer agy.
func (s *Settings) OverrideGrants(saved Settings) {
	if s.ToolPermission == nil && saved.grantsTools() {
		s.ToolPermission = new("request-review")
	}
	if s.AgentMode == nil && !saved.Plans() {
		s.AgentMode = new("")
	}
}

// EndAutoMode switches off auto mode, and leaves any other mode that s or saved chooses.
func (s *Settings) EndAutoMode(saved Settings) {
	if !is(cmp.Or(s.AgentMode, saved.AgentMode), "plan", "accept-edits") {
		s.AgentMode = new("")
	}
}

// Inline returns the settings as a value of --settings.
func (s Settings) Inline() string {
	all, permissions := object{}, object{}
	maps.Copy(all, s.others)
	maps.Copy(permissions, s.otherPermissions)
	put := func(into object, key string, value any) {
		if data := rawjson.Encode(value); string(data) != "null" {
			into[key] = data
		}
	}
	put(permissions, "allow", s.Allow)
	put(permissions, "ask", s.Ask)
	put(permissions, "deny", s.Deny)
	// Even an empty object might replace the saved rules.
	if len(permissions) > 0 {
		put(all, "permissions", permissions)
	}
	put(all, "toolPermission", s.ToolPermission)
	put(all, "agentMode", s.AgentMode)
	put(all, "modelProvider", s.ModelProvider)
	put(all, "disableSlashCommands", s.DisableSlashCommands)
	return string(rawjson.Encode(all))
}
