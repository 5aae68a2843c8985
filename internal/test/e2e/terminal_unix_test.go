//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"

	"agy-wrap/internal/test/testkit"
)

// finalScreen returns the rows that output leaves on a terminal, without their styles.
func finalScreen(output string) string {
	output = regexp.MustCompile("[^\n]*\r\x1b\\[K").ReplaceAllString(output, "")
	return strings.ReplaceAll(regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(output, ""), "\r\n", "\n")
}

// onTerminal starts cmd on one of 60 columns. rest waits for the end, and returns all that was written.
func onTerminal(t *testing.T, cmd *exec.Cmd, env ...string) (keys io.Writer, screen *bufio.Reader, rest func() string) {
	t.Helper()
	cmd.Env = append(append(cmd.Env, "TERM=xterm"), env...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 60})
	mcpCheck(t, err)
	t.Cleanup(func() { terminal.Close() })
	var all strings.Builder
	screen = bufio.NewReader(io.TeeReader(terminal, &all))
	return terminal, screen, func() string {
		_, _ = io.ReadAll(screen) // A terminal ends in an error.
		_ = cmd.Wait()
		return all.String()
	}
}

func TestTheSpinnerLeavesNoTrace(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"stderr A note.; say # Done": `^A note.\nDone\n\ngemini-\S+ · [\d,]+ tokens in, \d+ out\ncontinue: agy-wrap ask -r \w{8}\n$`,
		"fail with No luck":          `^agy-wrap: error: No luck\n$`,
		"die KILL":                   `^agy-wrap: error: agy .*\n  without a result\n$`,
		"hang":                       `^agy-wrap: error: interrupted\n$`,
	} {
		h := testkit.User(t)
		// The file comes last, so that agy's two streams keep their order.
		before, last := "", script
		if i := strings.LastIndex(script, ";"); i >= 0 {
			before, last = script[:i+1], script[i+1:]
		}
		keys, screen, rest := onTerminal(t, h.Command(t.Context(), "ask", "sim: "+before+" ready; wait-file go; "+last))
		awaitText(t, screen, "agysim: ready")
		awaitText(t, screen, "s\x1b[0m\x1b[?7h")
		if script == "hang" {
			fmt.Fprint(keys, "\x03")
		} else {
			mcpCheck(t, os.WriteFile(filepath.Join(h.Work, "go"), nil, 0o600))
		}
		if got := strings.Replace(finalScreen(rest()), "agysim: ready\n", "", 1); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s: %q", script, got)
		}
	}
}

func TestNothingIsRedrawnWhereItCouldHarm(t *testing.T) {
	t.Parallel()
	const script = "sim: sleep 500ms; say Some **bold** words."
	for _, c := range []struct{ env, flag, never, want string }{
		{"TERM=dumb", "--ephemeral", "\x1b", "Some **bold** words.\r\n"},
		{"NO_COLOR=1", "--ephemeral", "\x1b[0m", "Some **bold** words.\r\n"},
		{"A=b", "--approve=true", "\x1b[K", "Some \x1b[1mbold\x1b[0m words.\r\n"},
	} {
		_, _, rest := onTerminal(t, testkit.User(t).Command(t.Context(), "ask", c.flag, script), c.env)
		if got := rest(); strings.Contains(got, c.never) || !strings.Contains(got, c.want) {
			t.Errorf("%s %s: %q", c.env, c.flag, got)
		}
	}
}

func TestAnAnswerThatBrokeOffIsSetApart(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	_, _, rest := onTerminal(t, h.Command(t.Context(), "ask", "sim: cut ```\\nHalf; say **Whole**"))
	if got := finalScreen(rest()); !strings.HasPrefix(got, "```\nHalf\n\n[Cut off: ignore the text above. The answer starts again.]\n\nWhole\n") {
		t.Errorf("%q", got)
	}

	h = withService(t, testkit.User(t), "next: partial Half; fail quota", "next: say Rest")
	_, _, rest = onTerminal(t, h.Command(t.Context(), "ask", "--fallback-model", "sonnet", "hi"))
	if got := finalScreen(rest()); !strings.Contains(got, "\n[The answer broke off here, and goes on below.]\n\nRest\n") {
		t.Errorf("%q", got)
	}
}

func TestAJobInTheBackgroundHasNoSpinner(t *testing.T) {
	t.Parallel()
	cmd := testkit.User(t).Command(t.Context(), "ask", "--stdin=false", "sim: sleep 500ms; say Done.")
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-mc", `"$@" & wait`, "sh", cmd.Path}, cmd.Args[1:]...)
	_, _, rest := onTerminal(t, cmd)
	if got := rest(); strings.Contains(got, "\x1b[K") || !strings.Contains(got, "Done.\r\n") {
		t.Errorf("%q", got)
	}
}

func TestAWaitForAQuotaIsSaidOnce(t *testing.T) {
	t.Parallel()
	h := withService(t, testkit.User(t), "next: partial Half; fail quota")
	keys, screen, rest := onTerminal(t, h.Command(t.Context(), "ask", "--wait-quota", "6h", "hi"))
	awaitText(t, screen, "going on in")
	fmt.Fprint(keys, "\x03")
	all := rest()
	_, waiting, _ := strings.Cut(all, "going on in")
	if got := finalScreen(all); !strings.HasPrefix(got, "Half\nagy-wrap: warning: the quota") || strings.Count(got, "quota") != 1 || strings.Contains(waiting, "\x1b[K") {
		t.Errorf("%q", all)
	}
}
