package store

import (
	"database/sql"
	"errors"
	"path/filepath"
)

// SetAgent records a conversation's custom agent in agy's index of conversations.
// The table has only the columns that are read.
func SetAgent(root, id, agent string) error {
	db, err := sql.Open("sqlite", FileURI(filepath.Join(root, "conversation_summaries.db"))+"?_pragma=busy_timeout(10000)&_pragma=synchronous(OFF)")
	if err != nil {
		return err
	}
	_, err = db.Exec(`CREATE TABLE IF NOT EXISTS conversation_summaries (conversation_id text PRIMARY KEY, title text DEFAULT '',
		preview text DEFAULT '', step_count integer DEFAULT 0, workspace_uris text DEFAULT '', agent_name text DEFAULT '',
		parent_conversation_id text DEFAULT '')`)
	if err == nil {
		_, err = db.Exec("INSERT INTO conversation_summaries (conversation_id, agent_name) VALUES (?, ?)", id, agent)
	}
	return errors.Join(err, db.Close())
}
