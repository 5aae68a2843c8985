package openclaw

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"agy-wrap/internal/rawjson/jsonc"
	"agy-wrap/internal/safefile"
)

// Examine returns what keeps an installed plugin from working, and what another setup
// would only improve.
func (h Host) Examine(installed Installed) (broken, outdated []string) {
	for _, path := range []string{installed.Command, installed.Env["AGY_WRAP_AGY"]} {
		if _, err := os.Stat(path); path != "" && err != nil {
			broken = append(broken, "the plugin runs "+path+", which is gone")
		}
	}
	if installed.trustsEveryone() {
		broken = append(broken, "the plugin gives every sender the same tools of agy's, whatever OpenClaw's policy says")
	}
	if len(stale(h.PluginDir, codeFiles())) > 0 {
		outdated = append(outdated, "the plugin's code is not that of this agy-wrap")
	}
	manifest, err := safefile.Read(filepath.Join(h.PluginDir, manifestFile), maxFileBytes)
	if err != nil || !json.Valid(manifest) {
		broken = append(broken, "the plugin's "+manifestFile+" is missing or damaged")
	}
	_, doc, err := h.parseConfig()
	switch {
	case err != nil:
		return append(broken, err.Error()), outdated
	case included(doc):
		return broken, outdated // What the other files hold is not known here.
	case !slices.ContainsFunc(list(doc, pathsKey), h.namesPlugin):
		broken = append(broken, pathsKey+" in "+h.Config+" lacks the plugin")
	case len(h.additions(doc)) > 0:
		outdated = append(outdated, fmt.Sprintf("%s still needs this: %s", h.Config, h.additions(doc)[0]))
	}
	return broken, outdated
}

// parseConfig returns nil data if there is no config file.
func (h Host) parseConfig() (data []byte, doc *jsonc.Doc, err error) {
	data, err = readConfig(h.Config)
	if err != nil {
		return nil, nil, err
	}
	doc, err = jsonc.ParseJSON5(data)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", h.Config, err)
	}
	return data, doc, nil
}
