//go:build !linux && !darwin && !windows

package launch

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"time"
)

// AdoptOrphans is not possible here.
func AdoptOrphans() {}

func processes() []int { return nil }

func stillThere([]*os.Process) []int { return nil }

func killBelow([]int) {}

func parentOf(int) int { return 0 }

func killDescendants(child *os.Process) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = exec.CommandContext(ctx, "pkill", "-KILL", "-P", strconv.Itoa(child.Pid)).Run()
}
