package launch

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// AdoptOrphans is not needed: they stay in the child's job.
func AdoptOrphans() {}

// A stopped child's job ends all that it started, so none needs to be found.
func processes() []int { return nil }

func stillThere([]*os.Process) []int { return nil }

func killBelow([]int) {}

func killDescendants(*os.Process) {}

// parentOf returns 0 for a process that is gone, or whose parent is: Windows gives
// an orphan no new one.
func parentOf(pid int) int {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return 0
	}
	defer windows.CloseHandle(snapshot)
	parents := map[int]int{}
	entry := windows.ProcessEntry32{Size: uint32(unsafe.Sizeof(windows.ProcessEntry32{}))}
	for err = windows.Process32First(snapshot, &entry); err == nil; err = windows.Process32Next(snapshot, &entry) {
		parents[int(entry.ProcessID)] = int(entry.ParentProcessID)
	}
	if _, alive := parents[parents[pid]]; !alive {
		return 0
	}
	return parents[pid]
}
