package launch

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func needNamespaces(t testing.TB) {
	t.Helper()
	if err := CheckNamespaces(); err != nil {
		// Only the system's refusal is a reason to skip.
		if CheckConfinement() == nil && !strings.Contains(err.Error(), "--namespaces=false") {
			t.Fatal(err)
		}
		t.Skip(err)
	}
}

// tree returns a new folder with these files, each of which holds its own name.
func tree(t *testing.T, files ...string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, name := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o644))
	}
	return dir
}

// shell returns a confined bash that runs script in dir. There, "yes COMMAND" and
// "no COMMAND" complain unless the command works or fails.
func shell(dir string, box Sandbox, script string) Command {
	const prelude = `yes() { out=$(eval "$1" 2>&1) || echo "failed: $1: $out"; }
no() { out=$(eval "$1" 2>&1) && echo "worked: $1: $out"; true; }
`
	box.Writable = append(box.Writable, "/dev")
	return Command{Path: "/bin/bash", Args: []string{"-c", prelude + script}, Dir: dir, Sandbox: &box}
}

// quiet runs c, which must succeed and print nothing.
func quiet(t *testing.T, c Command) {
	t.Helper()
	var out bytes.Buffer
	child, err := Start(c, Streams{Out: &out, Err: &out})
	must(t, err)
	if status := child.Wait(); !status.OK() || out.Len() > 0 {
		t.Errorf("%v\n%s", status, &out)
	}
}

func TestOnlyWritablePathsChange(t *testing.T) {
	needNamespaces(t)
	dir := tree(t, "work/a", "work/sub/b", "outside/key", "log\xff")
	box := Sandbox{Namespaces: true, Writable: []string{dir + "/work", dir + "/work/sub", dir + "/log\xff"}}
	quiet(t, shell(dir+"/work", box, `
yes 'echo x > a && chmod 600 a && touch new && ln sub/b c && echo x >> ../log*'
yes 'cat ../outside/key'
for change in 'echo x >' 'chmod 666' touch rm "chown $UID" 'truncate -s0'; do no "$change ../outside/key"; done
no 'mkdir ../new'
no 'ln ../outside/key link'
no 'chmod 777 /proc/1/cwd/..'
no 'echo x > /proc/self/comm'
`))
}

func TestReadOnlyPathsCannotBeMovedAside(t *testing.T) {
	needNamespaces(t)
	dir := tree(t, "a/repo/.git/hooks/h", "a/repo/.git/config", "a/repo/.git/HEAD", "a/repo/.git/hooks/open/f")
	git := dir + "/a/repo/.git"
	box := Sandbox{Namespaces: true, Writable: []string{dir, git + "/hooks/open"}, ReadOnly: []string{git + "/hooks", git + "/config"}}
	quiet(t, shell(dir, box, `
for path in a a/repo a/repo/.git a/repo/.git/hooks a/repo/.git/config; do no "mv $path $path.old"; done
cd a/repo/.git
no 'echo x > config'
no 'echo x > hooks/new'
no 'ln config alias'
no 'umount hooks'
yes 'cat config hooks/h && echo x > HEAD && echo x > hooks/open/f'
yes 'ln HEAD ../../../same-mount'
`))
}

func TestHiddenPathsCannotBeRead(t *testing.T) {
	needNamespaces(t)
	dir := tree(t, "home/key", "home/deep/work/app/.env", "home/deep/work/a", "home/shown", "token")
	work := dir + "/home/deep/work"
	box := Sandbox{
		Namespaces: true, Writable: []string{work}, ReadOnly: []string{dir + "/home/shown"},
		Hidden: []string{dir + "/home", dir + "/home/key", dir + "/token", work + "/app/.env"},
	}
	quiet(t, shell(work, box, `
for path in ../../key ../../../token app/.env; do no "cat $path"; no "chmod 644 $path"; no "echo x > $path"; done
no 'mv app moved'
no 'rm app/.env'
yes 'cat ../../shown && echo x > a'
`))
}

func TestDevIsMinimal(t *testing.T) {
	needNamespaces(t)
	name := "/dev/shm/" + filepath.Base(filepath.Dir(t.TempDir()))
	quiet(t, shell("/", Sandbox{Namespaces: true}, `
yes '[ "$(echo $(ls -A /dev /dev/pts /dev/shm))" = "/dev: fd full null ptmx pts random shm stderr stdin stdout tty urandom zero /dev/pts: ptmx /dev/shm:" ]'
yes 'echo x > /dev/null && head -c1 /dev/urandom >/dev/null && echo x > /dev/stdout && : <> /dev/ptmx && echo x > `+name+`'
yes 'cat <(echo x)'
no 'touch /dev/new'
no 'chmod 666 /dev/null'
`))
	if _, err := os.Stat(name); err == nil {
		t.Errorf("%s is there outside", name)
	}
}

func TestProgramHasItsIDsAndNoPrivileges(t *testing.T) {
	needNamespaces(t)
	quiet(t, shell("/", Sandbox{Namespaces: true}, fmt.Sprintf(`
yes '[ $(id -u):$(id -g) = %d:%d ]'
yes '[ $(grep -c "^Cap.*0000000000000000" /proc/self/status) = 5 ]'
yes 'grep "NoNewPrivs:.1" /proc/self/status'
no 'unshare --user true'
for part in environ mem maps fd/0 root/etc/passwd exe; do no ": < /proc/1/$part"; done
set -- /proc/[0-9]*; yes "[ $# = 2 ]"
`, os.Geteuid(), os.Getegid())))
}

func TestPortsAreServedOutside(t *testing.T) {
	needNamespaces(t)
	outside, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer outside.Close()
	closed := make(chan bool)
	port := func(address, answer string) Port {
		return Port{Address: address, Serve: func(l net.Listener) {
			for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
				_, _ = bufio.NewReader(conn).ReadString('\n')
				_, _ = io.WriteString(conn, answer)
				_ = conn.Close()
			}
			closed <- true
		}}
	}
	box := Sandbox{Namespaces: true, Ports: []Port{port("127.0.0.1:80", "one"), port("127.0.0.1:8080", "two")}}
	quiet(t, shell("/", box, fmt.Sprintf(`
ask() { exec 5<>/dev/tcp/127.0.0.1/$1 && echo >&5 && cat <&5; }
yes '[ $(ask 80)$(ask 8080) = onetwo ]'
no ': <> /dev/tcp/127.0.0.1/%d'
`, outside.Addr().(*net.TCPAddr).Port)))
	<-closed
	<-closed
}

func TestPathsArePreparedBeforeTheyAreMounted(t *testing.T) {
	needNamespaces(t)
	dir := tree(t)
	box := Sandbox{Namespaces: true, Writable: []string{dir}, ReadOnly: []string{dir + "/hooks"}}
	box.Prepare = func() error { return os.Mkdir(dir+"/hooks", 0o700) }
	quiet(t, shell(dir, box, `yes 'test -d hooks'; no 'touch hooks/new'`))

	if _, err := Start(shell(dir, box, "touch ran"), Streams{}); !errors.Is(err, os.ErrExist) {
		t.Errorf("got %v, want the error of Prepare", err)
	}
	if _, err := os.Stat(dir + "/ran"); err == nil {
		t.Error("the program ran although Prepare failed")
	}
}
