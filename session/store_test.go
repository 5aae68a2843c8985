package session_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"agy-wrap/catalog"
	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/session"
)

func ExampleStore() {
	dir, err := os.MkdirTemp("", "sessions")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	s := session.Store{Dir: dir}
	_ = s.Bind(session.Ref{Name: "nightly review"}, session.Target{ID: "first"})
	// The first conversation grew too large, and a second took over.
	_ = s.Bind(session.Ref{ID: "first"}, session.Target{ID: "second", Previous: "first"})

	fmt.Println(s.Lookup("nightly review"))
	// Output: second <nil>
}

// Users have files like these, so every release must read them.
func TestStoredFormat(t *testing.T) {
	s := session.Store{Dir: t.TempDir()}
	for name, content := range map[string]string{
		"names/ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad.json": `{"version":1,"name":"abc","conversation":"one"}`,
		"links/one.json":   `{"version":1,"conversation":"two","previous":"one"}`,
		"links/later.json": `{"version":2}`,
	} {
		path := filepath.Join(s.Dir, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := s.Resolve(session.Ref{Name: "abc"}); got != (session.Target{ID: "two", Previous: "one"}) || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	if names, err := s.Names(); len(names) != 1 || names["abc"] != "two" || err != nil {
		t.Errorf("got %v, %v", names, err)
	}
	if _, err := s.Resolve(session.Ref{ID: "later"}); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("a later format gave %v", err)
	}
}

func TestRecapKeepsItsLimits(t *testing.T) {
	root := t.TempDir()
	steps := []store.Step{store.User("forgotten"), store.Compaction("the summary " + strings.Repeat("要", 20000))}
	for i := range 40 {
		steps = append(steps, store.User(fmt.Sprint("question ", i)), store.Reply(fmt.Sprint("answer ", i, strings.Repeat(" é", 400)), store.Usage{}))
	}
	id, err := store.Write(root, store.Options{}, steps...)
	if err != nil {
		t.Fatal(err)
	}
	c, err := catalog.Open(root, id)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	recap, err := session.ReadRecap(c)
	if err != nil {
		t.Fatal(err)
	}
	for _, limit := range []int{1 << 20, 15000, 5000, 600} {
		text := recap.Text(limit)
		if len(text) > limit || utf8.RuneCountInString(text) > 12000 || !utf8.ValidString(text) {
			t.Errorf("limit %d: %d bytes, %d characters", limit, len(text), utf8.RuneCountInString(text))
		}
		if !strings.Contains(text, "the summary") || !strings.Contains(text, "Assistant: answer 39") || strings.Contains(text, "question 0") {
			t.Errorf("limit %d: %q", limit, text)
		}
	}
	if text := recap.Text(50); text != "" {
		t.Errorf("with no room: %q", text)
	}
}

func TestTheHolderSweepsWhatAKilledWriterLeftOfAName(t *testing.T) {
	names, name := session.Store{Dir: t.TempDir()}, session.Ref{Name: "work"}
	if err := names.Bind(name, session.Target{ID: "abc"}); err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(names.Dir, "names")
	records, _ := os.ReadDir(dir)
	if err := os.WriteFile(filepath.Join(dir, "."+records[0].Name()+".agy-wrap-tmp1"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	release, err := names.Claim(name, 0)
	if err != nil {
		t.Fatal(err)
	}
	names.SweepTemps(name)
	release()
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != records[0].Name() {
		t.Errorf("there are %v", left)
	}
}
