package store

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

func lastPath(root string) string { return filepath.Join(root, "cache", "last_conversations.json") }

// Last reads the cache behind "agy -c": the latest conversation of each working directory.
func Last(root string) (map[string]string, error) {
	last := map[string]string{}
	data, err := os.ReadFile(lastPath(root))
	if errors.Is(err, fs.ErrNotExist) {
		return last, nil
	}
	if err != nil {
		return nil, err
	}
	return last, json.Unmarshal(data, &last)
}

// SetLast makes id the latest conversation of dir. It takes no lock, so of two
// simultaneous updates one may be lost.
func SetLast(root, dir, id string) error {
	last, err := Last(root)
	if err != nil || last == nil {
		last = map[string]string{} // a damaged cache starts again
	}
	last[dir] = id
	data, err := json.MarshalIndent(last, "", "  ")
	if err != nil {
		return err
	}
	path := lastPath(root)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temp := path + "." + NewID()
	if err := os.WriteFile(temp, data, 0o644); err != nil {
		return err
	}
	return os.Rename(temp, path)
}
