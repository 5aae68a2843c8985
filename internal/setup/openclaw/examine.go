package openclaw

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"agy-wrap/internal/safefile"
	"agy-wrap/internal/setup/openclaw/json5"
)

// Examine returns what keeps an installed plugin from working, and what another setup
// would only improve.
func (h Host) Examine(installed Installed) (broken, outdated []string) {
	programs := []string{installed.Command, installed.Env["AGY_WRAP_AGY"]}
	for _, path := range programs {
		if _, err := os.Stat(path); path != "" && err != nil {
			broken = append(broken, "the plugin runs "+path+", which is gone")
		}
	}
	if len(stale(h.PluginDir, codeFiles())) > 0 {
		outdated = append(outdated, "the plugin's code is not that of this agy-wrap")
	}
	manifest, err := safefile.Read(filepath.Join(h.PluginDir, manifestFile), maxFileBytes)
	if err != nil || !json.Valid(manifest) {
		broken = append(broken, "the plugin's "+manifestFile+" is missing or damaged")
	}
	doc, err := h.parseConfig()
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

func (h Host) parseConfig() (*json5.Doc, error) {
	data, err := h.readConfig()
	if err != nil {
		return nil, err
	}
	doc, err := json5.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", h.Config, err)
	}
	return doc, nil
}
