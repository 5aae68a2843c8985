package openclaw

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/rawjson/jsonc"
)

// An Edit is one change to OpenClaw's config.
type Edit struct {
	// Op is "set" or "unset" for a key, and "add" or "remove" for an item of a list.
	Op    string          `json:"op"`
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value,omitempty"`
}

// The keys that setup changes. No part of them holds a dot.
const (
	pathsKey = "plugins.load.paths"
	allowKey = "plugins.allow"
	entryKey = "plugins.entries." + ID
	// Without this grant OpenClaw does not show the plugin a chat's transcript.
	accessKey = entryKey + ".hooks.allowConversationAccess"
)

func split(key string) []string { return strings.Split(key, ".") }

func (e Edit) String() string {
	switch e.Op {
	case "set":
		return fmt.Sprintf("set %s to %s", e.Key, e.Value)
	case "add":
		return fmt.Sprintf("add %s to %s", e.Value, e.Key)
	case "remove":
		return fmt.Sprintf("remove %s from %s", e.Value, e.Key)
	}
	return "remove " + e.Key
}

func (e Edit) apply(doc *jsonc.Doc) error {
	switch e.Op {
	case "set":
		return doc.Set(split(e.Key), string(e.Value))
	case "add":
		return doc.AddItem(split(e.Key), string(e.Value))
	case "remove":
		return doc.RemoveItem(split(e.Key), rawjson.Text(e.Value))
	}
	return doc.Unset(split(e.Key))
}

// valueAt returns the value of a dotted key, or nil.
func valueAt(doc *jsonc.Doc, key string) *jsonc.Value { return doc.Get(split(key)...) }

func list(doc *jsonc.Doc, key string) []string { return valueAt(doc, key).Strings() }

// namesPlugin reports whether an item of plugins.load.paths is the plugin's folder.
func (h Host) namesPlugin(path string) bool {
	return filepath.Clean(h.env.ExpandHome(strings.TrimSpace(path))) == h.PluginDir
}

// additions returns what doc lacks for the plugin to load.
func (h Host) additions(doc *jsonc.Doc) (edits []Edit) {
	if !slices.ContainsFunc(list(doc, pathsKey), h.namesPlugin) {
		edits = append(edits, Edit{"add", pathsKey, rawjson.Encode(h.PluginDir)})
	}
	// A missing or empty list allows every plugin; one with ours would allow no other.
	if allow := list(doc, allowKey); len(allow) > 0 && !slices.Contains(allow, ID) {
		edits = append(edits, Edit{"add", allowKey, rawjson.Encode(ID)})
	}
	// A grant that the user has taken away stays away.
	if valueAt(doc, accessKey) == nil {
		edits = append(edits, Edit{"set", accessKey, json.RawMessage("true")})
	}
	if key := entryKey + ".enabled"; !valueAt(doc, key).Is("true") {
		edits = append(edits, Edit{"set", key, json.RawMessage("true")})
	}
	runtime, _ := runtimeEdits(doc)
	return slices.Concat(edits, runtime, takeover(doc))
}

// removals undoes additions.
func (h Host) removals(doc *jsonc.Doc) (edits []Edit) {
	for _, path := range list(doc, pathsKey) {
		if h.namesPlugin(path) {
			edits = append(edits, Edit{"remove", pathsKey, rawjson.Encode(path)})
		}
	}
	if slices.Contains(list(doc, allowKey), ID) && !onlyAllowed(doc) {
		edits = append(edits, Edit{"remove", allowKey, rawjson.Encode(ID)})
	}
	if valueAt(doc, entryKey) != nil {
		edits = append(edits, Edit{Op: "unset", Key: entryKey})
	}
	return append(edits, runtimeRemovals(doc)...)
}

func onlyAllowed(doc *jsonc.Doc) bool {
	return slices.Equal(slices.Compact(list(doc, allowKey)), []string{ID})
}

// included reports whether keys that setup changes may be in another file.
func included(doc *jsonc.Doc) bool {
	return includedAt(doc, pathsKey) || includedAt(doc, allowKey) || includedAt(doc, accessKey)
}

func includedAt(doc *jsonc.Doc, key string) bool {
	path := split(key)
	for n := range len(path) + 1 {
		if doc.Get(path[:n]...).Get("$include") != nil {
			return true
		}
	}
	return false
}

// patch returns the input of "openclaw config patch" that has the effect of
// edits, given the document as they left it. A patch replaces lists whole, and
// deletes with null.
func patch(edited *jsonc.Doc, edits []Edit) ([]byte, error) {
	p, err := jsonc.ParseJSON5([]byte("{}"))
	for _, e := range edits {
		if err != nil {
			return nil, err
		}
		path, value := split(e.Key), "null"
		// The edit may have taken objects with it that it left empty.
		for len(path) > 1 && edited.Get(path[:len(path)-1]...) == nil {
			path = path[:len(path)-1]
		}
		if v := edited.Get(path...); v != nil {
			value = v.Source()
		}
		err = p.Set(path, value)
	}
	return p.Data, err
}

// obstacles returns what else in the config keeps the plugin from working.
// These are the user's choices, so setup only points them out.
func obstacles(doc *jsonc.Doc) (notes []string) {
	if doc.Get("plugins", "enabled").Is("false") {
		notes = append(notes, "plugins.enabled is false, so OpenClaw loads no plugin")
	}
	if slices.Contains(list(doc, "plugins.deny"), ID) {
		notes = append(notes, "plugins.deny lists "+ID+", so OpenClaw does not load it")
	}
	if valueAt(doc, accessKey).Is("false") {
		notes = append(notes, accessKey+" is false, so agy does not learn of turns that another provider answered")
	}
	const policy = policyKey + ".allow"
	willAllow := takesOver(doc) && renaming(doc, policy) != nil
	if allow := list(doc, policy); len(allow) > 0 && !slices.ContainsFunc(allow, isOurModel) && !willAllow {
		notes = append(notes, fmt.Sprintf(`%s does not allow these models; add "%s/*" to it`, policy, Provider))
	}
	if doc.Get("agents", "defaults", "cliBackends") != nil {
		notes = append(notes, "OpenClaw refuses a config that has agents.defaults.cliBackends; openclaw doctor --fix removes it")
	}
	if includedAt(doc, oldEntryKey+".config") {
		notes = append(notes, "settings of "+oldID+" in an included file are not taken over; give its permissionMode as --permissions")
	}
	_, runtime := runtimeEdits(doc)
	return slices.Concat(notes, runtime, leftOfOldProvider(doc))
}

// leftovers returns what removing the plugin leaves for the user to decide.
func leftovers(doc *jsonc.Doc) (notes []string) {
	if onlyAllowed(doc) {
		notes = append(notes, allowKey+" still lists "+ID+", since an empty list would allow every plugin")
	}
	model := doc.Get("agents", "defaults", "model")
	for _, name := range slices.Concat(model.Strings(), model.Get("primary").Strings(), model.Get("fallbacks").Strings()) {
		if isOurModel(name) {
			notes = append(notes, fmt.Sprintf("agents.defaults.model still names %s; choose another with openclaw models set", name))
		}
	}
	return notes
}

func isOurModel(name string) bool { return strings.HasPrefix(name, Provider+"/") }
