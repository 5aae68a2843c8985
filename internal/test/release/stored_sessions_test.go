package release

import (
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"strings"
	"testing"
)

// The conversations in stored/sessions and stored/backup.
const (
	replacedID  = "61b8a200-2c4c-40e2-95a1-f16e27471bfd"
	successorID = "a7dc4c1b-721e-4c32-a0db-e1a0142e447e"
	notesID     = "49d3f169-85e2-4b4f-abe0-aff737de7489"
	backedUpID  = "9ee0f434-8a0d-4973-aa55-25d34d411f03"
)

func TestStoredNamesResolve(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/sessions")
	for name, id := range map[string]string{"garden": successorID, "release notes/é": notesID} {
		wantEqual(t, "the conversation shown for "+name, u.show(name).ID, id)
		u.run("--session", name, "-p", "Go on.")
		u.wantConversation(id)
	}
}

func TestStoredNameCanBeForgotten(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/sessions")
	u.run("sessions", "forget", "garden")
	u.runWith(2, "", "sessions", "show", "garden")
}

func TestStoredLinkIsFollowed(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/sessions")
	u.run("--conversation", replacedID, "-p", "Go on.")
	u.wantConversation(successorID)
	wantEqual(t, "agy's prompt", u.recorded("prompt"), "Go on.")
}

func TestStoredBackupIsRestored(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/backup")
	type backup struct {
		ID    string `json:"id"`
		Root  string `json:"root"`
		Time  string `json:"time"`
		Bytes int64  `json:"bytes"`
	}
	var listed []backup
	u.runJSON(&listed, "sessions", "restore", "--json")
	want := backup{ID: backedUpID, Root: u.data, Time: "2026-12-26T09:18:24.201199625Z", Bytes: 50202}
	wantEqual(t, "backups", listed, []backup{want})

	u.run("sessions", "restore", backedUpID)
	for line := range strings.Lines(readFile(t, filepath.Join(u.work, "sums.txt"))) {
		wantSum, name, _ := strings.Cut(strings.TrimSpace(line), "  ")
		restored := readFile(t, filepath.Join(u.data, name))
		sum := sha256.Sum256([]byte(restored))
		wantEqual(t, "the checksum of "+name, hex.EncodeToString(sum[:]), wantSum)
	}
	u.run("--strict-resume", "--conversation", backedUpID, "-p", "Go on.")
	u.wantConversation(backedUpID)
}
