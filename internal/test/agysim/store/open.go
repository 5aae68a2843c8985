package store

import (
	"errors"
	"fmt"
	"time"
)

// Open resumes the conversation options.ID and returns its steps so far, with their
// type, status, time and usage, and the text of prompts, replies, errors and summaries.
func Open(root string, options Options) (*Conversation, []Step, error) {
	c := &Conversation{Options: options, root: root, latest: time.Now()}
	if err := c.connect("mode=rw"); err != nil {
		return nil, nil, err
	}
	steps, err := c.load()
	if err != nil {
		return nil, nil, errors.Join(fmt.Errorf("opening conversation %s: %w", c.ID, err), c.Close())
	}
	return c, steps, nil
}

func (c *Conversation) load() ([]Step, error) {
	err := c.db.QueryRow("SELECT trajectory_id, (SELECT coalesce(max(idx)+1,0) FROM gen_metadata) FROM trajectory_meta").
		Scan(&c.trajectory, &c.generations)
	if err != nil {
		return nil, err
	}
	rows, err := c.db.Query("SELECT idx, step_payload FROM steps ORDER BY idx")
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	var steps []Step
	for rows.Next() {
		var index int
		var payload []byte
		if err := rows.Scan(&index, &payload); err != nil {
			return nil, err
		}
		step := decodeStep(payload)
		if owner := message(payload).getStr(5, 20, 4); owner != c.ID {
			step.InheritedFrom = owner
		}
		steps = append(steps, step)
		c.steps, c.latest = index+1, step.Time
		if step.Type == TypeUser {
			c.turns++
		}
	}
	return steps, rows.Err()
}

func decodeStep(m message) Step {
	return Step{
		Type:   Type(m.getNum(1)),
		Status: Status(m.getNum(4)),
		Time:   time.Unix(int64(m.getNum(5, 1, 1)), int64(m.getNum(5, 1, 2))),
		Text:   m.getStr(19, 3, 1) + m.getStr(20, 1) + m.getStr(24, 3, 1) + m.getStr(30, 5), // a step has only one of these
		Usage: Usage{
			Input: m.getNum(5, 9, 2), CacheRead: m.getNum(5, 9, 5),
			Output: m.getNum(5, 9, 3), Thinking: m.getNum(5, 9, 9),
		},
		TitleOnly: m.getNum(30, 9) == 1,
	}
}
