package stage

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agy-wrap/internal/leftover"
	"agy-wrap/internal/safefile"
)

// These two kinds of private data lie in the temporary folder without an entry in
// the ledger, because their makers know no state folder.
const (
	// copyPrefix starts a folder of [CopyFolder].
	copyPrefix = "agy-wrap-db-"
	// transcriptPrefix starts a chat's transcript from the OpenClaw plugin. The
	// gateway's process id follows, and a dot.
	transcriptPrefix = "agy-wrap-messages-"

	copyLock = "lock"
	// longestUse is the age past which something that shows no owner is left over.
	// Neither kind is read for nearly as long.
	longestUse = time.Hour
)

// CopyFolder makes a private folder for the copy of a database. [SweepTemp] spares
// it for as long as this process lives.
func CopyFolder() (dir string, remove func() error, err error) {
	dir, err = os.MkdirTemp("", copyPrefix)
	if err != nil {
		return "", nil, err
	}
	// A sweep may hold the lock for a moment. Without one, only age protects the copy.
	alive, _ := safefile.Acquire(filepath.Join(dir, copyLock), time.Second)
	return dir, func() error {
		alive.Release()
		return os.RemoveAll(dir)
	}, nil
}

// SweepTemp removes what [TempLeftovers] lists.
func SweepTemp(dir string, mostNames int) {
	for _, path := range TempLeftovers(dir, mostNames) {
		_ = os.RemoveAll(path)
	}
}

// TempLeftovers lists the copies and transcripts that this user's killed processes
// left in the temporary folder dir. It looks at mostNames of its entries, or with 0
// at all.
func TempLeftovers(dir string, mostNames int) (paths []string) {
	f, err := os.Open(dir + "/.") // Opening a pipe would never end.
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(mostNames)
	for _, name := range names {
		if !strings.HasPrefix(name, copyPrefix) && !strings.HasPrefix(name, transcriptPrefix) {
			continue
		}
		path := filepath.Join(dir, name)
		info, err := os.Lstat(path)
		if err == nil && ownedByUser(info) && (deadCopy(path, info) || deadTranscript(info)) {
			paths = append(paths, path)
		}
	}
	return paths
}

func deadCopy(path string, info fs.FileInfo) bool {
	number, isCopy := strings.CutPrefix(info.Name(), copyPrefix)
	if !isCopy || !info.IsDir() || strings.Trim(number, "0123456789") != "" {
		return false
	}
	// Before its first file a folder may not be locked yet.
	entries, _ := os.ReadDir(path)
	lock := filepath.Join(path, copyLock)
	if _, err := os.Lstat(lock); err != nil || len(entries) < 2 {
		return time.Since(info.ModTime()) > longestUse
	}
	free, err := safefile.Acquire(lock, 0)
	free.Release()
	return err == nil
}

func deadTranscript(info fs.FileInfo) bool {
	name := info.Name()
	if !strings.HasPrefix(name, transcriptPrefix) || !info.Mode().IsRegular() || filepath.Ext(name) != ".json" {
		return false
	}
	return leftover.OwnerEnded(name, transcriptPrefix, ".") || time.Since(info.ModTime()) > longestUse
}
