package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"agy-wrap/internal/safefile"
	"agy-wrap/internal/text"
)

// name differs from that of the context-guard plugin that people may have already.
const name = "agy-wrap-context-guard"

// Dir returns the plugin's folder within agy's folder of plugins.
func Dir(plugins string) string { return filepath.Join(plugins, name) }

type manifest struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
}

type hooks struct {
	Enabled       bool     `json:"enabled"`
	PreInvocation []action `json:"PreInvocation"`
}

type action struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"` // seconds
}

// Install writes the plugin into dir, and reports whether that changed anything.
// Its hook runs the binary self, with flags.
func Install(dir, self string, flags []string) (changed bool, err error) {
	command := text.ShellQuote(filepath.ToSlash(self))
	for _, flag := range flags {
		command += " " + text.ShellQuote(flag)
	}
	hook := hooks{true, []action{{"command", command + " __hook context-guard", 5}}}
	// The manifest comes last, since it is what makes the folder a plugin.
	for _, file := range [...]struct {
		name     string
		contents any
	}{
		{"hooks.json", map[string]hooks{name: hook}},
		{"plugin.json", manifest{name, "1.0.0", "Warns before the conversation is compacted. Installed by agy-wrap setup context-guard."}},
	} {
		data, err := json.MarshalIndent(file.contents, "", "  ")
		if err != nil {
			return changed, err
		}
		data = append(data, '\n')
		path := filepath.Join(dir, file.name)
		if old, err := safefile.Read(path, int64(len(data))); err == nil && bytes.Equal(old, data) {
			continue
		}
		if err := safefile.Write(path, data, 0o644); err != nil {
			return changed, err
		}
		changed = true
	}
	return changed, nil
}

// Remove takes the plugin out of dir, and reports whether it was there. Files
// that someone else put there stay, and with them the folder.
func Remove(dir string) (changed bool, err error) {
	for _, file := range [...]string{"plugin.json", "hooks.json"} {
		path := filepath.Join(dir, file)
		safefile.SweepTemps(path, 0)
		if err := os.Remove(path); err == nil {
			changed = true
		} else if !errors.Is(err, fs.ErrNotExist) {
			return changed, err
		}
	}
	_ = os.Remove(dir)
	return changed, nil
}
