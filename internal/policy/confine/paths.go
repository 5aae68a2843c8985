package confine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/datadir"
)

// Paths are absolute and have no symbolic links. A folder stands for all that is in it.
type Paths []string

// Cover reports whether path, which has no symbolic links, is one of p or lies in one.
func (p Paths) Cover(path string) bool {
	// Both are clean, and a plan asks this thousands of times.
	return slices.ContainsFunc(p, func(root string) bool {
		rest, inRoot := strings.CutPrefix(path, root)
		return inRoot && (rest == "" || rest[0] == '/' || root == "/")
	})
}

// deepest returns the length of the longest of p that covers path, or 0.
func (p Paths) deepest(path string) (length int) {
	for _, root := range p {
		if datadir.Within(path, root) {
			length = max(length, len(root))
		}
	}
	return length
}

// Outside returns those of the folders that p does not cover.
func (p Paths) Outside(folders ...string) []string {
	return slices.DeleteFunc(slices.Clone(folders), func(folder string) bool { return p.Cover(Resolved(folder)) })
}

// sorted has each path once, and a folder before what lies in it.
func (p Paths) sorted() Paths { return slices.Compact(slices.Sorted(slices.Values(p))) }

// outermost leaves out each path that lies in another. Only such a path could agy
// replace with a link before it is opened again, as for a retry.
func (p Paths) outermost() (kept Paths) {
	for _, path := range p.sorted() {
		if !kept.Cover(path) {
			kept = append(kept, path)
		}
	}
	return kept
}

// withNamed returns p and the named paths. It refuses one that leaves the others by a
// link in dir or in a writable folder: a checkout or an earlier run may have made that.
func (p Paths) withNamed(dir string, named []string) (Paths, error) {
	all := slices.Clone(p)
	for _, path := range named {
		all = append(all, resolve(dir, path))
	}
	untrusted := append(Paths{dir}, all...)
	planted := func(path string) bool { return slices.ContainsFunc(linksOnTheWay(dir, path), untrusted.Cover) }

	trusted := slices.Clone(p)
	for _, path := range slices.DeleteFunc(slices.Clone(named), planted) {
		trusted = append(trusted, resolve(dir, path))
	}
	for _, path := range named {
		if target := resolve(dir, path); !trusted.Cover(target) {
			return nil, fmt.Errorf("%s leads to %s by a link that a checkout or agy could have made; if you mean that path, give it instead", path, target)
		}
	}
	return trusted, nil
}

// expose reports whether p lets the file or folder at path be changed: it, a part of it,
// or a link that leads to it.
func (p Paths) expose(dir, path string) bool {
	target := resolve(dir, path)
	holdsPart := slices.ContainsFunc(p, Paths{target}.Cover)
	return p.Cover(target) || holdsPart || slices.ContainsFunc(linksOnTheWay(dir, path), p.Cover)
}

// absolute does not clean the path, since ".." after a link does not undo the link.
func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// resolve returns where path leads from dir, or will once it exists.
func resolve(dir, path string) string {
	target, _ := walk(absolute(dir, path))
	return target
}

// Resolved returns where an absolute path leads, or will once it exists.
func Resolved(path string) string { return resolve("/", path) }

// linksOnTheWay returns the place of each symbolic link that path leads through.
func linksOnTheWay(dir, path string) []string {
	_, links := walk(absolute(dir, path))
	return links
}

// walk follows an absolute path as the kernel does. What does not exist counts as a folder.
func walk(path string) (target string, links []string) {
	const maxLinks = 40 // Linux gives up there too.
	// A ".." could lead back from what does not exist to a link.
	if filepath.IsAbs(path) && !strings.Contains(path, "..") && hasNoLink(path) {
		return filepath.Clean(path), nil
	}
	target = "/"
	for names := strings.Split(path, "/"); len(names) > 0; {
		next := filepath.Join(target, names[0])
		names = names[1:]
		to, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			target = next
			continue
		}
		links = append(links, next)
		names = append(strings.Split(to, "/"), names...)
		if filepath.IsAbs(to) {
			target = "/"
		}
	}
	return target, links
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !agy.Absent(err)
}

// under returns the paths in dir of names, which blanks separate. There are none in a
// dir that is not absolute, such as an unset variable gives.
func under(dir, names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		if filepath.IsAbs(dir) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}
