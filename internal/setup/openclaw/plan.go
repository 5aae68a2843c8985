package openclaw

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/rawjson/jsonc"
	"agy-wrap/internal/safefile"
)

// A Method is how the config gets changed.
type Method string

// The methods.
const (
	// Unchanged is for a config that needs no edit.
	Unchanged Method = "none"
	// ByCommand is OpenClaw's own config command. It rewrites the file as plain
	// JSON, so it is used only for a file that is plain JSON.
	ByCommand Method = "openclaw"
	// InPlace keeps every other byte.
	InPlace Method = "in-place"
	// ByHand leaves the edits to the user.
	ByHand Method = "manual"
)

// A Plan is an installation or a removal, planned but not yet made. Its JSON is public.
type Plan struct {
	// Action is what happens to the plugin's folder: add, update, remove or none.
	Action string `json:"action"`
	Config string `json:"config"`
	Method Method `json:"method"`
	Edits  []Edit `json:"edits"`
	// Why is the reason for [ByHand].
	Why string `json:"-"`
	// Backup is set by Apply to the copy of the config as it was, if it made one.
	Backup string `json:"backup"`
	// Notes are about settings that are the user's to change.
	Notes []string `json:"notes"`

	host     Host
	removing bool
	files    []file
	// before is nil if there is no config file.
	before []byte
	after  *jsonc.Doc
}

// Install plans to write the plugin and to register it.
func (h Host) Install(plugin Plugin) (*Plan, error) {
	installed, err := h.Installed()
	if err != nil {
		return nil, err
	}
	p := &Plan{host: h, Config: h.Config, Action: "add", files: stale(h.PluginDir, plugin.files())}
	if len(p.files) == 0 {
		p.Action = "none"
	} else if installed.Exists {
		p.Action = "update"
	}
	return p, p.planEdits(h.additions, obstacles)
}

// Remove plans to undo [Host.Install].
func (h Host) Remove() (*Plan, error) {
	p := &Plan{host: h, Config: h.Config, Action: "none", removing: true}
	if err := p.planEdits(h.removals, leftovers); err != nil {
		return nil, err
	}
	// OpenClaw refuses a config that names a missing folder.
	if _, err := os.Stat(filepath.Join(h.PluginDir, settingsFile)); err == nil && p.Method != ByHand {
		p.Action = "remove"
	}
	return p, nil
}

// readConfig returns nil only if there is no such file.
func readConfig(path string) ([]byte, error) {
	data, err := safefile.Read(path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return append([]byte{}, data...), err
}

func (p *Plan) planEdits(edits func(*jsonc.Doc) []Edit, notes func(*jsonc.Doc) []string) (err error) {
	h := p.host
	p.before, p.after, err = h.parseConfig()
	if err != nil {
		return err
	}
	p.Edits, p.Notes = append([]Edit{}, edits(p.after)...), append([]string{}, notes(p.after)...)
	if included(p.after) {
		return p.planIncluded()
	}
	for _, e := range p.Edits {
		if err := e.apply(p.after); err != nil {
			return fmt.Errorf("%s: %w", h.Config, err)
		}
	}
	info, err := os.Lstat(h.Config)
	linked := err == nil && info.Mode()&fs.ModeSymlink != 0
	switch {
	case len(p.Edits) == 0:
		p.Method = Unchanged
	case h.managedBy() != "":
		p.Method, p.Why = ByHand, h.managedBy()+" says that another program manages it"
	case h.Command != "" && !linked && (p.before == nil || json.Valid(p.before)):
		p.Method = ByCommand
	default:
		p.Method = InPlace
	}
	if p.before != nil && (p.Method == ByCommand || p.Method == InPlace) {
		p.Backup, _, _ = p.backupPath() // backUp reports the failure.
	}
	return nil
}

// planIncluded leaves a config in several files to the user: which of them
// should hold a key is their choice, and what the others hold is not known here.
func (p *Plan) planIncluded() error {
	p.Method, p.Why = ByHand, "it takes settings from other files with $include"
	if p.removing {
		p.Edits = []Edit{{"remove", pathsKey, rawjson.Encode(p.host.PluginDir)}, {"remove", allowKey, rawjson.Encode(ID)}, {Op: "unset", Key: entryKey}}
	} else if len(list(p.after, allowKey)) == 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("if an included file has a list %s, add %q to it", allowKey, ID))
	}
	if len(p.Edits) == 0 {
		p.Method, p.Why = Unchanged, ""
	}
	return nil
}

