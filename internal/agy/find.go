package agy

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
)

// A Finder looks for the real agy, which is never the wrapper itself.
type Finder struct {
	Env environ.Env
	// Self is the path of the running binary.
	Self string
	// Skip lists programs that turned out to lead back to the wrapper.
	Skip []string
}

const findHint = "set AGY_WRAP_AGY, or agy in the config file, to the path of the real agy"

// Find returns the absolute path of the program that name stands for: a path,
// a name to look for on PATH and in agy's install folders, or "" for "agy".
func (f Finder) Find(name string) (string, error) {
	name = cmp.Or(name, "agy")
	var refused error
	for _, path := range f.Candidates(name) {
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case isPath(name) && info.IsDir():
			refused = exit.CannotRun.Errorf("%q is a folder; %s", path, findHint)
		case info.IsDir():
		case !executable(info):
			refused = exit.CannotRun.Errorf("%q is not executable; run chmod +x on it, or %s", path, findHint)
		case !f.isSelf(path, info):
			return path, nil
		case isPath(name):
			refused = exit.CannotRun.Errorf("%q is agy-wrap itself; %s", path, findHint)
		}
	}
	switch {
	case refused != nil:
		return "", refused
	case isPath(name):
		return "", exit.NotFound.Errorf("%q does not exist; %s", name, findHint)
	}
	return "", exit.NotFound.Errorf("%q is not on PATH or in agy's install folders; install the Antigravity CLI, or %s", name, findHint)
}

// NamesSelf reports whether starting name would start the wrapper.
func (f Finder) NamesSelf(name string) bool {
	for _, path := range f.Candidates(name) {
		if info, err := os.Stat(path); err == nil && !info.IsDir() && executable(info) {
			return f.isSelf(path, info)
		}
	}
	return false
}

// Candidates returns the paths where name may be, in order.
func (f Finder) Candidates(name string) []string {
	if runtime.GOOS == "windows" && !slices.Contains([]string{".exe", ".cmd", ".bat"}, strings.ToLower(filepath.Ext(name))) {
		// A batch file comes last, since it cannot be given every argument.
		paths := slices.Concat(f.places(name+".exe"), f.places(name+".cmd"), f.places(name+".bat"))
		if isPath(name) {
			paths = append(paths, f.places(name)...) // So that the error is about what is there.
		}
		return paths
	}
	return f.places(name)
}

func (f Finder) places(name string) []string {
	if isPath(name) {
		path, _ := filepath.Abs(name)
		return []string{path}
	}
	dirs := filepath.SplitList(f.Env.Get("PATH"))
	home := f.Env.Home()
	dirs = append(dirs, under(home, ".local", "bin"), under(home, ".gemini", "bin"),
		under(home, ".gemini", "antigravity-cli", "bin"), under(f.Env.Get("LOCALAPPDATA"), "agy", "bin"))
	var paths []string
	for _, dir := range dirs {
		// A relative entry would let the working directory pick the binary.
		if filepath.IsAbs(dir) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

func isPath(name string) bool { return filepath.Base(name) != name }

func executable(info fs.FileInfo) bool {
	return runtime.GOOS == "windows" || info.Mode()&0o111 != 0
}

// sniffBytes covers a short script whole, and the build id of a Go binary.
const sniffBytes = 16 << 10

// isSelf recognises a link to the wrapper, a copy of it, and a script that
// plainly hands its arguments to it. A [Trail] catches the rest, one exec later.
func (f Finder) isSelf(path string, info fs.FileInfo) bool {
	if slices.Contains(f.Skip, path) {
		return true
	}
	if info.Size() <= sniffBytes {
		return callsWrapper(head(path))
	}
	self, err := os.Stat(f.Self)
	if err != nil || self.Size() != info.Size() {
		return false
	}
	return os.SameFile(self, info) || bytes.Equal(head(f.Self), head(path))
}

func head(path string) []byte {
	data, _, _ := ReadStart(path, sniffBytes)
	return data
}

func callsWrapper(script []byte) bool {
	if !bytes.HasPrefix(script, []byte("#!")) {
		return false
	}
	for line := range strings.Lines(string(script)) {
		words := strings.Fields(strings.TrimPrefix(strings.TrimSpace(line), "exec "))
		if len(words) > 1 && filepath.Base(strings.Trim(words[0], `"'`)) == "agy-wrap" && slices.Contains(words, `"$@"`) {
			return true
		}
	}
	return false
}
