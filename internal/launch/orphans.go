package launch

import (
	"os"
	"slices"
	"sync"
	"time"
)

// family is what this process knows of its children. It is shared, as they are.
var family struct {
	sync.Mutex
	// own holds the children that [Start] waits for.
	own []int
	// inherited were there before [KeepCommands]: a shell may exec us with the
	// child of a process substitution running.
	inherited []int
	// reap is nil unless orphans come to this process.
	reap func()
}

// KeepCommands lets [Child.StopAll] reach the commands that have lost their parent,
// where the system can. It is for a process that runs one agy at a time.
func KeepCommands() {
	family.Lock()
	defer family.Unlock()
	if hasChildren() {
		family.inherited = childrenOf(os.Getpid(), parents())
	}
	family.reap = adopt(func(pid int) bool {
		family.Lock()
		defer family.Unlock()
		return slices.Contains(family.own, pid)
	})
}

// startOwn calls start, which returns a pid, and keeps that child from being reaped
// as an orphan until forget is called.
func startOwn(start func() (pid int)) (forget func()) {
	family.Lock()
	defer family.Unlock()
	pid := start()
	family.own = append(family.own, pid)
	return func() {
		family.Lock()
		defer family.Unlock()
		at := slices.Index(family.own, pid)
		family.own = slices.Delete(family.own, at, at+1)
		if family.reap != nil {
			family.reap()
		}
	}
}

// StopAll is [Child.Stop], and once the child has ended it kills what that started,
// in whatever session. Call the function that it returns after [Child.Wait].
func (child *Child) StopAll(grace time.Duration) (finish func()) {
	// These are found now, while the child still leads to them.
	var started []*os.Process
	for _, pid := range descendants([]int{child.process.Pid}, parents()) {
		process, err := os.FindProcess(pid)
		if err == nil {
			started = append(started, process)
		}
	}
	child.Stop(grace)
	return func() { killBelow(append(stillThere(started), orphans()...)) }
}

// orphans returns the children that came to this process from below.
func orphans() []int {
	family.Lock()
	defer family.Unlock()
	if family.reap == nil {
		return nil
	}
	return slices.DeleteFunc(childrenOf(os.Getpid(), parents()), func(pid int) bool {
		return slices.Contains(family.own, pid) || slices.Contains(family.inherited, pid)
	})
}

// parents maps each process to its parent.
func parents() map[int]int {
	all := map[int]int{}
	for _, pid := range processes() {
		all[pid] = parentOf(pid)
	}
	return all
}

func childrenOf(parent int, parents map[int]int) (children []int) {
	for pid, p := range parents {
		if p == parent {
			children = append(children, pid)
		}
	}
	return children
}

func descendants(roots []int, parents map[int]int) (found []int) {
	for _, root := range roots {
		children := childrenOf(root, parents)
		found = slices.Concat(found, children, descendants(children, parents))
	}
	return found
}
