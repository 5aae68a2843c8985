package release

import (
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"agy-wrap/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// A user runs the current binary in a throwaway home. Its methods fail the test
// on any error.
type user struct {
	t   *testing.T
	kit *testkit.Home
	// home, work and temp are folders, and data is agy's data folder.
	home, work, temp, data string
	// wrapper and agy are the paths of the two binaries.
	wrapper, agy string
}

// newUser returns a user whose PATH has only the wrapper and the fake agy, so
// that no real host is found and changed.
func newUser(t *testing.T) *user {
	t.Helper()
	kit := testkit.User(t)
	u := &user{
		t: t, kit: kit,
		home: kit.Home, work: kit.Work, temp: kit.Temp, data: kit.Data(),
		wrapper: kit.Wrapper, agy: kit.Agy,
	}
	u.setenv("PATH", kit.Dir)
	u.setenv("TZ", "UTC")
	return u
}

// state returns a path in the wrapper's state folder.
func (u *user) state(names ...string) string {
	return filepath.Join(u.home, ".local", "state", "agy-wrap", filepath.Join(names...))
}

// needShell puts sh on PATH, for hooks. Windows finds its shell without.
func (u *user) needShell() {
	u.t.Helper()
	if runtime.GOOS != "windows" {
		u.setenv("PATH", u.kit.Dir+":/usr/bin:/bin")
	}
}

func (u *user) setenv(name, value string) {
	u.kit.Env = u.kit.Env.With(name, value)
}

func (u *user) unsetenv(name string) {
	u.kit.Env = u.kit.Env.Without(name)
}

// run returns the wrapper's stdout. It must exit with 0.
func (u *user) run(args ...string) string {
	u.t.Helper()
	return u.runWith(0, "", args...)
}

// runWith gives the wrapper stdin and returns its stdout. It must exit with code.
func (u *user) runWith(code int, stdin string, args ...string) string {
	u.t.Helper()
	return u.kit.Must(u.t, code, stdin, args...).Stdout
}

// runJSON decodes the wrapper's stdout into report.
func (u *user) runJSON(report any, args ...string) {
	u.t.Helper()
	decode(u.t, u.run(args...), report)
}

// command returns a command for a run that the test talks to. It is killed when
// the test ends, or after two minutes.
func (u *user) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(u.t.Context(), 2*time.Minute)
	u.t.Cleanup(cancel)
	return u.kit.Command(ctx, args...)
}

// recorded returns what the fake agy recorded of its last run: "prompt", "args",
// "conversation" and so on. It returns "" if agy has not run.
func (u *user) recorded(name string) string {
	return u.kit.Recorded(name)
}

// wantConversation checks in which conversation agy's last run was.
func (u *user) wantConversation(id string) {
	u.t.Helper()
	wantEqual(u.t, "agy's conversation", u.recorded("conversation"), id)
}

// wantAgyArgs checks that agy's last run had each group of arguments, such as
// "--effort high".
func (u *user) wantAgyArgs(groups ...string) {
	u.t.Helper()
	args := " " + strings.ReplaceAll(u.recorded("args"), "\n", " ") + " "
	for _, group := range groups {
		wantContains(u.t, "agy's command line", args, " "+group+" ")
	}
}
