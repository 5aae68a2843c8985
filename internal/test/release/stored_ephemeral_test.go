package release

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The conversations that the killed runs of stored/2b00d79/ephemeral and ephemeral-unread started.
const (
	ephemeralID = "9a683747-b4ce-4219-b57d-0e65a84f4b46"
	unreadID    = "5abaff4e-b506-4df8-abf3-c2b7ae1e0f75"
)

// agysFiles returns the paths in agy's data folder, one a line.
func (u *user) agysFiles() string {
	u.t.Helper()
	var paths strings.Builder
	check(u.t, filepath.WalkDir(u.data, func(path string, _ fs.DirEntry, err error) error {
		paths.WriteString(strings.TrimPrefix(path, u.data) + "\n")
		return err
	}))
	return paths.String()
}

// runAgy runs agy without the wrapper.
func (u *user) runAgy(args ...string) {
	u.t.Helper()
	cmd := exec.CommandContext(u.t.Context(), u.agy, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = u.work, u.kit.Env, u.t.Output()
	check(u.t, cmd.Run())
}

func TestStoredKilledRunIsFinished(t *testing.T) {
	t.Parallel()
	tests := []struct {
		// own is the user's conversation, and started the killed run's.
		fixture, entry, own, started string
	}{
		{"ephemeral", "pfpv7kljgfu2", "034406dd-7f02-498d-ae0a-e61b511fe8f2", ephemeralID},
		{"ephemeral-unread", "xa6zdk6cq4kq", "b2cdbe78-5f78-4466-9b8f-430ec0ad1d62", unreadID},
		{"ephemeral-fork", "gjtree74c3fo", "20e7d976-3da5-4a20-92e9-f251ef4de9e7", "0c76e8c6-61db-4162-b1eb-82382fab270d"},
		{"half-fork", "dgipdoqexd4v", "9efbd955-f7d2-4e94-835a-b19ea240783b", "38f05a11-e057-42aa-b6d0-2bde05448d5b"},
	}
	for _, test := range tests {
		t.Run(test.fixture, func(t *testing.T) {
			t.Parallel()
			u := userWith(t, "stored/2b00d79/"+test.fixture)
			wantContains(t, "agy's files before", u.agysFiles(), test.started)

			u.run("models")
			wantLacks(t, "agy's files", u.agysFiles(), test.started, test.entry)
			wantGone(t, u.state("ephemeral-v1", test.entry+".json"))
			wantEqual(t, "the user's own messages", u.messages(test.own), []string{"My own thread."})
			u.runAgy("-c", "-p", "Go on.")
			u.wantConversation(test.own)
		})
	}
}

func TestStoredKilledRunSparesALaterTurn(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/2b00d79/ephemeral-unread")
	u.runAgy("--conversation", unreadID, "-p", "Keep this.")
	u.run("models")
	wantEqual(t, "the messages", u.messages(unreadID), []string{"A side question.", "Keep this."})
}
