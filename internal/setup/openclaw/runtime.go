package openclaw

import (
	"encoding/json"
	"fmt"
	"slices"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/rawjson/jsonc"
)

const (
	modelsKey = "agents.defaults.models"
	policyKey = "agents.defaults.modelPolicy"
	ourModels = Provider + "/*"
	// Without runtimeKey, OpenClaw takes /btw and /compact to an HTTP API.
	runtimeKey = modelsKey + "." + ourModels + ".agentRuntime.id"
)

// modelsAreAllowlist reports whether OpenClaw would allow only the keys of modelsKey,
// as it does in a config that predates policyKey.
func modelsAreAllowlist(doc *jsonc.Doc) bool {
	return valueAt(doc, policyKey) == nil && !doc.Get("meta", "migrations", "modelPolicyAllowlist").Is("true")
}

// runtimeEdits sets runtimeKey, where that leaves the same models allowed. Elsewhere it
// returns a note.
func runtimeEdits(doc *jsonc.Doc) (edits []Edit, notes []string) {
	if valueAt(doc, runtimeKey) != nil {
		return nil, nil
	}
	set := Edit{"set", runtimeKey, rawjson.Encode(Provider)}
	listed := valueAt(doc, modelsKey).Keys()
	switch {
	case includedAt(doc, runtimeKey):
	case !modelsAreAllowlist(doc), slices.Contains(listed, ourModels), takesOver(doc) && slices.Contains(listed, oldID+"/*"):
		return []Edit{set}, nil
	case len(listed) == 0:
		return []Edit{{"set", policyKey, json.RawMessage("{}")}, set}, nil
	}
	return nil, []string{fmt.Sprintf("for /btw and /compact, %s; without %s, the keys of %s are also the only models allowed", set, policyKey, modelsKey)}
}

// runtimeRemovals undoes runtimeEdits.
func runtimeRemovals(doc *jsonc.Doc) []Edit {
	if !slices.Equal(list(doc, runtimeKey), []string{Provider}) {
		return nil
	}
	models, policy := valueAt(doc, modelsKey), valueAt(doc, policyKey)
	onlyOurs := len(models.Keys()) == 1 && len(models.Get(ourModels).Keys()) == 1
	switch {
	case onlyOurs && modelsAreAllowlist(doc):
		return nil // An empty list would allow every model.
	case onlyOurs && policy.Is("{}"):
		return []Edit{{Op: "unset", Key: runtimeKey}, {Op: "unset", Key: policyKey}}
	}
	return []Edit{{Op: "unset", Key: runtimeKey}}
}
