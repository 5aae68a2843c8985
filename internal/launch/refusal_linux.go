package launch

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
)

// A step is a part of making namespaces at which a system may refuse, worded to follow "cannot".
type step string

const (
	stepCreate step = "make a user namespace"
	stepUse    step = "use a user namespace"
	stepProc   step = "mount a new /proc"
)

// A system is what tells the causes of a refusal apart.
type system struct {
	appArmor    bool // restricts user namespaces, as on Ubuntu 24.04
	switchedOff bool // by Debian's sysctl
	container   bool
	inSandbox   bool
}

func thisSystem() system {
	is := func(sysctl, want string) bool {
		value, _ := os.ReadFile("/proc/sys/kernel/" + sysctl)
		return strings.TrimSpace(string(value)) == want
	}
	exists := func(path string) bool { return syscall.Access(path, 0) == nil }
	return system{
		appArmor:    is("apparmor_restrict_unprivileged_userns", "1"),
		switchedOff: is("unprivileged_userns_clone", "0"),
		container:   exists("/.dockerenv") || exists("/run/.containerenv") || exists("/var/run/secrets/kubernetes.io"),
		inSandbox:   InSandbox(),
	}
}

// refusal words err, which the kernel gave at a step, with its likely cause and the fix.
func (s system) refusal(at step, err error) error {
	const appArmorFix = "give agy-wrap an AppArmor profile with `userns,` or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`"
	cause, fix := "a security policy or a chroot forbids it", "allow user namespaces for agy-wrap"
	switch {
	case s.inSandbox:
		cause, fix = "this process is confined already", "run it outside"
	case errors.Is(err, syscall.ENOSPC):
		cause = "the limit on namespaces is reached, or is 0"
		fix = "raise it, as with `sudo sysctl user.max_user_namespaces=16384` (`sysctl user` shows the others)"
	case errors.Is(err, syscall.EINVAL):
		cause, fix = "this kernel is built without namespaces", "use one with CONFIG_USER_NS, CONFIG_PID_NS and CONFIG_NET_NS"
	case at == stepProc:
		cause, fix = "parts of /proc are masked, as in a container", "start it with `--security-opt systempaths=unconfined` (Podman: `unmask=ALL`)"
	case s.container:
		cause = "the container's profile forbids it"
		fix = "start it with `--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`"
		if s.appArmor {
			fix += " and, on its host, " + appArmorFix
		}
	case s.switchedOff && at == stepCreate:
		cause, fix = "they are switched off for ordinary users", "run `sudo sysctl kernel.unprivileged_userns_clone=1`"
	case s.appArmor:
		cause, fix = "AppArmor restricts them, as on Ubuntu 24.04", appArmorFix
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Errorf("cannot %s (%w): %s; %s, or pass --namespaces=false, which leaves reading and the network open", at, err, cause, fix)
}
