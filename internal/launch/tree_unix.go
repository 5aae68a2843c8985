//go:build linux || darwin

package launch

import (
	"os"
	"syscall"
)

// killDescendants kills all that this process started. Each is stopped first,
// so that none can start another while the rest are being found.
func killDescendants(*os.Process) {
	self := os.Getpid()
	found := map[int]bool{}
	for more := true; more; {
		more = false
		for _, pid := range processes() {
			parent := parentOf(pid)
			if !found[pid] && (parent == self || found[parent]) {
				_ = syscall.Kill(pid, syscall.SIGSTOP)
				found[pid], more = true, true
			}
		}
	}
	for pid := range found {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}
