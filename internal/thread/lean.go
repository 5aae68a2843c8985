package thread

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"agy-wrap/catalog"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/policy"
)

// A leanRecord lies among a conversation's own files, so it is forked, backed up and
// deleted with them. Later releases must keep reading it.
type leanRecord struct {
	Version int `json:"version"`
	policy.LeanAgent
}

func leanRecordPath(root, id string) string { return datadir.Generated(root, id, "agy-wrap-lean.json") }

// LeanAgentOf returns the agent that a conversation began with. It has no name unless one is recorded.
func LeanAgentOf(root, id string) (policy.LeanAgent, error) {
	const maxBytes = 32 << 20 // 4 MiB of instructions, all escaped.
	if !catalog.ValidID(id) {
		return policy.LeanAgent{}, nil
	}
	var record leanRecord
	path := leanRecordPath(root, id)
	if _, err := os.Lstat(path); err != nil {
		return policy.LeanAgent{}, nil //nolint:nilerr // No lean run can have written there.
	}
	err := datadir.ReadJSON(path, maxBytes, &record)
	if err == nil && (record.Version != 1 || !policy.IsLeanName(record.Name)) {
		err = fmt.Errorf("%s is damaged, or from a later agy-wrap", path)
	}
	if err != nil {
		return policy.LeanAgent{}, fmt.Errorf("cannot read the agent of lean conversation %s: %w; start a new conversation", id, err)
	}
	return record.LeanAgent, nil
}

// RecordLeanAgent stores the agent of a conversation, unless it has one or id names none.
func RecordLeanAgent(root, id string, agent policy.LeanAgent) error {
	if !catalog.ValidID(id) {
		return nil
	}
	path := leanRecordPath(root, id)
	_, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			err = datadir.WriteJSON(path, leanRecord{1, agent})
		}
	}
	if err != nil {
		return fmt.Errorf("cannot record the agent of lean conversation %s: %w", id, err)
	}
	return nil
}
