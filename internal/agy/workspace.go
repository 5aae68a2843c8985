package agy

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"agy-wrap/internal/datadir"
)

// CustomFolders returns the paths from which agy would load the hooks, servers,
// plugins, agents, rules and skills of dirs. They need not exist.
func CustomFolders(dirs ...string) (folders []string) {
	for _, dir := range dirs {
		for _, name := range []string{".agents", ".agent", "_agents", "_agent"} {
			folders = append(folders, filepath.Join(dir, name))
		}
	}
	return folders
}

// UpToRepository returns dir, and its parents up to the top of its repository. For
// a working directory, these are where agy looks for [CustomFolders].
func UpToRepository(dir string) []string {
	dirs, top := []string{dir}, RepositoryRoot(dir)
	for top != "" && dir != top {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// RepositoryRoot returns the top folder of the git repository around dir, or "".
// A worktree's .git file counts, and a dangling link does not.
func RepositoryRoot(dir string) string {
	for {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
}

// Absent reports whether err says that there is nothing at a path.
func Absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

// Entries returns the paths of what is in dir, sorted, or none if dir is no
// folder. It fails for a folder so large that reading its files could take minutes.
func Entries(dir string) (paths []string, err error) {
	const most = 1000
	info, err := os.Stat(dir)
	if Absent(err) || (err == nil && !info.IsDir()) {
		return nil, nil
	}
	entries, err := datadir.FirstEntries(dir, most+1)
	if err != nil {
		return nil, err
	}
	if len(entries) > most {
		return nil, fmt.Errorf("it has more than %d entries", most)
	}
	for _, e := range entries {
		paths = append(paths, filepath.Join(dir, e.Name()))
	}
	return paths, nil
}

// ReadStart returns at most limit bytes of a file that may be a stranger's. It never
// opens a pipe or a device, nor a file of size 0, as the endless ones in /proc are.
func ReadStart(path string, limit int64) (data []byte, whole bool, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, false, err
	case !info.Mode().IsRegular():
		return nil, false, errors.New("it is not a regular file")
	case info.Size() == 0:
		return nil, true, nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, false, err
	}
	defer f.Close()
	data, err = io.ReadAll(io.LimitReader(f, limit))
	return data, info.Size() <= limit, err
}
