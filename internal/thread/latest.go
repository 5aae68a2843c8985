package thread

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/datadir"
	"agy-wrap/session"
)

// latest returns what -c means in dir as if there were no runs that keep out of it, or "".
func (l ledger) latest(dir string) string {
	for {
		id := session.Latest(l.root, dir)
		if id != "" && l.isListed(id) {
			earlier := slices.DeleteFunc(l.candidates(entry{Root: l.root, Dir: dir}), l.isListed)
			return append(earlier, "")[0]
		}
		// Otherwise it may have been that of a run which has left the ledger since.
		if id == "" || (catalog.Exists(l.root, id) && l.marks.isUsers(id)) || id == session.Latest(l.root, dir) {
			return id
		}
	}
}

// newestOf returns the latest conversation of dirs that was written last, or "".
func (l ledger) newestOf(dirs []string) (newest string) {
	for _, dir := range dirs {
		id := l.latest(dir)
		if newest == "" || lastWritten(l.root, id).After(lastWritten(l.root, newest)) {
			newest = id
		}
	}
	return newest
}

// neighbours returns the folders above and below dir that agy's cache knows. agy's own -c
// falls back to those.
func (l ledger) neighbours(dir string) []string {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	latest, _ := datadir.Latest(l.root) // What cannot be read names nothing.
	return slices.DeleteFunc(slices.Sorted(maps.Keys(latest)), func(other string) bool { return !datadir.Within(other, dir) && !datadir.Within(dir, other) })
}

// lastWritten returns the zero time for a conversation without a database.
func lastWritten(root, id string) (last time.Time) {
	for _, suffix := range []string{"", "-wal"} {
		info, err := os.Stat(datadir.Database(root, id) + suffix)
		if err == nil && catalog.ValidID(id) && info.Size() > 0 && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}
