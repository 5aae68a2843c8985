//go:build unix

package watcher

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"
)

// The watcher serves where there is no parent-death signal, but works anywhere.
func TestWatcherKillsAnOrphan(t *testing.T) {
	if os.Getenv("BE_THE_PARENT") != "" {
		cmd := exec.Command("/bin/sh", "-c", "read -r go; echo ready; read -r never")
		cmd.Stdin, cmd.Stdout = os.Stdin, os.Stdout
		release, err := Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = os.Stdout.WriteString("watched\n")
		_ = cmd.Wait()
		release()
		return
	}
	stdin, feed, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer feed.Close()
	parent := exec.Command(os.Args[0], "-test.run=^TestWatcherKillsAnOrphan$")
	parent.Env, parent.Stdin = append(os.Environ(), "BE_THE_PARENT=1"), stdin
	stdout, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewReader(stdout)
	for _, want := range []string{"watched\n", "ready\n"} {
		if got, _ := lines.ReadString('\n'); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		if want == "watched\n" {
			_, _ = feed.WriteString("\n")
		}
	}
	_ = parent.Process.Kill()
	// The child holds the pipe and waits for input, so only its death ends this.
	if rest, err := io.ReadAll(lines); err != nil || len(rest) > 0 {
		t.Errorf("after the kill: %q, %v", rest, err)
	}
	_ = parent.Wait()
}
