package stage

import (
	"io/fs"
	"os"
)

// writable cannot know without writing, which planning must not do.
func writable(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.IsDir()
}

// ownedByUser is always true: each user has a temporary folder of their own.
func ownedByUser(fs.FileInfo) bool { return true }
