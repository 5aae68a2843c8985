package openclaw

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/rawjson/jsonc"
)

// oldID names the plugin, the provider and the backend that setup takes over from.
const (
	oldID       = "google-antigravity-cli"
	oldEntryKey = "plugins.entries." + oldID
)

// takesOver reports whether the old provider's settings are still to be taken over.
// Setup turns it off and adds our entry, so that this happens once.
func takesOver(doc *jsonc.Doc) bool {
	old := valueAt(doc, oldEntryKey)
	return old != nil && (!old.Get("enabled").Is("false") || valueAt(doc, entryKey) == nil)
}

// oldPermissions returns the permissionMode to take over, or "".
func oldPermissions(doc *jsonc.Doc) (string, error) {
	const key = oldEntryKey + ".config.permissionMode"
	if !takesOver(doc) || valueAt(doc, key) == nil {
		return "", nil
	}
	mode := strings.Join(list(doc, key), " ")
	if PermissionsMeaning(mode) == "" {
		return "", fmt.Errorf("%s is not skip, sandbox or settings, so it cannot be taken over; choose with --permissions", key)
	}
	return mode, nil
}

// renamed returns our name for a model of the old provider's, and any other name as it is.
func renamed(model string) string {
	if id, ok := strings.CutPrefix(model, oldID+"/"); ok {
		return Provider + "/" + id
	}
	return model
}

// takeover returns the edits that move the old provider's settings and models to ours.
func takeover(doc *jsonc.Doc) (edits []Edit) {
	if !takesOver(doc) {
		return nil
	}
	for _, name := range []string{"printTimeout", "exposeOpenClawTools", "maxResumeDbBytes", "sessionCatalog.enabled"} {
		old, key := valueAt(doc, oldEntryKey+".config."+name), entryKey+".config."+name
		if old != nil && valueAt(doc, key) == nil {
			edits = append(edits, Edit{"set", key, asJSON(old)})
		}
	}
	for _, key := range []string{"agents.defaults.model", "agents.defaults.imageModel", "agents.defaults.subagents.model"} {
		edits = slices.Concat(edits, renaming(doc, key), renaming(doc, key+".primary"), renaming(doc, key+".fallbacks"))
	}
	edits = slices.Concat(edits, renaming(doc, "agents.defaults.heartbeat.model"), renaming(doc, policyKey+".allow"))
	if key := oldEntryKey + ".enabled"; !valueAt(doc, key).Is("false") {
		edits = append(edits, Edit{"set", key, json.RawMessage("false")})
	}
	return edits
}

// asJSON returns a string, a number or a boolean as JSON.
func asJSON(v *jsonc.Value) json.RawMessage {
	if json.Valid([]byte(v.Source())) {
		return json.RawMessage(v.Source())
	}
	if text := v.Strings(); len(text) == 1 {
		return rawjson.Encode(text[0])
	}
	return rawjson.Encode(v.Source()) // OpenClaw's validation names it.
}

// renaming returns the edit, if one is needed, for a key that holds a model or a list of them.
func renaming(doc *jsonc.Doc, key string) []Edit {
	old := list(doc, key)
	var models []string
	for _, model := range old {
		models = append(models, renamed(model))
	}
	if slices.Equal(models, old) {
		return nil
	}
	value := rawjson.Encode(models[0])
	if strings.HasPrefix(valueAt(doc, key).Source(), "[") {
		value, _ = json.Marshal(models) // Strings always encode.
	}
	return []Edit{{"set", key, value}}
}

// leftOfOldProvider returns what a takeover leaves to the user. doc is as it was before.
func leftOfOldProvider(doc *jsonc.Doc) (notes []string) {
	if !takesOver(doc) {
		return nil
	}
	edits := takeover(doc)
	for _, key := range doc.Get().PathsWithPrefix(oldID + "/") {
		if !slices.ContainsFunc(edits, func(e Edit) bool { return e.Key == key }) {
			notes = append(notes, fmt.Sprintf("%s names a model of %s; write %s/ in its place", key, oldID, Provider))
		}
	}
	if valueAt(doc, oldEntryKey+".config.userDataDir") != nil {
		notes = append(notes, oldEntryKey+".config.userDataDir is not taken over; if agy's data is there, give setup --gemini_dir or --app_data_dir")
	}
	return append(notes,
		"scheduled jobs that name a model of "+oldID+" keep it; change them with openclaw cron edit ID --model",
		"chats take over their conversations when the gateway next starts; after that, run openclaw plugins uninstall "+oldID)
}
