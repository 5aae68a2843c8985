package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/datadir"
)

// EmptyFolder returns the path at which agy starts in place of dir. It is in the first
// of places that lies outside any repository, or "" if none does. The path is the same
// for every run, because agy's -c goes by it, and what a model writes there must last.
func EmptyFolder(dir string, places ...string) string {
	sum := sha256.Sum256([]byte(resolved(dir)))
	for _, place := range places {
		path := filepath.Join(place, datadir.StandIns, hex.EncodeToString(sum[:8]))
		if filepath.IsAbs(path) && agy.RepositoryRoot(path) == "" && agy.RepositoryRoot(resolved(path)) == "" {
			return path
		}
	}
	return ""
}
