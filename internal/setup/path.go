// Package setup connects the wrapper to programs that start agy.
package setup

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/safefile"
)

const (
	recordFormat = "agy-wrap path 1\n"
	maxBinary    = 256 << 20
)

// A Shim is the wrapper under the name agy, in a folder of its own.
type Shim struct {
	// Path is the shim, and Target the wrapper that it should stand for.
	Path, Target string

	// copied is for Windows, where a link needs privileges.
	copied bool
	// record holds the mark of what was put at Path, by which the shim is
	// recognised after the wrapper has moved or changed.
	record string
}

// A State is what is at a shim's path.
type State int

// The states.
const (
	Absent State = iota
	Current
	// Outdated stands for another agy-wrap, which may be gone.
	Outdated
	// Foreign was put there by someone else.
	Foreign
)

// NewShim returns the shim of the wrapper at self, whether it exists or not.
func NewShim(env environ.Env, self string) (Shim, error) {
	data := env.DataDir()
	if data == "" {
		return Shim{}, errors.New("there is no folder to keep the link in; set HOME or XDG_DATA_HOME")
	}
	s := Shim{
		Path: filepath.Join(data, "bin", "agy"), Target: lastingPath(env, self),
		copied: runtime.GOOS == "windows", record: filepath.Join(data, "path-record"),
	}
	if s.copied {
		s.Path += ".exe"
	}
	if InInstallFolder(env, s.Path) {
		return Shim{}, fmt.Errorf("%s leads to one of agy's install folders, where the wrapper puts nothing; remove that link, or set XDG_DATA_HOME", s.Dir())
	}
	return s, nil
}

// lastingPath prefers the wrapper's name on PATH to self, which a package
// manager may have put in a folder that goes with the next upgrade.
func lastingPath(env environ.Env, self string) string {
	for _, path := range (agy.Finder{Env: env}).Candidates("agy-wrap") {
		if safefile.Same(path, self) {
			return path
		}
	}
	return self
}

// InInstallFolder reports whether path lies in a folder that agy installs itself to.
func InInstallFolder(env environ.Env, path string) bool {
	return slices.ContainsFunc(agy.Finder{Env: env.Without("PATH")}.Candidates("agy"), func(installed string) bool {
		return safefile.Same(filepath.Dir(installed), filepath.Dir(path))
	})
}

// Dir returns the folder to put on PATH.
func (s Shim) Dir() string { return filepath.Dir(s.Path) }

// State looks at the shim's path.
func (s Shim) State() (State, error) {
	found, err := markOf(s.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return Absent, nil
	} else if err != nil {
		return Foreign, err
	}
	wanted, _, err := s.wanted()
	recorded, _ := safefile.Read(s.record, 1<<16)
	switch {
	case err != nil:
		return Foreign, err
	case found == wanted || safefile.Same(s.Path, s.Target):
		return Current, nil
	case string(recorded) == recordFormat+found:
		return Outdated, nil
	}
	return Foreign, nil
}

// markOf describes a link by its target and a file by its content.
func markOf(path string) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return "", err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(path)
		return linkMark(target), err
	case !info.Mode().IsRegular() || info.Size() > maxBinary:
		return "other", nil
	}
	data, err := safefile.Read(path, maxBinary)
	return copyMark(data), err
}

func linkMark(target string) string { return "link " + target }

func copyMark(data []byte) string { return fmt.Sprintf("copy %x", sha256.Sum256(data)) }

// wanted returns the mark of a current shim and, for a copy, its content.
func (s Shim) wanted() (mark string, content []byte, err error) {
	if !s.copied {
		return linkMark(s.Target), nil, nil
	}
	content, err = safefile.Read(s.Target, maxBinary)
	return copyMark(content), content, err
}

// Own is [Shim.State] for a caller that is about to change the shim.
func (s Shim) Own() (State, error) {
	state, err := s.State()
	if err == nil && state == Foreign {
		err = fmt.Errorf("%s was not put there by agy-wrap setup path, so it stays; move it away first", s.Path)
	}
	return state, err
}

// Install makes the shim current.
func (s Shim) Install() error {
	lock, err := safefile.Acquire(s.record+".lock", 10*time.Second)
	if err != nil {
		return err
	}
	defer lock.Release()
	state, err := s.Own()
	if err != nil || state == Current {
		return err
	}
	mark, content, err := s.wanted()
	if err != nil {
		return err
	}
	if s.copied {
		if err := safefile.Write(s.Path, content, 0o700); err != nil {
			return fmt.Errorf("%w; stop the hosts that are running it and try again", err)
		}
	} else if err := s.link(); err != nil {
		return err
	}
	return safefile.Write(s.record, []byte(recordFormat+mark), 0o600)
}

// link renames a new link into place: a host that looked in between would find
// the real agy instead, and run it without the user's restrictions.
func (s Shim) link() error {
	if err := os.MkdirAll(s.Dir(), 0o700); err != nil {
		return err
	}
	temp := filepath.Join(s.Dir(), ".agy-"+strings.ToLower(rand.Text()))
	if err := os.Symlink(s.Target, temp); err != nil {
		return err
	}
	defer os.Remove(temp)
	return safefile.Rename(temp, s.Path)
}

// Remove takes the shim away, and its folder if that is then empty.
func (s Shim) Remove() error {
	if state, err := s.Own(); err != nil || state == Absent {
		return err
	}
	if err := os.Remove(s.Path); err != nil {
		return err
	}
	os.Remove(s.record)
	if info, err := os.Lstat(s.Dir()); err == nil && info.IsDir() {
		os.Remove(s.Dir())
	}
	return nil
}
