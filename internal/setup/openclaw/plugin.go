// Package openclaw makes agy a model provider of OpenClaw: it writes the plugin
// that OpenClaw needs for that, and registers it in OpenClaw's config.
package openclaw

import (
	"bytes"
	_ "embed" // For the plugin's code.
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"agy-wrap/internal/safefile"
)

const (
	// ID is the plugin's name in OpenClaw's config.
	ID = "agy-wrap"
	// Provider is the part of a model's name before the slash. provider.mjs has it too.
	Provider = "agy"

	// format is the version of the plugin's folder. plugin.mjs has it too.
	format = 1

	codeFile     = "index.mjs"
	providerFile = "provider.mjs"
	manifestFile = "openclaw.plugin.json"
	settingsFile = "settings.json"

	maxFileBytes = 16 << 20
)

//go:embed plugin.mjs
var code string

//go:embed provider.mjs
var providerCode string

// A Plugin is what one installation of the plugin is told.
type Plugin struct {
	// Command is the wrapper's absolute path. Args and Env go to each call of it.
	Command string
	Args    []string
	Env     map[string]string
	// Permissions and EnvMode are the values of --permissions and --env.
	Permissions, EnvMode string
	// SignIn is the value of --sign-in, or "" for no such flag.
	SignIn string
	Confinement
	// ExactTools says that --only-tools works with this agy.
	ExactTools bool
	Models     []Model
}

// A Model is a family of agy's.
type Model struct {
	ID, Name       string
	Thinks, Images bool
}

// pluginSettings is the only way by which values reach the plugin's code.
type pluginSettings struct {
	Format      int               `json:"format"`
	Command     string            `json:"command"`
	Args        []string          `json:"args"`
	TurnArgs    []string          `json:"turnArgs"`
	Env         map[string]string `json:"env"`
	Permissions string            `json:"permissions"`
	ExactTools  bool              `json:"exactTools"`
	SignIn      string            `json:"signIn,omitempty"`
	Confinement
}

type manifest struct {
	ID            string          `json:"id"`
	Name          string          `json:"name"`
	Description   string          `json:"description"`
	CLIBackends   []string        `json:"cliBackends"`
	Providers     []string        `json:"providers"`
	SyntheticAuth []string        `json:"syntheticAuthRefs"`
	ProviderEntry string          `json:"providerCatalogEntry"`
	Activation    json.RawMessage `json:"activation"`
	ConfigSchema  json.RawMessage `json:"configSchema"`
	ModelCatalog  struct {
		Providers map[string]catalog `json:"providers"`
		Discovery map[string]string  `json:"discovery"`
	} `json:"modelCatalog"`
}

// A catalog must look like that of an HTTP service, or a gateway that has just
// started does not know which models take images.
type catalog struct {
	BaseURL string       `json:"baseUrl"`
	API     string       `json:"api"`
	Models  []catalogRow `json:"models"`
}

type catalogRow struct {
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Reasoning bool     `json:"reasoning"`
	Input     []string `json:"input"`
	Window    int      `json:"contextWindow"`
	MaxTokens int      `json:"maxTokens"`
}

type file struct {
	name string
	data []byte
}

// files returns the plugin's files in the order of writing. The settings come
// first because they mark the folder as ours, and the manifest last because
// OpenClaw loads nothing without it.
func (p Plugin) files() []file {
	s := pluginSettings{
		Format: format, Command: p.Command, Args: append([]string{}, p.Args...), Env: p.Env,
		Permissions: p.Permissions, ExactTools: p.ExactTools, SignIn: p.SignIn, Confinement: p.Confinement,
		TurnArgs: []string{
			"-p", "-", "--env", p.EnvMode, "--permissions", p.Permissions,
			// After any exit status but 0, OpenClaw would class a failure by words in the model's answer.
			"--dialect", "gemini", "--check=false",
			// OpenClaw stops a resumed run after as little as 60 seconds of silence.
			"--heartbeat", "20s",
		},
	}
	s.TurnArgs = append(s.TurnArgs, p.confinementArgs()...)
	if p.SignIn != "" {
		s.TurnArgs = append(s.TurnArgs, "--sign-in", p.SignIn)
	}
	ours := []string{Provider}
	m := manifest{
		ID: ID, Name: "Antigravity (agy-wrap)", Description: "Runs turns on agy, Google's Antigravity CLI",
		CLIBackends: ours, Providers: ours, SyntheticAuth: ours, ProviderEntry: "./" + providerFile,
		// Otherwise the command would exist only where the config names one of the models.
		Activation:   json.RawMessage(`{"onStartup": true}`),
		ConfigSchema: json.RawMessage(`{"type": "object", "additionalProperties": false}`),
	}
	m.ModelCatalog.Discovery = map[string]string{Provider: "static"}
	var rows []catalogRow
	for _, model := range p.Models {
		// The sizes are required but bound nothing, since agy compacts by itself.
		// The window is what OpenClaw assumes of a model that it does not know.
		row := catalogRow{ID: model.ID, Name: model.Name, Reasoning: model.Thinks, Input: []string{"text"}, Window: 200_000, MaxTokens: 32_000}
		if model.Images {
			row.Input = append(row.Input, "image")
		}
		rows = append(rows, row)
	}
	// No request can be sent to this URL, should any part of OpenClaw try.
	m.ModelCatalog.Providers = map[string]catalog{Provider: {"agy:cli", "openai-completions", rows}}
	return []file{{settingsFile, indented(s)}, {providerFile, []byte(providerCode)}, {codeFile, []byte(code)}, {manifestFile, indented(m)}}
}

func indented(v any) []byte {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	_ = enc.Encode(v) // These types always encode.
	return b.Bytes()
}

// stale returns the files that dir lacks, or has otherwise.
func (p Plugin) stale(dir string) (files []file) {
	for _, f := range p.files() {
		if old, err := safefile.Read(filepath.Join(dir, f.name), maxFileBytes); err != nil || !bytes.Equal(old, f.data) {
			files = append(files, f)
		}
	}
	return files
}

// An Installed is what the plugin's folder says of an earlier setup.
type Installed struct {
	Exists      bool
	Permissions string
	SignIn      string
	Confinement
}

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
	var s struct {
		Format      int
		Permissions string
		SignIn      string
		Confinement
	}
	err = json.Unmarshal(data, &s)
	switch {
	case err == nil && s.Format > format:
		return Installed{}, fmt.Errorf("%s has format %d, from a newer agy-wrap; use that one, or delete the folder", path, s.Format)
	case err != nil || s.Format != format || s.Permissions == "":
		return Installed{}, fmt.Errorf("%s is damaged; delete it and run this again, with --permissions if you had chosen any", path)
	}
	return Installed{Exists: true, Permissions: s.Permissions, SignIn: s.SignIn, Confinement: s.Confinement}, nil
}

// removeFiles leaves the folder if someone has put other files in it.
func removeFiles(dir string) error {
	for _, name := range []string{manifestFile, codeFile, providerFile, settingsFile} {
		if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	_ = os.Remove(dir)
	return nil
}
