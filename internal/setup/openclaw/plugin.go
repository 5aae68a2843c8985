// Package openclaw makes agy a model provider of OpenClaw: it writes the plugin
// that OpenClaw needs for that, and registers it in OpenClaw's config.
package openclaw

import (
	"bytes"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/safefile"
)

const (
	// ID is the plugin's name in OpenClaw's config.
	ID = "agy-wrap"
	// Provider is the part of a model's name before the slash. provider.mjs and
	// manifest.json have it too.
	Provider = "agy"

	// format is the version of the plugin's folder. wrapper.mjs has it too.
	format = 1

	manifestFile = "openclaw.plugin.json"
	settingsFile = "settings.json"

	maxFileBytes = 16 << 20
)

//go:embed plugin/*.mjs
var code embed.FS

// fixedManifest is the part of the manifest that is the same for everyone.
//
//go:embed manifest.json
var fixedManifest string

// A Plugin is what one installation of the plugin is told.
type Plugin struct {
	// Command is the wrapper's absolute path. Args and Env go to each call of it.
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	// Permissions is [BySender] or the value of --permissions.
	Permissions string `json:"permissions"`
	// EnvMode is the value of --env. It is "" in a plugin that takes no notice of who sends a message.
	EnvMode string `json:"envMode"`
	// SignIn is the value of --sign-in, or "" for no such flag.
	SignIn string `json:"signIn,omitempty"`
	Confinement
	Models ModelList       `json:"-"`
	Names  map[string]Name `json:"names"`
}

// pluginSettings is the only way by which values reach the plugin's code.
type pluginSettings struct {
	Format int `json:"format"`
	Plugin
	TurnArgs   []string `json:"turnArgs"`
	ImageArgs  []string `json:"imageArgs"`
	ImageModel string   `json:"imageModel"`
	Listed     []Model  `json:"models"`
}

type file struct {
	name string
	data []byte
}

// files returns the plugin's files in the order of writing. The settings come
// first because they mark the folder as ours, and the manifest last because
// OpenClaw loads nothing without it.
func (p Plugin) files() []file {
	p.Args = append([]string{}, p.Args...)
	s := pluginSettings{
		Format: format, Plugin: p,
		TurnArgs: p.runArgs(p.Permissions,
			// After any exit status but 0, OpenClaw would class a failure by words in the model's answer.
			"--dialect", "openclaw", "--check=false",
			// OpenClaw stops a resumed run after as little as 60 seconds of silence.
			"--heartbeat", "20s",
		),
		// Anyone can send an image, and to look at one takes no permission.
		ImageArgs:  p.runArgs(stricter(p.Permissions, "settings"), "--sender-tools=none", "--check", "--ephemeral", "--dialect", "agy", "--thinking", "low", "--disable-slash-commands"),
		ImageModel: p.Models.firstEndingIn("-flash"),
		Listed:     append([]Model{}, p.Models.Models...),
	}
	return slices.Concat([]file{{settingsFile, indented(s)}}, codeFiles(), []file{{manifestFile, p.manifest(s.ImageModel)}})
}

// runArgs returns the arguments of a run whose prompt is on stdin.
func (p Plugin) runArgs(permissions string, more ...string) []string {
	args := []string{"-p", "-", "--env", p.EnvMode}
	if permissions != BySender {
		args = append(args, "--permissions", permissions)
	}
	args = slices.Concat(args, more, p.confinementArgs())
	if p.SignIn != "" {
		args = append(args, "--sign-in", p.SignIn)
	}
	return args
}

func codeFiles() (files []file) {
	entries, _ := code.ReadDir("plugin") // Embedded files can always be read.
	for _, entry := range entries {
		data, _ := code.ReadFile("plugin/" + entry.Name())
		files = append(files, file{entry.Name(), data})
	}
	return files
}

func (p Plugin) manifest(imageModel string) []byte {
	var m map[string]json.RawMessage
	_ = json.Unmarshal([]byte(fixedManifest), &m) // It is embedded, and tested.
	// Were it "static", /model would find no runtime for these models.
	m["modelCatalog"] = fmt.Appendf(nil, `{"discovery": {%q: "refreshable"}, "providers": {%[1]q: %s}}`, Provider, rawjson.Encode(p.Models))
	m["mediaUnderstandingProviderMetadata"] = fmt.Appendf(nil, `{%q: {"capabilities": ["image"], "defaultModels": {"image": %s}}}`, Provider, rawjson.Encode(imageModel))
	return indented(m)
}

func indented(v any) []byte {
	var b bytes.Buffer
	enc := rawjson.NewEncoder(&b)
	enc.SetIndent("", "  ")
	_ = enc.Encode(v) // These types always encode.
	return b.Bytes()
}

// stale returns the files that dir lacks, or has otherwise.
func stale(dir string, wanted []file) (files []file) {
	for _, f := range wanted {
		if old, err := safefile.Read(filepath.Join(dir, f.name), maxFileBytes); err != nil || !bytes.Equal(old, f.data) {
			files = append(files, f)
		}
	}
	return files
}

// An Installed is what the plugin's folder says of an earlier setup.
type Installed struct {
	Exists bool
	pluginSettings
}

// chosen returns the permissions and the env that a setup is to keep, or "". Where a plugin
// knows no senders, skip and google were its defaults.
func (i Installed) chosen() (permissions, env string) {
	if i.EnvMode != "" {
		return i.Permissions, i.EnvMode
	}
	if i.Permissions != "skip" {
		permissions = i.Permissions
	}
	if slices.Contains(i.TurnArgs, "strict") {
		env = "strict"
	}
	return permissions, env
}

// trustsEveryone reports whether an installed plugin takes no notice of who sends a message,
// though nobody chose that.
func (i Installed) trustsEveryone() bool { return i.Exists && i.EnvMode == "" }

// Installed reads the plugin's folder. It refuses one that it cannot be sure to
// understand, since writing over it could widen the permissions that it holds.
func (h Host) Installed() (Installed, error) {
	path := filepath.Join(h.PluginDir, settingsFile)
	data, err := safefile.Read(path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return Installed{}, nil
	} else if err != nil {
		return Installed{}, err
	}
	var s pluginSettings
	err = json.Unmarshal(data, &s)
	switch {
	case err == nil && s.Format > format:
		return Installed{}, fmt.Errorf("%s has format %d, from a newer agy-wrap; use that one, or delete the folder", path, s.Format)
	case err != nil || s.Format != format || s.Permissions == "":
		return Installed{}, fmt.Errorf("%s is damaged; delete it and run this again, with --permissions if you had chosen any", path)
	}
	return Installed{true, s}, nil
}

// removeFiles leaves the folder if someone has put other files in it.
func removeFiles(dir string) error {
	for _, f := range slices.Concat([]file{{name: manifestFile}}, codeFiles(), []file{{name: settingsFile}}) {
		if err := os.Remove(filepath.Join(dir, f.name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	_ = os.Remove(dir)
	return nil
}
