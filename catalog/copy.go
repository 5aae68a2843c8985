package catalog

import (
	"fmt"
	"os"
	"slices"
)

// CopyTo writes the database as it stands, with what is still in its write-ahead log,
// to a file at path, which it replaces. agy may be writing meanwhile.
func (c *Conversation) CopyTo(path string) error {
	return withDatabase(c.db.path, func(db *database) error {
		_ = os.Remove(path) // VACUUM refuses a file that stays.
		if _, err := db.first("VACUUM INTO ?", path); err != nil {
			return err
		}
		if (db.unlocked || db.copyDir != "") && db.torn() {
			return fmt.Errorf("%s keeps changing; try again", db.path)
		}
		return nil
	})
}

// Origins returns the conversations that made its steps. For a fork these are all that
// it descends from, where [Summary.ForkOf] is only the first.
func (c *Conversation) Origins() (ids []string, err error) {
	for r, err := range c.db.rows("SELECT metadata FROM steps") {
		if err != nil {
			return nil, err
		}
		owner := decodeMetadata(0, r.message(0)).owner
		if owner != "" && !slices.Contains(ids, owner) {
			ids = append(ids, owner)
		}
	}
	return ids, nil
}
