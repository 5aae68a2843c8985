//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"agy-wrap/catalog"
	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/internal/test/testkit"
	"agy-wrap/internal/view"
)

// This process stands in for an agy that has its conversation open.
func TestSessionsWhileAgyWrites(t *testing.T) {
	h := testkit.User(t)
	writer, err := store.Create(h.Data(), store.Options{}, store.User("first"))
	if err == nil {
		defer writer.Close()
		err = writer.Append(store.User("second"))
	}
	if err != nil {
		t.Fatal(err)
	}
	if out := h.Must(t, 1, "", "sessions", "reset", "last"); !strings.Contains(out.Stderr, "is in use") {
		t.Errorf("reset said %q", out.Stderr)
	}

	follow := h.Command(t.Context(), "sessions", "show", "--follow", "--json", "--tail=1")
	stdout, _ := follow.StdoutPipe()
	if err := follow.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = follow.Wait() })
	items := json.NewDecoder(bufio.NewReader(stdout))
	for _, texts := range [][2]string{{"second", "third"}, {"third", "fourth"}} {
		var item catalog.Item
		if err := items.Decode(&item); err != nil || item.Text != texts[0] {
			t.Fatalf("followed %q, %v; want %q", item.Text, err, texts[0])
		}
		if err := writer.Append(store.Reply(texts[1], store.Usage{})); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSessionsFitTheTerminal(t *testing.T) {
	h := testkit.User(t)
	long := strings.Repeat("長い題名 and more ", 20)
	if _, err := store.Write(h.Data(), store.Options{Workspace: "/" + long}, store.User(long+"needle"+long), store.Reply("ok", store.Usage{Input: 200_000})); err != nil {
		t.Fatal(err)
	}
	const columns = 56
	onTerminal := func(noColor string, args ...string) string {
		cmd := h.Command(t.Context(), append([]string{"sessions"}, args...)...)
		cmd.Env = h.Env.With("NO_COLOR", noColor)
		terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: columns})
		if err != nil {
			t.Skip("no terminal:", err)
		}
		defer terminal.Close()
		out, _ := io.ReadAll(terminal) // Linux ends it with an error.
		if err := cmd.Wait(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return string(out)
	}
	for _, args := range [][]string{{"list"}, {"status"}, {"usage"}, {"search", "needle"}} {
		plain := onTerminal("1", args...)
		if strings.Contains(plain, "\x1b") || !strings.Contains(onTerminal("", args...), "\x1b[") {
			t.Errorf("%s: colour does not follow NO_COLOR", args)
		}
		for line := range strings.Lines(plain) {
			if view.Width(strings.TrimRight(line, "\r\n")) > columns {
				t.Errorf("%s: %q is too wide", args, line)
			}
		}
	}
}

func TestAKilledResetLosesNothing(t *testing.T) {
	h := testkit.User(t)
	id, err := store.Write(h.Data(), store.Options{}, store.User("precious"))
	const files = 1500
	brain := filepath.Join(h.Data(), "brain", id)
	for i := 0; i < files && err == nil; i++ {
		err = os.WriteFile(filepath.Join(brain, fmt.Sprint(i, ".md")), []byte("x"), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	// killWhen kills a command as soon as it has made a path appear or vanish.
	killWhen := func(path string, exists bool, args ...string) {
		cmd := h.Command(t.Context(), append([]string{"sessions"}, args...)...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		done := make(chan error, 1)
		go func() { done <- cmd.Wait() }()
		for len(done) == 0 {
			if _, err := os.Stat(path); (err == nil) == exists {
				_ = cmd.Process.Kill()
				break
			}
		}
		<-done
	}
	killWhen(filepath.Join(h.Env.StateDir(), "backups", ".unfinished", "files"), true, "reset", id)
	killWhen(store.Path(h.Data(), id), false, "reset", id)
	_, _ = h.Run("", "sessions", "reset", id) // Nothing is left to do if the kill came late.
	killWhen(brain, true, "restore", id)
	_, _ = h.Run("", "sessions", "restore", id)

	artifacts := h.Must(t, 0, "", "sessions", "artifacts", id, "--json").Stdout
	shown := h.Must(t, 0, "", "sessions", "show", id, "--json").Stdout
	if n := strings.Count(artifacts, `"name"`); n != files || !strings.Contains(shown, `"source": "database"`) || !strings.Contains(shown, "precious") {
		t.Errorf("%d of %d files, and %s", n, files, shown)
	}
}
