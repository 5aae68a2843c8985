//go:build linux || darwin

package launch

import (
	"os"
	"syscall"
)

// killDescendants kills all that this process started.
func killDescendants(*os.Process) {
	freezeAndKill(func(parents map[int]int) []int { return descendants([]int{os.Getpid()}, parents) })
}

// killBelow kills roots and all that they started.
func killBelow(roots []int) {
	if len(roots) > 0 {
		freezeAndKill(func(parents map[int]int) []int {
			all := append(orphans(), roots...)
			return append(all, descendants(all, parents)...)
		})
	}
}

// freezeAndKill kills the processes that find returns. Each is stopped first, so
// that none can start another while the rest are being found.
func freezeAndKill(find func(parents map[int]int) []int) {
	frozen := map[int]bool{}
	for more := true; more; {
		more = false
		for _, pid := range find(parents()) {
			if !frozen[pid] {
				_ = syscall.Kill(pid, syscall.SIGSTOP)
				frozen[pid], more = true, true
			}
		}
	}
	for pid := range frozen {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// stillThere returns the pids of those that have not ended, and releases all. On
// Linux a handle cannot come to mean another process.
func stillThere(all []*os.Process) (pids []int) {
	for _, process := range all {
		if process.Signal(syscall.Signal(0)) == nil {
			pids = append(pids, process.Pid)
		}
		_ = process.Release()
	}
	return pids
}
