//go:build !linux && !darwin

package launch

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"time"
)

// AdoptOrphans is not possible here.
func AdoptOrphans() {}

// On Windows a child's job ends all that it started, so none needs to be found.
func processes() []int { return nil }

func stillThere([]*os.Process) []int { return nil }

func killBelow([]int) {}

func parentOf(int) int { return 0 }

func killDescendants(child *os.Process) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	pid := strconv.Itoa(child.Pid)
	argv := []string{"pkill", "-KILL", "-P", pid}
	if runtime.GOOS == "windows" {
		argv = []string{"taskkill", "/T", "/F", "/PID", pid}
	}
	_ = exec.CommandContext(ctx, argv[0], argv[1:]...).Run()
}
