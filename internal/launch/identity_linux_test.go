package launch

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const otherUser = 54321

func needRoot(t *testing.T) {
	needNamespaces(t)
	if os.Geteuid() != 0 || os.Chown(t.TempDir(), otherUser, otherUser) != nil {
		t.Skip("only root can act as another user")
	}
}

func TestRootWorksInAnotherUsersFolder(t *testing.T) {
	needRoot(t)
	dir := tree(t, "work/a", "work/config", "outside", "key")
	for _, name := range []string{"", "work", "work/a", "work/config", "outside", "key"} {
		must(t, os.Chown(filepath.Join(dir, name), otherUser, otherUser))
		must(t, os.Chmod(filepath.Join(dir, name), 0o700))
	}
	box := Sandbox{Namespaces: true, Writable: []string{dir + "/work"}, ReadOnly: []string{dir + "/work/config"}, Hidden: []string{dir + "/key"}}
	quiet(t, shell(dir+"/work", box, `
yes 'cat a ../outside && echo x > a && chmod 600 a && mkdir new && [ $(stat -c %u a) = 54321 ]'
yes '[ $(grep -c "^Cap\(Prm\|Eff\|Bnd\).*000000000000000a" /proc/self/status) = 3 ]'
no 'echo x > ../outside'; no 'chmod 777 ../outside'; no 'echo x > config'; no 'grep key ../key'; no ': < /proc/1/environ'
`))
}

func TestAllHoldsForAnOrdinaryUser(t *testing.T) {
	needRoot(t)
	home, err := os.MkdirTemp("", "user")
	must(t, err)
	defer os.RemoveAll(home)
	binary, err := os.ReadFile(testBinary(t))
	must(t, err)
	must(t, os.WriteFile(home+"/test", binary, 0o755))
	must(t, os.Chown(home, otherUser, otherUser))
	cmd := exec.Command(home + "/test")
	cmd.Dir, cmd.Env = home, []string{"PATH=/usr/bin:/bin", "TMPDIR=" + home}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: otherUser, Gid: otherUser}, Pdeathsig: syscall.SIGKILL}
	cmd.Args = append(cmd.Args, "-test.v")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if !strings.Contains(string(out), "--- PASS: TestOnlyWritablePathsChange") {
		t.Skipf("this system gives an ordinary user no namespaces:\n%s", out)
	}
}
