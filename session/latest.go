package session

import (
	"path/filepath"

	"agy-wrap/catalog"
	"agy-wrap/internal/datadir"
)

// Latest returns the conversation that agy last ran in the folder dir, or "".
// root is agy's data folder. Unlike agy's own -c, it never falls back to a
// parent or child folder, whose conversation may be someone else's.
func Latest(root, dir string) string {
	if root == "" {
		return ""
	}
	latest, _ := datadir.Latest(root) // What cannot be read names nothing.
	resolved, _ := filepath.EvalSymlinks(dir)
	for _, key := range []string{resolved, dir} {
		if id := latest[key]; catalog.ValidID(id) {
			return id
		}
	}
	return ""
}
