package datadir

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	"agy-wrap/internal/safefile"
)

const maxLatestBytes = 16 << 20

func latestPath(root string) string { return filepath.Join(root, "cache", "last_conversations.json") }

// Latest returns agy's cache for -c, which maps folders to conversations. With an error
// it is nil.
func Latest(root string) (latest map[string]string, err error) {
	if err := ReadJSON(latestPath(root), maxLatestBytes, &latest); err != nil {
		return nil, err
	}
	return latest, nil
}

var errChanged = errors.New("agy keeps changing its cache")

// EditLatest lets edit change the cache of [Latest], unless that is missing or damaged. agy
// takes no lock on it, so the edit is made again if agy writes meanwhile.
func EditLatest(root string, edit func(latest map[string]string)) (err error) {
	const attempts = 5
	for range attempts {
		err = editLatestOnce(latestPath(root), edit)
		if !errors.Is(err, errChanged) {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("-c may name the wrong conversation: %w", err)
	}
	return nil
}

func editLatestOnce(path string, edit func(map[string]string)) error {
	var before map[string]string
	data, _ := ReadFile(path, maxLatestBytes)
	if decode(path, data, &before) != nil || before == nil {
		return nil //nolint:nilerr // What cannot be read names nothing.
	}
	after := maps.Clone(before)
	edit(after)
	if maps.Equal(before, after) {
		return nil
	}
	edited, err := json.MarshalIndent(after, "", "  ")
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return safefile.WriteIf(path, edited, info.Mode().Perm(), func(old string) error {
		current, _ := safefile.Read(old, maxLatestBytes)
		if !bytes.Equal(current, data) {
			return errChanged
		}
		return nil
	})
}
