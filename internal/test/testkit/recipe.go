package testkit

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agy-wrap/internal/agy"
)

// Recipe returns the first example below a heading of docs/scripting.md.
func Recipe(t testing.TB, heading string) string {
	t.Helper()
	root, _ := Root()
	page, err := os.ReadFile(filepath.Join(root, "docs", "scripting.md"))
	example := regexp.MustCompile("(?s)\n### " + heading + "\n.*?```\\w+\n(.*?)```").FindSubmatch(page)
	if example == nil {
		t.Fatalf("no recipe %q (%v)", heading, err)
	}
	return string(example[1])
}

// AwkwardNames are names of files that a batch must not stumble over, on Unix.
func AwkwardNames() []string {
	return []string{"two words", "it's \"so\"", "line\nbreak", "-o", "$(echo x); *", "{}", `back\slash`, "naïve 日本", strings.Repeat("長", 79)}
}

// A Receipt is a line of ask --json.
type Receipt struct {
	Conversation string `json:"conversation_id"`
	Wrap         struct {
		Verdict, Output string
		Attempts        int
		Cost            float64
		Usage           agy.Usage `json:"turn_usage"`
	}
}

// Receipts reads a file of them.
func Receipts(t testing.TB, path string) (all []Receipt) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var r Receipt
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatalf("%s has the line %q: %v", path, line, err)
		}
		all = append(all, r)
	}
	return all
}

// Turns returns how many turns the fake agy has been given.
func (h *Home) Turns() int { return strings.Count(h.Recorded("turns.jsonl"), "\n") }

// StoredTokens returns the input and output tokens of all the conversations that agy has stored.
func (h *Home) StoredTokens(t testing.TB) int64 {
	t.Helper()
	var report struct{ Total struct{ Usage agy.Usage } }
	if err := json.Unmarshal([]byte(h.Must(t, 0, "", "sessions", "usage", "--json").Stdout), &report); err != nil {
		t.Fatal(err)
	}
	return report.Total.Usage.Input + report.Total.Usage.Output
}

// Write stores a file, with the folders that it needs.
func Write(t testing.TB, path, content string) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.WriteFile(path, []byte(content), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}
