package catalog

import (
	"fmt"
	"io/fs"
	"iter"
	"math"
	"os"
	"slices"
	"strings"

	"agy-wrap/internal/datadir"
)

// A Conversation is the open database of one conversation. It may not show
// what agy writes after it was first read: open it again for that. It is not
// safe for concurrent use.
type Conversation struct {
	db *database
	// reads counts the loops that are using db's connection.
	reads int
}

// Open opens a conversation's database. If there is none, the error matches
// [fs.ErrNotExist]. Damage shows only when the conversation is read.
func Open(root, id string) (*Conversation, error) {
	if !ValidID(id) {
		return nil, fmt.Errorf("%q is not a conversation id: %w", id, fs.ErrNotExist)
	}
	db, err := openDatabase(datadir.Database(root, id))
	if err != nil {
		return nil, err
	}
	return &Conversation{db: db}, nil
}

// Close releases the database.
func (c *Conversation) Close() error { return c.db.close() }

// Size returns the database's page count times its page size, in bytes, so
// that what is still in the write-ahead log counts.
func (c *Conversation) Size() (int64, error) { return c.db.size() }

// ContextBytes returns the stored size of what the model is still sent: the steps
// from the latest compaction on. It is never more than [Conversation.Size], which
// also counts earlier steps and agy's records of its requests.
func (c *Conversation) ContextBytes() (int64, error) {
	const sizes = "SELECT idx, length(step_payload), status, iif(step_type = 23, step_payload, NULL) FROM steps ORDER BY idx DESC"
	var total int64
	for r, err := range c.newestFirst(c.db.rows(sizes)) {
		if err != nil {
			return 0, err
		}
		total += r.int(1)
		if checkpoint := r.message(3); checkpoint != nil && compacts(r.int(2), checkpoint) {
			break
		}
	}
	return total, nil
}

// newestFirst yields the rows of a query whose columns are a step's index, in
// falling order, two numbers and the step's payload or NULL. If agy has written
// under the read, what looks like damage may be none, so the read goes on from a
// new connection.
func (c *Conversation) newestFirst(query iter.Seq2[row, error]) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		c.reads++
		defer func() { c.reads-- }()
		last := int64(math.MaxInt64)
		read := func() error {
			for r, err := range query {
				switch {
				case err != nil:
					return err
				case r.int(0) >= last:
					continue
				case !r.message(3).wellFormed():
					return fmt.Errorf("%s: step %d is damaged", c.db.path, r.int(0))
				}
				last = r.int(0)
				if !yield(r, nil) {
					break
				}
			}
			return nil
		}
		err := read()
		for attempt := 1; err != nil && attempt < readAttempts && c.reads == 1 && c.db.torn(); attempt++ {
			err = c.db.reopen()
			if err == nil {
				err = read()
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// wholeSteps selects what [decodeStep] takes.
const wholeSteps = "SELECT idx, step_type, status, step_payload FROM steps"

// backwards selects prompts, replies and checkpoints. The plus keeps SQLite off
// the index of types, which would make it sort them all.
const backwards = wholeSteps + " WHERE +step_type IN (14, 15, 23) ORDER BY idx DESC"

// Recent yields what the model still has before it, newest first: whole prompts
// as they were stored, the assistant's texts and, if there was one, the latest
// compaction with its summary. It ends there, or after an error. It reads no
// further than the caller pulls, and can be used again.
func (c *Conversation) Recent() iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for item, err := range c.History() {
			if !yield(item, err) || item.Role == RoleCompaction {
				return
			}
		}
	}
}

// Thinking returns the model's finished thinking from the step first on, oldest first.
// Its cost does not grow with what came before that step.
func (c *Conversation) Thinking(first int) (thoughts []Item, err error) {
	for r, err := range c.newestFirst(c.db.rows(backwards)) {
		if err != nil {
			return nil, err
		}
		if int(r.int(0)) < first {
			break
		}
		if text := thinking(r.message(3)); r.int(1) == typePlanner && !running(r.int(2)) && text != "" {
			thoughts = append(thoughts, Item{Index: int(r.int(0)), Role: RoleThinking, Text: text})
		}
	}
	slices.Reverse(thoughts)
	return thoughts, nil
}

// History is [Conversation.Recent] that goes on past compactions, to the start
// of the conversation.
func (c *Conversation) History() iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		for r, err := range c.newestFirst(c.db.rows(backwards)) {
			if err != nil {
				yield(Item{}, err)
				return
			}
			status, payload := r.int(2), r.message(3)
			item := Item{Index: int(r.int(0)), Time: payload.time(5, 1), Running: running(status)}
			switch r.int(1) {
			case typeUser:
				item.Role, item.Text = RoleUser, prompt(payload)
			case typePlanner:
				item.Role, item.Text = RoleAssistant, answer(payload)
				item.Final = status == statusDone && payload.at(20, 7) == nil
				if item.Text == "" {
					continue
				}
			case typeCheckpoint:
				if !compacts(status, payload) {
					continue
				}
				item.Role, item.Text = RoleCompaction, payload.text(30, 5)
			}
			if !yield(item, nil) {
				return
			}
		}
	}
}

// Sender returns who sent the system message that is step index: the id of a subagent's
// conversation, the name of a task, or "" for one of agy's own reminders. found is false
// if no such message is stored.
func (c *Conversation) Sender(index int) (sender string, found bool, err error) {
	for r, err := range c.newestFirst(c.db.rows(wholeSteps+" WHERE idx = ?", int64(index))) {
		if err != nil || r.int(1) != typeSystem {
			return "", false, err
		}
		text := systemText(r.message(3).text(114, 1))
		return senderIn(text), text != "", nil
	}
	return "", false, nil
}

// senderIn reads the header of "[Message] timestamp=T sender=ID priority=P content=TEXT".
func senderIn(message string) string {
	header, _, _ := strings.Cut(message, "content=")
	for field := range strings.FieldsSeq(header) {
		if sender, ok := strings.CutPrefix(field, "sender="); ok && sender != "system" {
			return sender
		}
	}
	return ""
}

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
