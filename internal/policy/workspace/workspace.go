// Package workspace finds the code that agy would run from its workspaces, before
// the first model call and whatever its permissions say. It only reads, and takes
// whatever it cannot read for code.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/text"
	"agy-wrap/internal/view"
)

// A Set is the workspaces of one agy.
type Set struct {
	// Dir is its working directory, and Added the values of --add-dir.
	Dir   string
	Added []string
}

// Folders returns the [agy.CustomFolders] that agy reads for the whole set.
func (s Set) Folders() []string {
	folders, _ := s.foldersIn(s.all())
	return folders
}

// CodeInDir returns the code that agy finds by way of its working directory.
func (s Set) CodeInDir() Code { return s.codeIn(s.aroundDir()) }

// CodeInAdded returns the code that agy finds by way of one --add-dir.
func (s Set) CodeInAdded(added string) Code { return s.codeIn(s.readings(added)) }

func (s Set) codeIn(dirs []string) Code {
	folders, unchecked := s.foldersIn(dirs)
	return append(unchecked, scan(folders)...)
}

// aroundDir goes up from the working directory as the shell names it, and as it
// really lies. Which of the two agy goes by is not known.
func (s Set) aroundDir() []string {
	return append(agy.UpToRepository(s.Dir), agy.UpToRepository(resolved(s.Dir))...)
}

// readings returns the folders that added may mean. They differ if ".." follows a link.
func (s Set) readings(added string) []string {
	if filepath.IsAbs(added) {
		return []string{filepath.Clean(added), resolved(added)}
	}
	return []string{filepath.Join(s.Dir, added), s.Absolute(added), resolved(s.Dir + string(filepath.Separator) + added)}
}

// Roots returns the working directory, and each added folder as [Set.Absolute] gives it.
func (s Set) Roots() []string {
	roots := []string{s.Dir}
	for _, added := range s.Added {
		roots = append(roots, s.Absolute(added))
	}
	return roots
}

// Absolute returns a path that means from anywhere what path means in Dir.
func (s Set) Absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(resolved(s.Dir), path)
}

func (s Set) all() []string {
	dirs := s.aroundDir()
	for _, added := range s.Added {
		dirs = append(dirs, s.readings(added)...)
	}
	return dirs
}

// foldersIn returns the custom folders that dirs have, each once, and the files that may
// name more but cannot be read. agy does not follow a .agents that is a link out of the workspaces.
func (s Set) foldersIn(dirs []string) (folders []string, unchecked Code) {
	add := func(folder string, anywhere bool) {
		_, err := os.Stat(folder)
		listed := slices.ContainsFunc(folders, func(other string) bool { return other == folder || safefile.Same(other, folder) })
		holds := func(dir string) bool { return safefile.LeadsInto(folder, dir) }
		if !agy.Absent(err) && !listed && (err != nil || anywhere || slices.ContainsFunc(s.all(), holds)) {
			folders = append(folders, folder)
		}
	}
	for _, folder := range agy.CustomFolders(dirs...) {
		add(folder, false)
	}
	for _, dir := range dirs {
		personal, err := agy.PersonalFolders(dir)
		if err != nil {
			unchecked = append(unchecked, unreadable(agy.ProjectConfig(dir), err))
		}
		for _, folder := range personal {
			add(folder, true)
		}
	}
	return folders, unchecked
}

// resolved returns path without links, as far as it exists.
func resolved(path string) string {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		return target
	}
	path = filepath.Clean(path)
	if path == filepath.Dir(path) {
		return path
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}

// Code lists the files by which agy would start a program or a request.
type Code []File

// A File is a file or folder of [Code].
type File struct {
	Path string
	// Why is "" where the name says it.
	Why string
}

// String names the first files, each once, on one line that is safe for a terminal.
func (c Code) String() string {
	const most = 20
	var names []string
	for _, file := range c {
		name := fmt.Sprintf(`"%s"`, text.Line(file.Path))
		if file.Why != "" {
			name += " (" + text.Line(file.Why) + ")"
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return view.Some(names, most)
}

// scan asks the file system for each name that agy asks for, so that it finds another
// letter case just where agy would.
func scan(folders []string) (code Code) {
	for _, folder := range folders {
		if _, err := os.Stat(folder); err != nil {
			// It may have been the stand-in of a confined run that has just ended.
			if !agy.Absent(err) {
				code = append(code, unreadable(folder, err))
			}
			continue
		}
		for _, name := range []string{"hooks.json", "mcp_config.json", "plugins.json"} {
			path := filepath.Join(folder, name)
			if !declaresNothing(path) {
				code = append(code, File{Path: path})
			}
		}
		code = append(code, plugins(filepath.Join(folder, "plugins"))...)
		for _, agent := range agy.AgentsIn(folder) {
			switch {
			case agent.Err != nil:
				code = append(code, unreadable(agent.Path, agent.Err))
			case agent.Starts != "":
				code = append(code, File{agent.Path, "it has " + agent.Starts})
			}
		}
	}
	return code
}

// declaresNothing reports whether a JSON file is missing or plainly empty. It parses
// nothing, since agy's parser might see more.
func declaresNothing(path string) bool {
	const maxBytes = 256
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return agy.Absent(err)
	}
	data, whole, err := agy.ReadStart(path, maxBytes)
	compact := strings.Join(strings.Fields(string(data)), "")
	return err == nil && whole && slices.Contains([]string{"", "{}", `{"mcpServers":{}}`, `{"entries":[]}`}, compact)
}

// plugins takes all in dir for a plugin, but for plain files such as a README.
func plugins(dir string) (code Code) {
	entries, err := agy.Entries(dir)
	if err != nil {
		return Code{unreadable(dir, err)}
	}
	for _, path := range entries {
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() {
			code = append(code, File{Path: path})
		}
	}
	return code
}

func unreadable(path string, err error) File {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return File{path, "cannot be checked: " + text.First(err.Error(), 200)}
}
