package catalog

import (
	"errors"
	"io/fs"
	"path/filepath"
)

// Agent returns the name of the custom agent with which a conversation began, and
// which it keeps when it is resumed. It returns "" if agy has recorded none.
func Agent(root, id string) (name string, err error) {
	err = withDatabase(filepath.Join(root, "conversation_summaries.db"), func(db *database) error {
		r, err := db.first("SELECT agent_name FROM conversation_summaries WHERE conversation_id = ?", id)
		if r != nil {
			name = r.text(0)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return name, err
}
