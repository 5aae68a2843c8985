package plan

import (
	"iter"

	"agy-wrap/catalog"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/turn"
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
func (s *stored) empty() bool {
	for range s.past().Recent {
		return false
	}
	return s.db == nil || !s.damaged
}

// past returns that of a new conversation for nil.
func (s *stored) past() prompt.Past {
	if s == nil {
		return prompt.Past{}
	}
	return prompt.Past{Recent: s.items((*catalog.Conversation).Recent), History: s.items((*catalog.Conversation).History)}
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
