//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// readPid fails on a file without a pid: a signal to 0 would go to the test's own group.
func readPid(t *testing.T, file string) int {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(read(t, file)))
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

// awaitGone waits until the process whose pid is in a file has ended. Unless it must
// be reaped too, a zombie counts: not every init reaps.
func awaitGone(t *testing.T, pidFile string, reaped bool) {
	t.Helper()
	pid := readPid(t, pidFile)
	for end := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // Only Linux has it.
		if syscall.Kill(pid, 0) != nil || (!reaped && strings.Contains(string(stat), ") Z ")) {
			return
		}
		if time.Now().After(end) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			t.Fatalf("%s is still there: %s", filepath.Base(pidFile), stat)
		}
	}
}
