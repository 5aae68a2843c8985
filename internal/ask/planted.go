package ask

import (
	"os"
	"path/filepath"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/safefile"
)

// checkoutOf returns the folder whose files may be a stranger's: the outermost repository
// around dir, or else dir. It returns "" for the home folder and those above it.
// dir has no links in it.
func checkoutOf(dir, home string) string {
	top := agy.RepositoryRoot(dir)
	if top == "" && (safefile.Within(home, dir) || dir == filepath.Dir(dir)) {
		return ""
	}
	// A repository of dotfiles does not make a checkout of all that is beside a project.
	for top != "" && (top == agy.RepositoryRoot(dir) || !safefile.Within(home, top)) && top != filepath.Dir(top) {
		dir, top = top, agy.RepositoryRoot(filepath.Dir(top))
	}
	return dir
}

// A linkSearch looks for the links inside a checkout that a path leads through.
type linkSearch struct {
	checkout string
	followed int
}

// first returns the first such link, or "". isFile says that it stands for the file itself,
// and not for a folder on the way. path is absolute. It is not cleaned, since ".." after
// a link starts from that link's target.
func (s *linkSearch) first(path string) (link string, isFile bool) {
	const maxLinks = 255
	dir, base := filepath.Split(path)
	if parent := strings.TrimRightFunc(dir, func(r rune) bool { return r == '/' || r == filepath.Separator }); len(parent) > len(filepath.VolumeName(path)) {
		if link, _ := s.first(parent); link != "" {
			return link, false
		}
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", false
	}
	path = filepath.Join(dir, base)
	target, err := os.Readlink(path)
	switch {
	case err != nil || s.followed == maxLinks:
		return "", false
	case safefile.Within(dir, s.checkout):
		return path, true
	}
	s.followed++
	return s.first(from(dir, target))
}

// from returns path as seen from dir, without cleaning it.
func from(dir, path string) string {
	switch {
	case filepath.IsAbs(path):
		return path
	case path != "" && os.IsPathSeparator(path[0]): // On Windows, the root of dir's drive.
		return filepath.VolumeName(dir) + path
	}
	return dir + string(filepath.Separator) + path
}

// plantedLink is [linkSearch.first] for a path as the user gave it.
func plantedLink(name string) (link string, isFile bool) {
	dir, _ := os.Getwd()
	home, _ := os.UserHomeDir()
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved // The user's own way to the folder may be a link.
	}
	return (&linkSearch{checkout: checkoutOf(dir, home)}).first(from(dir, name))
}
