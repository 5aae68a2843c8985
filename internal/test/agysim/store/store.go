// Package store writes conversations as agy stores them: a SQLite database of
// protobuf steps, and two JSONL transcripts. It serves the fake agy, tests and
// benchmarks, and shares no code with the readers that it is used to check.
//
// Every root is agy's data folder, normally ~/.gemini/antigravity-cli.
//
//	id, err := store.Write(root, store.Options{Workspace: dir},
//		store.User("hello"), store.Reply("hi", store.Usage{Input: 9000, Output: 3}))
package store

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	_ "modernc.org/sqlite" // the database driver
)

const schema = "CREATE TABLE `trajectory_meta` (`trajectory_id` text,`cascade_id` text,`trajectory_type` integer,`source` integer,PRIMARY KEY (`trajectory_id`));" +
	"CREATE TABLE `steps` (`idx` integer,`step_type` integer NOT NULL DEFAULT 0,`status` integer NOT NULL DEFAULT 0,`has_subtrajectory` numeric NOT NULL DEFAULT false,`metadata` blob,`error_details` blob,`permissions` blob,`task_details` blob,`render_info` blob,`step_payload` blob,`step_format` integer NOT NULL DEFAULT 0,PRIMARY KEY (`idx`));" +
	"CREATE INDEX `idx_steps_status` ON `steps`(`status`);" +
	"CREATE INDEX `idx_steps_step_type` ON `steps`(`step_type`);" +
	"CREATE TABLE `gen_metadata` (`idx` integer,`data` blob,`size` integer NOT NULL DEFAULT 0,PRIMARY KEY (`idx`));" +
	"CREATE TABLE `executor_metadata` (`idx` integer,`data` blob,PRIMARY KEY (`idx`));" +
	"CREATE TABLE `parent_references` (`idx` integer,`data` blob,PRIMARY KEY (`idx`));" +
	"CREATE TABLE `trajectory_metadata_blob` (`id` text DEFAULT \"main\",`data` blob,PRIMARY KEY (`id`));" +
	"CREATE TABLE `battle_mode_infos` (`idx` integer,`data` blob,PRIMARY KEY (`idx`));" +
	"PRAGMA user_version=1;"

// Model is a model's id and display name.
type Model struct {
	ID, Label string
}

// Options describes a conversation. Every field may be left zero.
type Options struct {
	ID           string    // default: a new UUID
	Created      time.Time // default: now
	Workspace    string    // an absolute path; print mode without --add-dir records none
	Parent       string    // makes this a subagent of that conversation
	ForkOf       string    // makes this a fork; also set InheritedFrom on the copied steps
	Model        Model     // default: Gemini 3.8 Flash (High)
	ContextLimit int       // default: 256,000
	NoTranscript bool      // write only the database
}

// Conversation is an open conversation. Until Close, appended steps are only in the WAL.
type Conversation struct {
	Options

	root                      string
	db                        *sql.DB
	trajectory, execution     string
	steps, generations, turns int
	latest                    time.Time
}

// NewID returns a random UUID.
func NewID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // documented never to fail
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// Path is the database of a conversation.
func Path(root, id string) string { return filepath.Join(root, "conversations", id+".db") }

// Write stores a finished conversation, with no side files, and returns its id. The
// database's modification time is that of the last step.
func Write(root string, options Options, steps ...Step) (string, error) {
	c, err := Create(root, options, steps...)
	if err != nil {
		return "", err
	}
	if err := c.Close(); err != nil {
		return "", err
	}
	return c.ID, os.Chtimes(Path(root, c.ID), c.latest, c.latest)
}

// Create starts a conversation and keeps it open. The steps given here go into the
// database file itself, in one transaction.
func Create(root string, options Options, steps ...Step) (*Conversation, error) {
	c := &Conversation{Options: options, root: root, trajectory: NewID()}
	c.ID = cmp.Or(c.ID, NewID())
	if c.Created.IsZero() {
		c.Created = time.Now()
	}
	c.latest = c.Created
	if err := os.MkdirAll(filepath.Dir(Path(root, c.ID)), 0o755); err != nil {
		return nil, err
	}
	if err := c.connect("mode=rwc&_pragma=journal_mode(OFF)"); err != nil {
		return nil, err
	}
	err := c.write(c.insertHeader, steps)
	if err == nil {
		_, err = c.db.Exec("PRAGMA journal_mode=WAL")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("creating conversation %s: %w", c.ID, err), c.Close())
	}
	return c, nil
}

