package launch

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

func TestRefusalNamesCauseAndFix(t *testing.T) {
	for _, c := range []struct {
		system system
		at     step
		err    error
		want   string
	}{
		{system{appArmor: true}, stepUse, syscall.EACCES, "kernel.apparmor_restrict_unprivileged_userns=0"},
		{system{appArmor: true}, stepCreate, syscall.ENOSPC, "user.max_user_namespaces"},
		{system{switchedOff: true, appArmor: true}, stepCreate, syscall.EPERM, "kernel.unprivileged_userns_clone=1"},
		{system{container: true}, stepCreate, syscall.EPERM, "seccomp=unconfined"},
		{system{container: true, appArmor: true}, stepUse, syscall.EPERM, "on its host, give agy-wrap an AppArmor profile"},
		{system{container: true}, stepProc, syscall.EPERM, "/proc are masked"},
		{system{inSandbox: true}, stepCreate, syscall.ENOSPC, "confined already"},
		{system{}, stepCreate, syscall.EINVAL, "CONFIG_USER_NS"},
		{system{}, stepCreate, &os.PathError{Op: "fork/exec", Path: self, Err: syscall.EPERM}, "namespace (operation not permitted): a security policy"},
	} {
		got := c.system.refusal(c.at, c.err).Error()
		if !strings.Contains(got, c.want) || !strings.Contains(got, "--namespaces=false") {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestRealRefusalsExit125(t *testing.T) {
	needNamespaces(t)
	// Each is prepared in namespaces of the test's own.
	for prepare, want := range map[string]string{
		"echo 0 > /proc/sys/user/max_user_namespaces": "user.max_user_namespaces",
		"mount --bind /dev/null /proc/uptime":         "/proc are masked",
	} {
		cmd := exec.Command("/bin/sh", "-c", prepare+` && exec "$0" wrapper 3 true 'echo started'`, testBinary(t))
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		out, _ := cmd.CombinedOutput()
		if got := string(out); cmd.ProcessState.ExitCode() != 125 || !strings.Contains(got, want) || !strings.Contains(got, "--namespaces=false") {
			t.Errorf("%s: got %v and %q", prepare, cmd.ProcessState, got)
		}
	}
}
