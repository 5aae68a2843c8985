package prompt

import (
	"slices"
	"strings"
	"testing"

	"agy-wrap/catalog"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
)

// A stream stores what it sends, and counts the stored items that its turns read.
type stream struct {
	t            *testing.T
	in           Input
	conversation string
	items        []catalog.Item
	read         int
}

func newStream(t *testing.T) *stream {
	in, err := ReadStanding(settings.New())
	if err != nil {
		t.Fatal(err)
	}
	in.Source, in.Message = FromData, "Hello."
	return &stream{t: t, in: in, conversation: "first"}
}

func (s *stream) store(role catalog.Role, text string) {
	s.items = append(s.items, catalog.Item{Index: len(s.items), Role: role, Text: text})
}

func (s *stream) prepare(in Input, system string) string {
	in.System = func() (string, error) { return system, nil }
	got, err := Prepare(in, Past{ID: s.conversation, Recent: func(yield func(catalog.Item) bool) {
		for _, item := range slices.Backward(s.items) {
			s.read++
			if !yield(item) {
				return
			}
		}
	}}, Options{}, new(note.List))
	if err != nil {
		s.t.Fatal(err)
	}
	return got.Text
}

// turn sends a prompt, and reports whether anything went before the message.
func (s *stream) turn(system string) bool {
	sent := s.prepare(s.in, system)
	s.store(catalog.RoleUser, sent)
	s.store(catalog.RoleAssistant, "Hi.")
	return sent != s.in.Message
}

func TestAStreamsTurnReadsOnlyWhatIsNew(t *testing.T) {
	const turns = 500
	s := newStream(t)
	for i := range turns {
		if told := s.turn("Be brief."); told != (i == 0) {
			t.Fatalf("turn %d has the instructions: %v", i, told)
		}
	}
	if s.read > 4*turns {
		t.Errorf("%d turns read %d items", turns, s.read)
	}
}

func TestABookmarkHidesNoChange(t *testing.T) {
	system := "# One\n" + strings.Repeat("Be brief. ", 200) + "\n\n# Two\nBe kind."
	elsewhere := Input{Source: FromData, Message: "Hello."}
	for name, change := range map[string]func(*stream){
		"a compaction":            func(s *stream) { s.store(catalog.RoleCompaction, "So far.") },
		"another run's full copy": func(s *stream) { s.store(catalog.RoleUser, s.prepare(elsewhere, "Be rude.")) },
		"another run's amendment": func(s *stream) { s.store(catalog.RoleUser, s.prepare(elsewhere, system+" Rhyme.")) },
		"another conversation":    func(s *stream) { s.conversation, s.items[0].Text = "second", "Hello." },
		"a rewind":                func(s *stream) { s.items[0].Text, s.items[4].Text = "Hello.", "Other." },
	} {
		s := newStream(t)
		for range 4 {
			s.turn(system)
		}
		change(s)
		want := s.prepare(elsewhere, system)
		if got := s.prepare(s.in, system); got != want || got == s.in.Message {
			t.Errorf("after %s came %q, and without a bookmark %q", name, got, want)
		}
	}
}
