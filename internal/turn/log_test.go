package turn

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"agy-wrap/internal/agy"
)

func TestASharedLogExplainsNothing(t *testing.T) {
	const (
		start   = "I0101 10:00:00.000001 67 server.go:1] Starting language server process with pid 1\n"
		cause   = "agent executor error: RESOURCE_EXHAUSTED (code 429)"
		failure = "E0101 10:00:02.000001 210 log.go:1] " + cause + "\n"
	)
	for name, c := range map[string]struct {
		named               bool
		before, after, want string
	}{
		"alone":                 {false, "", start + failure, cause},
		"beside an earlier run": {false, start, start + failure, ""},
		"beside a later run":    {false, "", start + start + failure, ""},
		"a reused --log-file":   {true, start, start + failure, cause},
	} {
		home, now, named := agy.Home{Data: t.TempDir()}, time.Now().Add(-time.Minute), ""
		path := filepath.Join(home.Logs(), now.Format("cli-20060102_150405.log"))
		if c.named {
			named = path
		}
		write := func(content string) {
			_ = os.MkdirAll(home.Logs(), 0o700) // The write reports a failure.
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		write(c.before)
		log := findLog(home, named, now)
		write(c.before + c.after)
		if got := log.cause(""); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
