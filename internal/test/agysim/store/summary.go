package store

import (
	"database/sql"
	"errors"
	"path/filepath"
)

// OpenSummaries opens or creates agy's index of conversations, whose table
// conversation_summaries has only the columns that are read.
func OpenSummaries(root string) (*sql.DB, error) {
	db, err := sql.Open("sqlite", FileURI(filepath.Join(root, "conversation_summaries.db"))+"?_pragma=busy_timeout(10000)&_pragma=synchronous(OFF)")
	if err != nil {
		return nil, err
	}
	_, err = db.Exec(`CREATE TABLE IF NOT EXISTS conversation_summaries (conversation_id text PRIMARY KEY, title text DEFAULT '',
		preview text DEFAULT '', step_count integer DEFAULT 0, workspace_uris text DEFAULT '', agent_name text DEFAULT '',
		parent_conversation_id text DEFAULT '')`)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}
