package prompt

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/text"
)

// mostListed bounds the walk, which a question in the home folder must not wait for.
const mostListed = 20_000

// ListFiles returns a list of the files in dirs for the model, the shallowest first. It
// follows no link, and runs nothing: git would run what a checkout's config names.
func ListFiles(dirs []string) []byte {
	var list bytes.Buffer
	left := mostListed
	for _, top := range dirs {
		fmt.Fprintf(&list, "In %s (a name that ends in / is a folder whose files are not listed):\n", text.Line(top))
		for queue := []string{""}; len(queue) > 0; queue = queue[1:] {
			entries, whole := readSome(filepath.Join(top, queue[0]), left)
			left -= len(entries)
			for _, e := range entries {
				name := path.Join(queue[0], e.Name())
				switch {
				case !e.IsDir():
					list.WriteString(text.Line(name) + "\n")
				case isGenerated(e.Name()):
					list.WriteString(text.Line(name) + "/\n")
				default:
					queue = append(queue, name)
				}
			}
			if !whole {
				list.WriteString(text.Line(cmp.Or(queue[0], ".")) + "/\n")
			}
		}
	}
	return list.Bytes()
}

// HasFiles reports whether there is anything to list in dir.
func HasFiles(dir string) bool {
	entries, _ := readSome(dir, 1)
	return len(entries) > 0
}

// readSome returns up to limit entries of dir in order, and whether that is all of them.
func readSome(dir string, limit int) (entries []os.DirEntry, whole bool) {
	if limit <= 0 {
		return nil, false
	}
	entries, err := datadir.FirstEntries(dir, limit)
	return entries, len(entries) < limit && err == nil
}

// isGenerated knows the folders that hold a tool's files rather than the user's.
func isGenerated(name string) bool {
	return slices.Contains([]string{".git", ".hg", ".svn", ".jj", "node_modules", ".venv", "venv", "__pycache__", ".tox", ".cache", ".gradle", ".next"}, name)
}
