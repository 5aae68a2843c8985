package launch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// addNamespaces makes attr start a process in new namespaces, with the capabilities to set them up.
// It is to work with the files at paths.
func addNamespaces(attr *syscall.SysProcAttr, paths []string) {
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC
	// An overlay works in a folder of mode 0, with the capabilities of whoever mounted it.
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_OVERRIDE, unix.CAP_SYS_RESOURCE, unix.CAP_SETPCAP, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE}
	// Among another user's files, root maps every id to itself. Anyone else is left to mapOwnIDs: until
	// its exec the child is as closed as HideEnvironment has made this process, and only root could write its maps.
	const mapsIDs = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	var held [2]unix.CapUserData
	if keptCapabilities(paths) != 0 && unix.Capget(capabilityHeader(), &held[0]) == nil && held[0].Effective&mapsIDs == mapsIDs {
		attr.UidMappings, attr.GidMappings = everyID("/proc/self/uid_map"), everyID("/proc/self/gid_map")
		return
	}
	// Go leaves these out beside a user namespace, in case there are maps to write. They save a millisecond.
	attr.Cloneflags |= unix.CLONE_VM | unix.CLONE_VFORK
}

func capabilityHeader() *unix.CapUserHeader {
	return &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
}

// everyID maps each id that this process's own map has to itself.
func everyID(ownMap string) (all []syscall.SysProcIDMap) {
	lines, _ := os.ReadFile(ownMap)
	for line := range strings.Lines(string(lines)) {
		var first, outside, count int
		if _, err := fmt.Sscan(line, &first, &outside, &count); err == nil {
			all = append(all, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count})
		}
	}
	return all
}

// mapOwnIDs gives this process the ids that it has outside, unless its parent has done so.
func mapOwnIDs(uid, gid int) error {
	if len(everyID("/proc/self/uid_map")) > 0 {
		return nil
	}
	for _, file := range [][2]string{
		{"setgroups", "deny"},
		{"gid_map", fmt.Sprintln(gid, gid, 1)},
		{"uid_map", fmt.Sprintln(uid, uid, 1)},
	} {
		if err := os.WriteFile("/proc/self/"+file[0], []byte(file[1]), 0); err != nil {
			return thisSystem().refusal(stepUse, err)
		}
	}
	return nil
}

// keptCapabilities returns none, unless this is root and one of paths lies in another user's
// folder. Root then stays above the modes and owners of files, which lifts no mount and no rule.
func keptCapabilities(paths []string) uint32 {
	if os.Geteuid() != 0 {
		return 0
	}
	for _, path := range paths {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			var info unix.Stat_t
			if unix.Stat(path, &info) == nil && info.Uid != 0 {
				return 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
			}
		}
	}
	return 0
}

// dropCapabilities takes all but kept from the calling thread, and from whatever it starts.
func dropCapabilities(kept uint32) error {
	for capability := uintptr(0); ; capability++ {
		if kept>>capability&1 == 1 {
			continue
		}
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) { // The kernel has no more.
			break
		}
		if err != nil {
			return os.NewSyscallError("prctl", err)
		}
	}
	// With none to inherit, the ambient ones go too.
	sets := [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return os.NewSyscallError("capset", unix.Capset(capabilityHeader(), &sets[0]))
}
