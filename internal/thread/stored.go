package thread

import (
	"iter"
	"strings"

	"agy-wrap/catalog"
	"agy-wrap/internal/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/prompt/frame"
	"agy-wrap/internal/text"
	"agy-wrap/internal/turn"
	"agy-wrap/session"
)

// A stored is a conversation in agy's data folder. It is opened when it is first
// read, and damage costs one warning and reads as the end.
type stored struct {
	root, id string
	notes    *note.List

	db              *catalog.Conversation
	opened, damaged bool
}

// open returns nil if the conversation cannot be read.
func (s *stored) open() *catalog.Conversation {
	if !s.opened {
		db, err := catalog.Open(s.root, s.id)
		s.db, s.opened = db, true
		s.check(err)
	}
	return s.db
}

func (s *stored) close() {
	if s != nil && s.db != nil {
		s.db.Close()
	}
}

func (s *stored) check(err error) {
	if err != nil && !s.damaged {
		s.damaged = true
		s.notes.Warnf("cannot read conversation %s, so it is resumed with nothing left out: %v", s.id, err)
	}
}

// size returns the bytes that count against limit.
func (s *stored) size(limit int64) int64 {
	if s.open() == nil {
		return 0
	}
	size, err := turn.SizeOf(s.db, limit)
	s.check(err)
	return size
}

// empty reports whether not even a first message has arrived.
func (s *stored) empty() bool { return !s.hasMessage() && (s.db == nil || !s.damaged) }

// hasMessage reports whether one can be read since the last compaction.
func (s *stored) hasMessage() bool {
	for range s.past().Recent {
		return true
	}
	return false
}

// past returns what the conversation has seen. A nil s is a new conversation.
func (s *stored) past() prompt.Past {
	if s == nil {
		return prompt.Past{}
	}
	return prompt.Past{ID: s.id, Recent: s.items((*catalog.Conversation).Recent), History: s.items((*catalog.Conversation).History)}
}

func (s *stored) items(read func(*catalog.Conversation) iter.Seq2[catalog.Item, error]) iter.Seq[catalog.Item] {
	return func(yield func(catalog.Item) bool) {
		if s.open() == nil {
			return
		}
		for item, err := range read(s.db) {
			s.check(err)
			if err != nil || !yield(item) {
				return
			}
		}
	}
}

func readRecap(root, id string) (*session.Recap, error) {
	db, err := catalog.Open(root, id)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	return session.ReadRecap(db)
}

// EndsInPrompt reports whether sent is the latest prompt that the model has in a conversation.
// agy may have failed before it stored that, or another run may have had a turn since.
func EndsInPrompt(root, id, sent string) bool {
	db := &stored{root: root, id: id, notes: new(note.List)}
	defer db.close()
	for item := range db.past().Recent {
		blocks, _ := frame.Split(item.Text)
		isNote := len(blocks) > 0 && blocks[0].Kind == frame.CarryOn
		if item.Role == catalog.RoleUser && !isNote {
			return strings.TrimSpace(text.Comparable(item.Text)) == strings.TrimSpace(text.Comparable(sent))
		}
	}
	return false
}
