package thread

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"agy-wrap/catalog"
	"agy-wrap/internal/datadir"
	"agy-wrap/session"
)

// A delegated run works for another agent. Its conversations stay, but neither -c nor
// "last" leads to them. The ledger lists it while it runs, and each of its conversations
// gets a mark that lasts.

const markVersion = 1

// A mark says that a conversation is a delegation's.
type mark struct {
	Version int `json:"version"`
	// Dir is the folder of the run's caller, which agy may not record.
	Dir string `json:"dir"`
	// Adopted says that the user has resumed the conversation, so -c may mean it.
	Adopted bool `json:"adopted,omitempty"`
}

// marks are those in the state folder, which may be "".
type marks struct{ state string }

func (ms marks) path(id string) string { return filepath.Join(ms.state, "delegated-v1", id+".json") }

// read returns the zero mark for a conversation that has none.
func (ms marks) read(id string) (m mark) {
	const largest = 64 << 10
	if ms.state == "" || !catalog.ValidID(id) || datadir.ReadJSON(ms.path(id), largest, &m) != nil || m.Version != markVersion {
		return mark{}
	}
	return m
}

func (ms marks) write(id string, m mark) error { return datadir.WriteJSON(ms.path(id), m) }

// callerDir returns the folder for which a delegated run began the conversation, or "".
func (ms marks) callerDir(id string) string { return ms.read(id).Dir }

// isUsers reports whether -c or "last" may mean a conversation, as far as its mark says.
func (ms marks) isUsers(id string) bool {
	m := ms.read(id)
	return m.Dir == "" || m.Adopted
}

// adoptLatest notes that the user has resumed a delegation, if -c in dir means one that no
// listed run has. The caller has locked the meaning of -c.
func (l ledger) adoptLatest(dir string) error {
	id := session.Latest(l.root, dir)
	if l.marks.isUsers(id) || slices.ContainsFunc(l.entries(), func(e entry) bool { return slices.Contains(e.conversations(), id) }) {
		return nil
	}
	m := l.marks.read(id)
	m.Adopted = true
	return l.marks.write(id, m)
}

// markAll marks the conversations of a delegated run.
func (s *scratch) markAll() (err error) {
	for _, id := range s.conversations() {
		if s.DelegatedFrom != "" && s.store.ledger().marks.read(id).Dir == "" {
			err = errors.Join(err, s.store.ledger().marks.write(id, mark{Version: markVersion, Dir: s.DelegatedFrom}))
		}
	}
	return err
}

// keepAll ends a delegated run: it gives -c back, and takes the run out of the ledger.
func (s *scratch) keepAll() error {
	if err := errors.Join(s.markAll(), s.restoreLatest(s.conversations())); err != nil {
		return err // A later sweep tries again.
	}
	os.Remove(s.logPath())
	return s.unlist()
}
