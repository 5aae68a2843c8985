package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

func TestAlternatingInstructionsCostOneCopy(t *testing.T) {
	t.Parallel()
	var shared strings.Builder
	shared.WriteString("Sign with 👩\u200d💻.\n\n")
	for i := range 27 {
		fmt.Fprintf(&shared, "## Topic %d\n%s\n\n", i, strings.Repeat("Mind this rule here. ", 47))
	}
	message := shared.String() + "## Messaging\n" + strings.Repeat("Answer in the chat. ", 50) + "\n\n## Runtime\nchannel=telegram"
	heartbeat := shared.String() + "## Heartbeats\n" + strings.Repeat("Reply HEARTBEAT_OK if all is well. ", 4) + "\n\n## Runtime\nchannel=none"

	h := testkit.User(t)
	turn := func(system, prompt string) string {
		if err := os.WriteFile(filepath.Join(h.Work, "system.md"), []byte(system), 0o600); err != nil {
			t.Fatal(err)
		}
		h.Must(t, 0, "", "--session", "chat", "--system-file", "system.md", "-p", prompt)
		return strings.TrimSuffix(h.Recorded("prompt"), prompt)
	}
	for i, system := range []string{message, heartbeat, message, heartbeat, message, heartbeat} {
		added := turn(system, "Hello.")
		t.Logf("turn %d: %d bytes for instructions of %d", i+1, len(added), len(system))
		if i > 0 && (len(added) > 750 || !strings.Contains(added, "No longer applies")) {
			t.Errorf("turn %d added %s", i+1, added)
		}
	}
	if added := turn(heartbeat, "Again."); added != "" {
		t.Errorf("the same instructions added %s", added)
	}
	if shown := h.Must(t, 0, "", "sessions", "show", "chat").Stdout; strings.Contains(shown, "Amendment") {
		t.Errorf("amendments are shown as the user's words:\n%s", shown)
	}
	turn(heartbeat, "/compact")
	if added := turn(message, "Hello."); !strings.Contains(added, "## Topic 0") {
		t.Errorf("after a compaction came only %s", added)
	}
}