// Apply carries the plan out. A running gateway reloads its config at once, so the
// plugin's folder is there for as long as the config names it.
func (p *Plan) Apply() error {
	for _, f := range p.files {
		if err := safefile.Write(filepath.Join(p.host.PluginDir, f.name), f.data, 0o600); err != nil {
			return err
		}
	}
	if p.Method == ByCommand || p.Method == InPlace {
		if err := p.editConfig(); err != nil {
			return err
		}
	}
	if p.Action == "remove" {
		return removeFiles(p.host.PluginDir)
	}
	return nil
}

func (p *Plan) editConfig() error {
	h := p.host
	if err := p.backUp(); err != nil {
		return fmt.Errorf("cannot back up %s, so it was left as it is: %w", h.Config, err)
	}
	if p.Method == ByCommand {
		return p.patchConfig()
	}
	if err := h.replace(p.before, p.after.Data); err != nil {
		return err
	}
	// Taking the plugin out must work even where the config is broken.
	if h.Command == "" || p.removing {
		return nil
	}
	err := h.config(nil, "validate")
	if err == nil {
		return nil
	}
	if undo := h.replace(p.after.Data, p.before); undo != nil {
		return fmt.Errorf("%w\nthe edit could not be undone (%w); the old config is %s", err, undo, p.Backup)
	}
	return fmt.Errorf("%w\n%s is as it was before", err, h.Config)
}

// patchConfig has OpenClaw make the edits. It refuses a patch that halves the config, as
// a removal from a small one would, so that goes in two steps.
func (p *Plan) patchConfig() error {
	h := p.host
	if err := h.unchangedSince(h.Config, p.before); err != nil {
		return err
	}
	steps := [][]Edit{p.Edits}
	at := slices.IndexFunc(p.Edits, func(e Edit) bool { return e.Key == runtimeKey })
	if p.removing && at > 0 {
		steps = [][]Edit{p.Edits[:at], p.Edits[at:]}
	}
	for _, edits := range steps {
		input, err := patch(p.after, edits)
		if err != nil {
			return err
		}
		if err := h.config(input, "patch", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

func (h Host) unchangedSince(path string, data []byte) error {
	now, err := readConfig(path)
	if err == nil && !bytes.Equal(now, data) {
		err = fmt.Errorf("another program has just changed %s; run this again", h.Config)
	}
	return err
}

// replace writes the config if it still holds old. It keeps the file's mode.
func (h Host) replace(old, data []byte) error {
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(h.Config); err == nil {
		mode = info.Mode().Perm()
	}
	return safefile.WriteIf(h.Config, data, mode, func(path string) error { return h.unchangedSince(path, old) })
}

// backUp copies the config. Copies are private: the config holds tokens.
func (p *Plan) backUp() error {
	if p.before == nil {
		return nil
	}
	path, made, err := p.backupPath()
	p.Backup = path
	if err != nil || made {
		return err
	}
	return safefile.Write(path, p.before, 0o600)
}

// backupPath returns the first free name for a copy of the config, or that of an
// earlier copy that is just the same.
func (p *Plan) backupPath() (path string, made bool, err error) {
	for n := 1; ; n++ {
		path := p.host.Config + ".agy-wrap-" + strconv.Itoa(n) + ".bak"
		old, err := safefile.Read(path, maxFileBytes)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return path, false, nil
		case err != nil:
			return "", false, err
		case slices.Equal(old, p.before):
			return path, true, nil
		}
	}
}
