package main

import (
	"errors"
	"path/filepath"

	"agy-wrap/internal/test/agysim/store"
)

// summarize gives a new conversation its row in agy's index. agy's has only some of them:
// here those with a custom agent or an endpoint.
func (s *session) summarize() error {
	name := ""
	if s.agent != nil && !s.knobs.broken("agent-recorded") {
		name = s.agent.Name
	}
	if s.agent == nil && s.endpoint() == "" {
		return nil
	}
	db, err := store.OpenSummaries(s.dataDir())
	if err != nil {
		return err
	}
	_, err = db.Exec("INSERT INTO conversation_summaries (conversation_id, agent_name) VALUES (?, ?)", s.conversation.ID, name)
	if err == nil && s.knobs.broken("summary-fields") {
		_, err = db.Exec("ALTER TABLE conversation_summaries RENAME title TO name")
	}
	return errors.Join(err, db.Close())
}

// requireSummaries fails if the index has fewer rows than there are conversations.
func (s *session) requireSummaries() error {
	db, err := store.OpenSummaries(s.dataDir())
	if err != nil {
		return err
	}
	var rows int
	err = db.QueryRow("SELECT count(*) FROM conversation_summaries").Scan(&rows)
	if rows < len(children(filepath.Join(s.dataDir(), "brain"))) {
		err = s.refuseStart("the list of conversations is damaged")
	}
	return errors.Join(err, db.Close())
}
