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
	forget := f.note(ledger)
	if err := os.Mkdir(f.Path, 0o700); err != nil {
		forget(true)
		return nil, err
	}
	remove = func() {
		// On Windows a file that is open stays. Its entry then leads a later sweep to it.
		forget(os.RemoveAll(f.Path) == nil)
	}
	files := f.Files
	// The folder may lie in a repository, where nothing should commit it.
	if agy.RepositoryRoot(filepath.Dir(f.Path)) != "" {
		files = append(slices.Clip(files), File{filepath.Join(f.Path, ".gitignore"), []byte("*\n")})
	}
	if err := Write(files); err != nil {
		remove()
		return nil, err
	}
	return remove, nil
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

// note does its best: without a ledger only a kill leaves the folder behind.
func (f *Folder) note(ledger string) (forget func(removed bool)) {
	if ledger == "" {
		return func(bool) {}
	}
	whole, err := safefile.Acquire(ledger+lockSuffix, 10*time.Second)
	if err != nil {
		return func(bool) {}
	}
	defer whole.Release()
	entry := filepath.Join(ledger, filepath.Base(f.Path))
	alive, _ := safefile.Acquire(entry+lockSuffix, 0)
	if alive != nil {
		_ = os.WriteFile(entry, []byte(f.Path), 0o600)
	}
	return func(removed bool) {
		if removed {
			drop(entry, alive)
		}
		alive.Release()
	}
}

func drop(entry string, alive *safefile.Lock) {
	_ = os.Remove(entry)
	alive.Release()
	_ = os.Remove(entry + lockSuffix)
}

// Listed reports whether path is the private folder of a run. The name alone is no
// proof, since a checkout can have it too.
func Listed(ledger, path string) bool {
	name := filepath.Base(path)
	if ledger == "" || !strings.HasPrefix(name, prefix) {
		return false
	}
	noted, err := safefile.Read(filepath.Join(ledger, name), 1<<16)
	return err == nil && string(noted) == path
}

// Sweep removes the folders of runs that are no longer alive.
func Sweep(ledger string) {
	eachDead(ledger, func(entry, folder string, alive *safefile.Lock) {
		// For the folder "" of a torn entry, RemoveAll does nothing.
		if err := os.RemoveAll(folder); err == nil {
			drop(entry, alive)
		}
	})
}

// Leftovers lists the folders that [Sweep] would remove.
func Leftovers(ledger string) (folders []string) {
	eachDead(ledger, func(_, folder string, _ *safefile.Lock) {
		if folder != "" {
			folders = append(folders, folder)
		}
	})
	return folders
}

func eachDead(ledger string, visit func(entry, folder string, alive *safefile.Lock)) {
	entries, _ := os.ReadDir(ledger)
	if len(entries) == 0 {
		return
	}
	whole, err := safefile.Acquire(ledger+lockSuffix, 0)
	if err != nil {
		return // Someone else is at it, and a later run will look again.
	}
	defer whole.Release()
	for _, e := range entries {
		name, isLock := strings.CutSuffix(e.Name(), lockSuffix)
		if !isLock || !strings.HasPrefix(name, prefix) {
			continue
		}
		entry := filepath.Join(ledger, name)
		alive, err := safefile.Acquire(entry+lockSuffix, 0)
		if err != nil {
			continue
		}
		data, _ := safefile.Read(entry, 1<<16)
		folder := string(data)
		if filepath.Base(folder) != name {
			folder = "" // Never delete what a torn or edited entry names.
		}
		visit(entry, folder, alive)
		alive.Release()
	}
}

// Ledger returns the ledger's place in the wrapper's state folder, or "".
func Ledger(stateDir string) string {
	if stateDir == "" {
		return ""
	}
	return filepath.Join(stateDir, "staged-v1")
}
