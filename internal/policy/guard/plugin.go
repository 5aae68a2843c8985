package guard

import (
	"bytes"
	_ "embed" // for skill
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"agy-wrap/internal/launch"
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

// A Change is what setup does to the plugin's folder.
type Change struct {
	dir      string
	removing bool
	// files are those to write, or to remove, in order.
	files []pluginFile
}

type pluginFile struct {
	path string
	data []byte
}

// The plugin's files, within its folder.
const (
	manifestFile = "plugin.json"
	hooksFile    = "hooks.json"
	skillFile    = "skills/context-guard/SKILL.md"
)

// hookWords end the hook's command.
const hookWords = " __hook context-guard"

//go:embed skill.md
var skill string

// PlanInstall returns the change that puts the plugin into dir. Its hook runs the
// binary self, with flags.
func PlanInstall(dir, self string, flags []string) (Change, error) {
	const description = "Warns before the conversation is compacted. Installed by agy-wrap setup context-guard."
	command, err := launch.ShellLine(self, flags...)
	if err != nil {
		return Change{}, err
	}
	// dir is config/plugins/NAME in the folder that --gemini_dir names.
	gemini := filepath.ToSlash(filepath.Join(dir, "..", "..", ".."))
	status := text.ShellQuote(filepath.ToSlash(self)) + " --gemini_dir " + text.ShellQuote(gemini) + " sessions status"
	c := Change{dir: dir}
	c.write(hooksFile, indented(map[string]hooks{name: {true, []action{{"command", command + hookWords, 5}}}}))
	c.write(skillFile, []byte(strings.ReplaceAll(skill, "@STATUS@", status)))
	// The manifest comes last, since it is what makes the folder a plugin.
	c.write(manifestFile, indented(manifest{name, "1.1.0", description}))
	return c, nil
}

func indented(v any) []byte {
	data, _ := json.MarshalIndent(v, "", "  ") // The types here always encode.
	return append(data, '\n')
}

// write adds a file to the change, unless it has this data.
func (c *Change) write(file string, data []byte) {
	path := filepath.Join(c.dir, file)
	old, err := safefile.Read(path, int64(len(data)))
	if err != nil || !bytes.Equal(old, data) {
		c.files = append(c.files, pluginFile{path, data})
	}
}

// fileNames lists the plugin's files, the manifest first.
func fileNames() []string { return []string{manifestFile, hooksFile, skillFile} }

// PlanRemove returns the change that takes the plugin out of dir. Files that
// someone else put there stay, and with them the folder.
func PlanRemove(dir string) Change {
	c := Change{dir: dir, removing: true}
	for _, file := range fileNames() {
		path := filepath.Join(dir, file)
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			c.files = append(c.files, pluginFile{path: path})
		}
	}
	return c
}

// Needed reports whether the plugin is not yet as it should be.
func (c Change) Needed() bool { return len(c.files) > 0 }

// Apply makes the change.
func (c Change) Apply() error {
	if c.removing {
		return c.remove()
	}
	for _, file := range c.files {
		if err := safefile.Write(file.path, file.data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (c Change) remove() error {
	for _, file := range c.files {
		if err := os.Remove(file.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, file := range fileNames() {
		safefile.SweepTemps(filepath.Join(c.dir, file), 0)
	}
	// A folder that is not empty stays.
	for _, folder := range []string{"skills/context-guard", "skills", "."} {
		_ = os.Remove(filepath.Join(c.dir, folder))
	}
	return nil
}
