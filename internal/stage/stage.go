// Package stage keeps the private folder through which one run hands files to
// agy, and sweeps what killed runs left.
package stage

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/leftover"
	"agy-wrap/internal/safefile"
)

// prefix starts with the last printable ASCII character, to sort late.
const prefix = "~agy-wrap-"

// A Folder is planned first and created later.
type Folder struct {
	Path  string
	Files []File
}

// A File belongs in a private folder.
type File struct {
	Path string
	Data []byte
}

// Places returns the folders in which a private one is least in the way.
func Places(cacheDir string) []string { return []string{os.TempDir(), "/var/tmp", cacheDir} }

// Plan picks a path for a folder. agy sorts its workspaces and runs commands
// in the first, so the path must sort after all of them. The folders in prefer
// are tried before those in or beside the last workspace.
func Plan(workspaces, prefer []string) (*Folder, error) {
	var last string
	for _, dir := range workspaces {
		// Whether agy resolves links before it sorts is not known.
		abs, _ := filepath.Abs(dir)
		resolved, _ := filepath.EvalSymlinks(abs)
		last = max(last, abs, resolved)
	}
	name := prefix + strings.ToLower(rand.Text()[:12])
	for _, dir := range slices.Concat(prefer, []string{filepath.Join(last, ".git"), last, filepath.Dir(last)}) {
		resolved, err := filepath.EvalSymlinks(dir)
		if err != nil || !filepath.IsAbs(dir) || !writable(dir) {
			continue
		}
		for _, parent := range []string{resolved, dir} {
			if path := filepath.Join(parent, name); path > last {
				return &Folder{Path: path}, nil
			}
		}
	}
	return nil, fmt.Errorf("no writable folder sorts after %q, so agy would move its work to a staged one; set TMPDIR to a folder that does", last)
}

// Add plans a file with a slash-separated name, and returns its path.
func (f *Folder) Add(name string, data []byte) string {
	path := filepath.Join(f.Path, filepath.FromSlash(name))
	f.Files = append(f.Files, File{path, data})
	return path
}

// Create writes the folder, readable by the user alone, and notes it in the
// ledger folder so that [Sweep] finds it after a kill.
func (f *Folder) Create(ledger string) (remove func(), err error) {
	e := addEntry(ledger, f.Path)
	if err := os.Mkdir(f.Path, 0o700); err != nil {
		e.folder = "" // What is at that path is not ours.
		e.remove()
		return nil, err
	}
	files := f.Files
	// The folder may lie in a repository, where nothing should commit it.
	if agy.RepositoryRoot(filepath.Dir(f.Path)) != "" {
		files = append(slices.Clip(files), File{filepath.Join(f.Path, ".gitignore"), []byte("*\n")})
	}
	if err := Write(files); err != nil {
		e.remove()
		return nil, err
	}
	return e.remove, nil
}

// Write puts files in a private folder that exists.
func Write(files []File) error {
	for _, file := range files {
		if err := os.MkdirAll(filepath.Dir(file.Path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(file.Path, file.Data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// A ledger entry is a file with the folder's path, and a lock that is held for
// as long as the run lives. The lock on the whole ledger keeps a sweep from
// seeing an entry that is only half made.
const lockSuffix = ".lock"

// Ledger returns the ledger's place in the wrapper's state folder, or "".
func Ledger(stateDir string) string {
	if stateDir == "" {
		return ""
	}
	return filepath.Join(stateDir, "staged-v1")
}

// An entry is one in the ledger whose lock this process holds.
type entry struct {
	path string
	// folder is "" if the entry names none that may be deleted.
	folder  string
	release func()
}

// addEntry puts folder in the ledger. If that fails, the entry has no path, and only
// a kill leaves the folder behind.
func addEntry(ledger, folder string) entry {
	e := entry{folder: folder, release: func() {}}
	if ledger == "" {
		return e
	}
	whole, err := safefile.Acquire(ledger+lockSuffix, 10*time.Second)
	if err != nil {
		return e
	}
	defer whole.Release()
	path := filepath.Join(ledger, filepath.Base(folder))
	if alive, err := safefile.Acquire(path+lockSuffix, 0); err == nil {
		_ = os.WriteFile(path, []byte(folder), 0o600)
		e.path, e.release = path, alive.Release
	}
	return e
}

// remove deletes the folder, and then the entry. On Windows a file that is open
// stays, and the entry then leads a later sweep to it.
func (e entry) remove() {
	defer e.release()
	if os.RemoveAll(e.folder) == nil && e.path != "" {
		_ = os.Remove(e.path)
		e.release() // Windows removes no open file.
		_ = os.Remove(e.path + lockSuffix)
	}
}

// folderOf returns the folder in the ledger's entry of that name. It returns "" for a
// torn or edited entry, since nothing that such a one names may be deleted.
func folderOf(ledger, name string) string {
	data, _ := safefile.Read(filepath.Join(ledger, name), 1<<16)
	if filepath.Base(string(data)) != name {
		return ""
	}
	return string(data)
}

// Listed reports whether path is the private folder of a run. The name alone is no
// proof, since a checkout can have it too.
func Listed(ledger, path string) bool {
	name := filepath.Base(path)
	return ledger != "" && strings.HasPrefix(name, prefix) && folderOf(ledger, name) == path
}

// Sweep removes the folders of runs that are no longer alive.
func Sweep(ledger string) { eachDead(ledger, entry.remove) }

// Leftovers lists the folders that [Sweep] would remove.
func Leftovers(ledger string) (folders []string) {
	eachDead(ledger, func(e entry) {
		if e.folder != "" {
			folders = append(folders, e.folder)
		}
	})
	return folders
}

func eachDead(ledger string, visit func(entry)) {
	names := slices.DeleteFunc(leftover.Entries(ledger, lockSuffix), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	if len(names) == 0 {
		return
	}
	whole, err := safefile.Acquire(ledger+lockSuffix, 0)
	if err != nil {
		return // Another run is sweeping or adding, and a later one will look again.
	}
	defer whole.Release()
	tryLock := func(name string) (func(), error) {
		alive, err := safefile.Acquire(filepath.Join(ledger, name+lockSuffix), 0)
		return alive.Release, err
	}
	for name, release := range leftover.Dead(names, tryLock) {
		visit(entry{filepath.Join(ledger, name), folderOf(ledger, name), release})
	}
}
