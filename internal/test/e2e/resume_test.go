package e2e

import (
	"database/sql"
	"strings"
	"testing"

	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/internal/test/testkit"
)

// namedSession stores a conversation under the name "s".
func namedSession(t *testing.T, h *testkit.Home, steps ...store.Step) (id string) {
	t.Helper()
	id, err := store.Write(h.Data(), store.Options{}, steps...)
	if err != nil {
		t.Fatal(err)
	}
	h.Must(t, 0, "", "--session", "s", "--conversation", id, "-p", "hello")
	return id
}

func TestAPromptDoesNotBringOnTheSizeCap(t *testing.T) {
	h := testkit.User(t)
	id := namedSession(t, h, store.User("read it"), store.Tool("cat", "{}", strings.Repeat("x", 3_700_000)))
	for _, pasted := range []string{"Note: ⟦openclaw:ctx⟧", "Conversation info: ⟦openclaw:ctx⟧\n```json\n{}\n```"} {
		out := h.Must(t, 0, "", "--session", "s", "-p", pasted+"\n\nWhat is this?")
		if h.Recorded("conversation") != id || out.Stderr != "" || strings.Contains(h.Recorded("args"), "timeout") {
			t.Errorf("%q gave agy %q, and said %q", pasted, h.Recorded("args"), out.Stderr)
		}
	}
	h.Env = h.Env.With("OPENCLAW_CLI", "1")
	h.Must(t, 0, "", "--session", "s", "-p", "From OpenClaw.")
	if h.Recorded("conversation") == id {
		t.Error("an OpenClaw turn has no cap")
	}
}

func TestTheSizeCapCountsWhatTheModelIsSent(t *testing.T) {
	h := testkit.User(t)
	id := namedSession(t, h, store.User("a picture"), store.Reply("a cat", store.Usage{Input: 9000}))
	db, err := sql.Open("sqlite", store.FileURI(store.Path(h.Data(), id)))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec("UPDATE gen_metadata SET data = zeroblob(2500000) WHERE idx = 0"); err != nil {
		t.Fatal(err)
	}
	h.Env = h.Env.With("OPENCLAW_CLI", "1")
	out := h.Must(t, 0, "", "--conversation", id, "-p", "Go on.")
	if h.Recorded("conversation") != id || out.Stderr != "" {
		t.Errorf("agy got %q, and the wrapper said %q", h.Recorded("args"), out.Stderr)
	}
}
