//go:build outside && linux

package outside

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"agy-wrap/internal/test/testkit"
)

// TestGNUParallel runs the manual's recipe on a terminal, stops it with Ctrl-C, and runs it again.
func TestGNUParallel(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	in := func(name string) string { return filepath.Join(h.Work, name) }
	shell := func(script string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "bash", "-c", script)
		cmd.Dir, cmd.Env = h.Work, h.Env
		return cmd
	}
	testkit.Write(t, filepath.Join(h.Env.ConfigDir(), "config.toml"), "[prices.\"gemini-3.8-flash\"]\ninput = 2\noutput = 2\ncache-read = 0\n")
	for _, name := range append(testkit.AwkwardNames(), "a", "b", "c") {
		testkit.Write(t, in("inbox/"+name+".txt"), "Sow in March.")
	}
	order, err := shell("find inbox -type f -print0").Output()
	if err != nil {
		t.Fatal(err)
	}
	files := strings.Split(strings.TrimSuffix(string(order), "\x00"), "\x00")
	// These take up all four places. One has its answer when the Ctrl-C comes.
	const done = 5
	stuck := files[done : done+4]
	testkit.Write(t, in(stuck[0]), "sim: ready; wait-file finish; say Just in time.; linger agysim: lingering\n")
	for _, file := range stuck[1:] {
		testkit.Write(t, in(file), "sim: ready; hang\n")
	}

	recipe := testkit.Recipe(t, "Show a progress bar")
	cmd := shell(recipe)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	var screen []byte
	await := func(text string, times int) {
		t.Helper()
		for buffer := make([]byte, 4096); bytes.Count(screen, []byte(text)) < times; {
			n, err := terminal.Read(buffer)
			if screen = append(screen, buffer[:n]...); err != nil {
				t.Fatalf("waiting for %q: %v after %q", text, err, screen)
			}
		}
	}
	await("agysim: ready", len(stuck))
	await("% 5:7=", 1) // The bar: 5 done, and 7 to go.
	testkit.Write(t, in("finish"), "")
	await("agysim: lingering", 1)
	_, _ = terminal.WriteString("\x03")
	rest, _ := io.ReadAll(terminal) // A terminal ends in an error.
	if err := cmd.Wait(); err == nil {
		t.Errorf("Ctrl-C did not fail the batch: %q", rest)
	}
	if got, _ := os.ReadFile(in(stuck[0] + ".summary")); string(got) != "Just in time.\n" {
		t.Errorf("the answer that was whole at the Ctrl-C: %q, after %q", got, rest)
	}

	for _, file := range stuck {
		testkit.Write(t, in(file), "Sow in March.")
	}
	if out, err := shell(recipe).CombinedOutput(); err != nil || !bytes.Contains(out, []byte("100%")) {
		t.Fatalf("%v: %q", err, out)
	}
	for _, file := range files {
		if _, err := os.Stat(in(file + ".summary")); err != nil {
			t.Error(err)
		}
	}
	if want, got := len(files)+len(stuck)-1, len(testkit.Receipts(t, in("receipts.jsonl"))); h.Turns() != want || got != want {
		t.Errorf("%d turns and %d receipts, want %d", h.Turns(), got, want)
	}

	var total struct {
		Done   int
		Tokens int64
		Cost   float64
	}
	sum, err := shell(testkit.Recipe(t, "Add up the receipts")).Output()
	if err != nil || json.Unmarshal(sum, &total) != nil {
		t.Fatalf("%v: %s", err, sum)
	}
	if stored := h.StoredTokens(t); total.Done != len(files) || total.Tokens != stored || math.Abs(total.Cost-float64(stored)*2/1e6) > 1e-9 {
		t.Errorf("the total is %+v, but agy has stored %d tokens", total, stored)
	}
}
