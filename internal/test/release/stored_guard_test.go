package release

import (
	"path/filepath"
	"testing"
)

func (u *user) guardPlugin() string {
	return filepath.Join(u.home, ".gemini", "config", "plugins", "agy-wrap-context-guard")
}

// guardMessage returns what hooks tell the model in a conversation whose context
// holds that many of 100,000 tokens.
func (u *user) guardMessage(tokens string) string {
	u.t.Helper()
	u.needShell()
	u.setenv("AGYSIM_CONTEXT_LIMIT", "100000")
	u.run("-p", "sim: tokens "+tokens+"; say Noted.")
	u.run("--conversation", u.recorded("conversation"), "-p", "Go on.")
	return u.recorded("injected")
}

// The stored hook warns from 40%, where the default is 68%.
func TestStoredGuardHookAnswers(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/guard")
	wantEqual(t, "the message at 30%", u.guardMessage("30000"), "")
	if u.guardMessage("50000") == "" {
		t.Error("no message at 50%")
	}
}

func TestStoredGuardIsUpdated(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	oldBinary := filepath.Join(u.home, "old", "agy-wrap")
	u.unpack("stored/guard", oldBinary)
	u.run("setup", "context-guard")
	wantLacks(t, "the plugin", readTree(t, u.guardPlugin()), oldBinary)
	if u.guardMessage("70000") == "" {
		t.Error("no message at 70%")
	}
}

func TestStoredGuardIsRemoved(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/guard")
	u.run("setup", "context-guard", "--remove")
	wantGone(t, u.guardPlugin())
}