func (c *Conversation) connect(query string) error {
	c.Model = cmp.Or(c.Model, Model{"gemini-3.8-flash-high", "Gemini 3.8 Flash (High)"})
	c.ContextLimit = cmp.Or(c.ContextLimit, 256_000)
	path, err := filepath.Abs(Path(c.root, c.ID))
	if err != nil {
		return err
	}
	c.db, err = sql.Open("sqlite", FileURI(path)+"?"+query+
		"&_pragma=busy_timeout(10000)&_pragma=synchronous(OFF)&_pragma=wal_autocheckpoint(0)&_txlock=immediate")
	if err != nil {
		return err
	}
	c.db.SetMaxOpenConns(1)
	return nil
}

func (c *Conversation) insertHeader(tx *sql.Tx) error {
	if _, err := tx.Exec(schema); err != nil {
		return err
	}
	if _, err := tx.Exec("INSERT INTO trajectory_meta VALUES (?,?,4,17)", c.trajectory, c.ID); err != nil {
		return err
	}
	if c.ForkOf != "" {
		// Only the kind and the named conversation are known; the field numbers are a guess.
		reference := message{}.str(1, c.ForkOf).num(5, 2)
		if _, err := tx.Exec("INSERT INTO parent_references VALUES (0,?)", []byte(reference)); err != nil {
			return err
		}
	}
	_, err := tx.Exec("INSERT INTO trajectory_metadata_blob VALUES ('main',?)", []byte(c.encodeTrajectory()))
	return err
}

// Len is the number of steps so far, and so the index of the next.
func (c *Conversation) Len() int { return c.steps }

// Append commits steps in one transaction.
func (c *Conversation) Append(steps ...Step) error {
	return c.write(func(*sql.Tx) error { return nil }, steps)
}

func (c *Conversation) write(prepare func(*sql.Tx) error, steps []Step) error {
	tx, err := c.db.Begin()
	if err != nil {
		return err
	}
	first := c.steps
	steps = slices.Clone(steps) // insert fills in defaults
	err = prepare(tx)
	for i := 0; err == nil && i < len(steps); i++ {
		err = c.insert(tx, &steps[i])
	}
	if err != nil {
		return errors.Join(err, tx.Rollback())
	}
	if err := tx.Commit(); err != nil || c.NoTranscript || len(steps) == 0 {
		return err
	}
	return c.appendTranscripts(first, steps)
}

func (c *Conversation) insert(tx *sql.Tx, s *Step) error {
	s.Status, s.Model = cmp.Or(s.Status, Done), cmp.Or(s.Model, c.Model)
	if s.Time.IsZero() {
		s.Time = c.latest.Add(time.Duration(min(c.steps, 1)) * time.Second)
	}
	c.latest = s.Time
	if s.Type == TypeUser {
		c.turns++
		c.execution = NewID()
	}
	index := c.steps
	c.steps++
	metadata := c.stepMetadata(index, *s)
	_, err := tx.Exec("INSERT INTO steps (idx,step_type,status,metadata,error_details,step_payload) VALUES (?,?,?,?,?,?)",
		index, int(s.Type), int(s.Status), []byte(metadata), []byte(errorDetails(*s)), []byte(encodePayload(index, *s, metadata)))
	if err != nil || s.Type != TypePlanner {
		return err
	}
	generation := c.encodeGeneration(index, *s)
	if _, err := tx.Exec("INSERT INTO gen_metadata VALUES (?,?,?)", c.generations, []byte(generation), len(generation)); err != nil {
		return err
	}
	c.generations++
	_, err = tx.Exec("INSERT OR REPLACE INTO executor_metadata VALUES (?,?)", max(c.turns-1, 0), []byte(c.encodeExecutor(index, s.Model)))
	return err
}

// Close folds the WAL into the database and removes the side files.
func (c *Conversation) Close() error { return c.db.Close() }

// Abandon closes the conversation but leaves the files as a killed agy does, with the
// appended steps only in the WAL. No one else may have the database open.
func (c *Conversation) Abandon() error {
	files := map[string][]byte{}
	for _, suffix := range []string{"", "-wal", "-shm"} {
		path := Path(c.root, c.ID) + suffix
		if data, err := os.ReadFile(path); err == nil { // there is no WAL before the first Append
			files[path] = data
		}
	}
	err := c.Close()
	for path, data := range files {
		err = errors.Join(err, os.WriteFile(path, data, 0o644))
	}
	return err
}
