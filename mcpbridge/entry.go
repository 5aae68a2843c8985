package mcpbridge

import (
	"fmt"
	"io/fs"
	"os/exec"
	"slices"
	"unicode/utf8"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/rawjson/jsonc"
)

const (
	// RelayName is the server name under which agy knows the relay.
	RelayName = "agy-wrap"
	// RelayArg is the argument with which agy starts the relay's command.
	RelayArg = "__relay"
)

// An Entry is the state of the relay's entry in a [File].
type Entry struct {
	// Installed is whether the file has the entry.
	Installed bool
	// Command is the program that the entry starts.
	Command string
	// Runnable is whether that program exists and may be executed.
	Runnable bool
	// Disabled is whether the user has switched the entry off.
	Disabled bool
}

// Entry looks at the relay's entry, without a lock or a write. A server of
// the user's own under that name is an error.
func (f File) Entry() (Entry, error) {
	_, doc, err := f.parse()
	if err != nil {
		return Entry{}, err
	}
	v, err := relayEntry(doc)
	if err != nil {
		return Entry{}, fmt.Errorf("%s: %w", f.Path, err)
	} else if v == nil {
		return Entry{}, nil
	}
	command, _ := v.Get("command").Text()
	disabled, _ := v.Get("disabled").Scalar()
	_, err = exec.LookPath(command)
	return Entry{Installed: true, Command: command, Runnable: err == nil, Disabled: disabled == "true"}, nil
}

// Install adds the relay's entry, or points the one that is there at command,
// and reports whether that changed the file.
func (f File) Install(command string) (changed bool, err error) {
	if !utf8.ValidString(command) {
		return false, fmt.Errorf("the path %q is not UTF-8, so JSON cannot name it; move the binary", command)
	}
	quoted := string(rawjson.Encode(command))
	return f.edit(func(doc *jsonc.Doc, _ *fs.FileMode) error {
		v, err := relayEntry(doc)
		if err != nil {
			return err
		}
		if v == nil {
			// -1 lifts agy's limit of 180 seconds a call: host tools can take longer.
			return doc.Add(serversKey, RelayName, `{"command": `+quoted+`, "args": ["`+RelayArg+`"], "timeoutSeconds": -1}`)
		}
		v = v.Get("command")
		if old, _ := v.Text(); old == command {
			return nil
		}
		return doc.Replace(v, quoted)
	})
}

// Uninstall takes the relay's entry out and reports whether it was there. If
// nothing else changed since [File.Install], the file is as it was before.
func (f File) Uninstall() (changed bool, err error) {
	if entry, err := f.Entry(); err != nil || !entry.Installed {
		return false, err
	}
	return f.edit(func(doc *jsonc.Doc, _ *fs.FileMode) error {
		if _, err := relayEntry(doc); err != nil {
			return err
		}
		return doc.Remove(serversKey, RelayName)
	})
}

func relayEntry(doc *jsonc.Doc) (*jsonc.Value, error) {
	servers := doc.Root.NonNull(serversKey)
	if servers != nil && !servers.IsObject() {
		return nil, doc.Errorf(servers, "%q must be an object", serversKey)
	}
	entry := servers.Get(RelayName)
	if entry != nil && !isRelay(entry) {
		return nil, doc.Errorf(entry, "the server %q is not the relay; give it another name", RelayName)
	}
	return entry, nil
}

func isRelay(v *jsonc.Value) bool {
	_, hasCommand := v.Get("command").Text()
	return hasCommand && slices.Equal(v.Get("args").StringList(), []string{RelayArg})
}
