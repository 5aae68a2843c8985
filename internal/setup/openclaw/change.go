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

	"agy-wrap/internal/safefile"
	"agy-wrap/internal/setup/openclaw/json5"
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

// A Change is an installation or a removal, planned but not yet made.
type Change struct {
	// Plugin is what happens to the plugin's folder: add, update, remove or none.
	Plugin string
	Method Method
	Edits  []Edit
	// Why is the reason for [ByHand].
	Why string
	// Notes are about settings that are the user's to change.
	Notes []string
	// Backup is set by Apply to the copy of the config as it was, if it made one.
	Backup string

	host     Host
	removing bool
	files    []file
	// before is nil if there is no config file.
	before []byte
	after  *json5.Doc
}

// Install plans to write the plugin and to register it.
func (h Host) Install(p Plugin) (*Change, error) {
	installed, err := h.Installed()
	if err != nil {
		return nil, err
	}
	c := &Change{host: h, Plugin: "add", files: stale(h.PluginDir, p.files())}
	if len(c.files) == 0 {
		c.Plugin = "none"
	} else if installed.Exists {
		c.Plugin = "update"
	}
	return c, c.planEdits(h.additions, obstacles)
}

// Remove plans to undo [Host.Install].
func (h Host) Remove() (*Change, error) {
	c := &Change{host: h, Plugin: "none", removing: true}
	if err := c.planEdits(h.removals, leftovers); err != nil {
		return nil, err
	}
	// OpenClaw refuses a config that names a missing folder.
	if _, err := os.Stat(filepath.Join(h.PluginDir, settingsFile)); err == nil && c.Method != ByHand {
		c.Plugin = "remove"
	}
	return c, nil
}

func (h Host) readConfig() ([]byte, error) {
	data, err := safefile.Read(h.Config, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return append([]byte{}, data...), err
}

func (c *Change) planEdits(edits func(*json5.Doc) []Edit, notes func(*json5.Doc) []string) (err error) {
	h := c.host
	c.before, err = h.readConfig()
	if err != nil {
		return err
	}
	c.after, err = json5.Parse(c.before)
	if err != nil {
		return fmt.Errorf("%s: %w", h.Config, err)
	}
	c.Edits, c.Notes = edits(c.after), notes(c.after)
	if included(c.after) {
		return c.planIncluded()
	}
	for _, e := range c.Edits {
		if err := e.apply(c.after); err != nil {
			return fmt.Errorf("%s: %w", h.Config, err)
		}
	}
	info, err := os.Lstat(h.Config)
	linked := err == nil && info.Mode()&fs.ModeSymlink != 0
	switch {
	case len(c.Edits) == 0:
		c.Method = Unchanged
	case h.managedBy() != "":
		c.Method, c.Why = ByHand, h.managedBy()+" says that another program manages it"
	case h.Command != "" && !linked && (c.before == nil || json.Valid(c.before)):
		c.Method = ByCommand
	default:
		c.Method = InPlace
	}
	if c.before != nil && (c.Method == ByCommand || c.Method == InPlace) {
		c.Backup, _, _ = c.backupPath() // backUp reports the failure.
	}
	return nil
}

// planIncluded leaves a config in several files to the user: which of them
// should hold a key is their choice, and what the others hold is not known here.
func (c *Change) planIncluded() error {
	c.Method, c.Why = ByHand, "it takes settings from other files with $include"
	if c.removing {
		c.Edits = []Edit{{"remove", pathsKey, quote(c.host.PluginDir)}, {"remove", allowKey, quote(ID)}, {Op: "unset", Key: entryKey}}
	} else if len(list(c.after, allowKey)) == 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("if an included file has a list %s, add %q to it", allowKey, ID))
	}
	if len(c.Edits) == 0 {
		c.Method, c.Why = Unchanged, ""
	}
	return nil
}

// Apply makes the change. A running gateway reloads its config at once, so the
// plugin's folder is there for as long as the config names it.
func (c *Change) Apply() error {
	for _, f := range c.files {
		if err := safefile.Write(filepath.Join(c.host.PluginDir, f.name), f.data, 0o600); err != nil {
			return err
		}
	}
	if c.Method == ByCommand || c.Method == InPlace {
		if err := c.editConfig(); err != nil {
			return err
		}
	}
	if c.Plugin == "remove" {
		return removeFiles(c.host.PluginDir)
	}
	return nil
}

func (c *Change) editConfig() error {
	h := c.host
	if err := c.backUp(); err != nil {
		return fmt.Errorf("cannot back up %s, so it was left as it is: %w", h.Config, err)
	}
	if c.Method == ByCommand {
		return c.patchConfig()
	}
	if err := h.replace(c.before, c.after.Bytes()); err != nil {
		return err
	}
	// Taking the plugin out must work even where the config is broken.
	if h.Command == "" || c.removing {
		return nil
	}
	err := h.config(nil, "validate")
	if err == nil {
		return nil
	}
	if undo := h.replace(c.after.Bytes(), c.before); undo != nil {
		return fmt.Errorf("%w\nthe edit could not be undone (%w); the old config is %s", err, undo, c.Backup)
	}
	return fmt.Errorf("%w\n%s is as it was before", err, h.Config)
}

// patchConfig has OpenClaw make the edits. It refuses a patch that halves the config, as
// a removal from a small one would, so that goes in two steps.
func (c *Change) patchConfig() error {
	h := c.host
	if err := h.unchangedSince(h.Config, c.before); err != nil {
		return err
	}
	steps := [][]Edit{c.Edits}
	at := slices.IndexFunc(c.Edits, func(e Edit) bool { return e.Key == runtimeKey })
	if c.removing && at > 0 {
		steps = [][]Edit{c.Edits[:at], c.Edits[at:]}
	}
	for _, edits := range steps {
		p, err := patch(c.after, edits)
		if err != nil {
			return err
		}
		if err := h.config(p, "patch", "--stdin"); err != nil {
			return err
		}
	}
	return nil
}

func (h Host) unchangedSince(path string, data []byte) error {
	now, err := Host{Config: path}.readConfig()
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
func (c *Change) backUp() error {
	if c.before == nil {
		return nil
	}
	path, made, err := c.backupPath()
	c.Backup = path
	if err != nil || made {
		return err
	}
	return safefile.Write(path, c.before, 0o600)
}

// backupPath returns the first free name for a copy of the config, or that of an
// earlier copy that is just the same.
func (c *Change) backupPath() (path string, made bool, err error) {
	for n := 1; ; n++ {
		path := c.host.Config + ".agy-wrap-" + strconv.Itoa(n) + ".bak"
		old, err := safefile.Read(path, maxFileBytes)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return path, false, nil
		case err != nil:
			return "", false, err
		case slices.Equal(old, c.before):
			return path, true, nil
		}
	}
}
