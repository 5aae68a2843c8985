package quota

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/text"
)

const spentVersion = 1

// A Spent is a pool in which a turn has met its quota. Its JSON is public.
type Spent struct {
	Pool   string        `json:"pool"`
	SignIn config.SignIn `json:"sign_in"`
	Seen   time.Time     `json:"seen"`
	Reset  time.Time     `json:"reset_time"`
}

// Describe says in a line how the pool stands at now.
func (s Spent) Describe(now time.Time) string {
	return fmt.Sprintf("a turn found the quota of %s spent (sign-in: %s); it resets in %s",
		text.Line(s.Pool), text.Line(string(s.SignIn)), s.Reset.Sub(now).Round(time.Second))
}

type spentFile struct {
	Version int `json:"version"`
	Spent
}

// A Memory keeps the spent pools for all the runs of one agy folder, in a file each.
type Memory struct{ dir string }

// NewMemory returns the memory, in the wrapper's state folder, for agy's data folder.
func NewMemory(stateDir, dataDir string) Memory {
	if stateDir == "" {
		return Memory{}
	}
	return Memory{filepath.Join(stateDir, "spent", digest(dataDir))}
}

func digest(s string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(s))) }

func (m Memory) path(signIn config.SignIn, pool string) string {
	return filepath.Join(m.dir, digest(string(signIn)+" "+pool)+".json")
}

// Mark remembers s until its reset.
func (m Memory) Mark(s Spent) error {
	if m.dir == "" {
		return errors.New("there is no state folder")
	}
	return datadir.WriteJSON(m.path(s.SignIn, s.Pool), spentFile{spentVersion, s})
}

// Empty reports whether nothing is remembered, at the cost of one system call or so.
func (m Memory) Empty() bool {
	entries, _ := os.ReadDir(m.dir)
	return len(entries) == 0
}

// Until returns when a pool comes back, or the zero time if it is not remembered.
func (m Memory) Until(signIn config.SignIn, pool string) time.Time {
	return m.read(m.path(signIn, pool)).Reset
}

// Clear forgets a pool on which a turn has succeeded. A turn that began before the
// pool was found spent proves nothing.
func (m Memory) Clear(signIn config.SignIn, pool string, began time.Time) {
	path := m.path(signIn, pool)
	if m.dir != "" && m.read(path).Seen.Before(began) {
		_ = os.Remove(path) // At worst it stays until its reset.
	}
}

// All returns the pools that are spent at now, the first to come back first.
func (m Memory) All(now time.Time) (all []Spent) {
	entries, _ := os.ReadDir(m.dir)
	for _, e := range entries {
		s := m.read(filepath.Join(m.dir, e.Name()))
		if filepath.Ext(e.Name()) == ".json" && s.Reset.After(now) {
			all = append(all, s)
		}
	}
	slices.SortFunc(all, func(a, b Spent) int { return cmp.Or(a.Reset.Compare(b.Reset), strings.Compare(a.Pool, b.Pool)) })
	return all
}

// read takes a file that is missing, damaged or of a later format for no memory: the
// next turn then asks agy, and writes it anew. So too a mark from the future, since
// the clock that dated its reset was wrong.
func (m Memory) read(path string) Spent {
	var f spentFile
	if m.dir == "" || datadir.ReadJSON(path, 4<<10, &f) != nil || f.Version != spentVersion || f.Seen.After(time.Now()) {
		return Spent{}
	}
	return f.Spent
}
