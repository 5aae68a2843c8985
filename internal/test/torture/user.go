//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/test/testkit"
)

const (
	skip = "--dangerously-skip-permissions"
	// secret starts every token.
	secret  = "s3cret-"
	picture = "\x89PNG\r\n\x1a\n\x00\xff"
	// orphanWait lets the relay stop its servers on a machine under load.
	orphanWait = 30 * time.Second
)

// A user is a throwaway home, and the way in which its next run is started.
type user struct {
	testkit.Home
	rig *rig
	// name opens the faults that this user meets.
	name string
	// through is a command that is given the wrapper's command line to run.
	through []string
	stdin   io.Reader
	stderr  *os.File
	timeout time.Duration
}

func (r *rig) newUser(name string) user {
	h := must(testkit.NewHome(r.Binaries, must(os.MkdirTemp(r.dir, "user"))))
	// With a workspace that sorts first, staged folders lie in the home.
	h.Work, h.Temp = filepath.Join(filepath.Dir(h.Home), "desk"), filepath.Join(h.Home, "tmp")
	check(os.Mkdir(h.Work, 0o700))
	check(os.Mkdir(h.Temp, 0o700))
	return user{Home: *h, rig: r, name: name, timeout: 2 * time.Minute}.with("TMPDIR", h.Temp)
}

func (u user) with(variable, value string) user {
	u.Env = u.Env.With(variable, value)
	return u
}

func (u user) faultf(format string, args ...any) {
	u.rig.faultf("%s: %s", u.name, fmt.Sprintf(format, args...))
}

func (u user) mcpConfig() string {
	return filepath.Join(u.Home.Home, ".gemini", "config", "mcp_config.json")
}

// beside returns the path of one of the wrapper's files beside agy's MCP config.
func (u user) beside(kind string) string {
	return filepath.Join(filepath.Dir(u.mcpConfig()), ".mcp_config.json.agy-wrap-"+kind)
}

// write saves a file, in the workspace unless its path is absolute.
func (u user) write(path, content string) string { return u.pour(path, strings.NewReader(content)) }

func (u user) pour(path string, content io.Reader) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(u.Work, path)
	}
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	f := must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o700))
	must(io.Copy(f, content))
	check(f.Close())
	return path
}

func read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// stubScript is an agy that needs no disk and no database, for faults that
// would stop the fake agy before the wrapper's part could be judged.
const stubScript = `#!/bin/sh
case $1 in --version) echo 1.2.1; exit;; --help) echo --settings; exit;; models) exit 1;; esac
printf '%s\n' started "$@" >&4
case $* in *--input-format*) cat >&4;; esac
id='"conversation_id":"00000000-0000-4000-8000-000000000001"'
echo '{"event":"init",'$id',"init":{}}'
echo '{"event":"result","result":{'$id',"status":"SUCCESS","response":"stub answer","usage":{"input_tokens":1,"output_tokens":1}}}'
`

// withStub gives the stub a pass, since it could not take the live check.
func (u user) withStub() user {
	stub := u.write("stub", stubScript)
	check(policy.Record(u.Env.StateDir(), stub, must(agy.Identity(stub)), true))
	return u.with("AGY_WRAP_AGY", stub)
}

// A capture keeps the start of a stream and counts the rest.
type capture struct {
	mu   sync.Mutex
	head bytes.Buffer
	size int64
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.head.Write(p[:min(len(p), 1<<20-c.head.Len())])
	c.size += int64(len(p))
	return len(p), nil
}

func (c *capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.head.String()
}

func (c *capture) has(s string) bool { return strings.Contains(c.String(), s) }

// A process is one run of the wrapper, in a process group of its own.
type process struct {
	user           user
	cmd            *exec.Cmd
	stdout, stderr capture
	// given is what the stub was given: its arguments and any stream on stdin.
	given capture
	// ended is closed when the wrapper has ended, and alone when all that it
	// started has too.
	ended, alone chan struct{}
	began        time.Time
	took         time.Duration
}

func (u user) start(args ...string) *process {
	argv := slices.Concat(u.through, []string{u.Wrapper}, args)
	p := &process{user: u, cmd: exec.Command(argv[0], argv[1:]...), ended: make(chan struct{}), alone: make(chan struct{}), began: time.Now()}
	// Every descendant inherits these pipes, so their end shows that none is left.
	var draining sync.WaitGroup
	var pipes []*os.File
	for _, to := range []io.Writer{&p.stdout, &p.stderr, io.Discard, &p.given} {
		from, w, err := os.Pipe()
		check(err)
		pipes = append(pipes, w)
		draining.Go(func() {
			_, _ = io.Copy(to, from)
			_ = from.Close()
		})
	}
	c := p.cmd
	c.Dir, c.Env, c.Stdin, c.Stdout, c.Stderr, c.ExtraFiles = u.Work, u.Env, u.stdin, pipes[0], pipes[1], pipes[2:]
	if u.stderr != nil {
		c.Stderr = u.stderr
	}
	c.SysProcAttr, c.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	u.rig.mu.Lock()
	check(c.Start())
	u.rig.running.Store(p, nil)
	u.rig.mu.Unlock()
	for _, w := range pipes {
		check(w.Close())
	}
	go func() {
		_ = c.Wait() // The status is in ProcessState.
		p.took = time.Since(p.began)
		close(p.ended)
		draining.Wait()
		u.rig.running.Delete(p)
		close(p.alone)
	}()
	return p
}

// run runs the wrapper to its end.
func (u user) run(args ...string) *process { return u.start(args...).wait() }

func (p *process) signalGroup(sig syscall.Signal) { _ = syscall.Kill(-p.cmd.Process.Pid, sig) }

// until polls for a condition, and reports false if the run ends first.
func (p *process) until(condition func() bool) bool {
	for !condition() {
		select {
		case <-p.ended:
			return false
		case <-time.After(2 * time.Millisecond):
		}
		if time.Since(p.began) > p.user.timeout {
			return false
		}
	}
	return true
}

// wait reports what no run may do: hang, crash, or leave a process behind.
func (p *process) wait() *process {
	select {
	case <-p.ended:
	case <-time.After(p.user.timeout - time.Since(p.began)):
		p.signalGroup(syscall.SIGKILL)
		<-p.ended
		p.faultf("still running after %s", p.user.timeout)
	}
	select {
	case <-p.alone:
	case <-time.After(orphanWait):
		p.signalGroup(syscall.SIGKILL)
		p.faultf("left an orphan")
	}
	if p.stderr.has("\ngoroutine ") || p.stderr.has("fatal error: ") {
		p.faultf("crashed")
	}
	return p
}

// code is -1 after death by a signal.
func (p *process) code() int { return p.cmd.ProcessState.ExitCode() }

// peak is the most memory that any process of the run held, in bytes.
func (p *process) peak() int64 {
	peak := int64(p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) //nolint:unconvert // It has 32 bits on some systems.
	if runtime.GOOS != "darwin" {
		peak <<= 10
	}
	return peak
}

func (p *process) faultf(format string, args ...any) {
	args0 := p.cmd.Args[len(p.user.through)+1:]
	p.user.faultf("%s\n\t%.80q: %s\n\tstdout: %.300q\n\tstderr: %.600q",
		fmt.Sprintf(format, args...), args0[:min(len(args0), 10)], p.cmd.ProcessState, &p.stdout, &p.stderr)
}

// want reports a fault unless the run exited with code and printed text.
func (p *process) want(code int, text string) *process {
	if p.code() != code || (!p.stdout.has(text) && !p.stderr.has(text)) {
		p.faultf("want exit %d and %q", code, text)
	}
	return p
}

// noLeftovers reports what a run should have cleared from the home folder. It
// leaves out a folder whose path ends in except, unless that is "".
func (u user) noLeftovers(except string) {
	_ = filepath.WalkDir(u.Home.Home, func(path string, d fs.DirEntry, _ error) error {
		if except != "" && strings.HasSuffix(path, except) {
			return filepath.SkipDir
		}
		for _, mark := range []string{"~agy-wrap-", ".agy-wrap-tmp", ".agy-wrap-journal"} {
			if strings.Contains(filepath.Base(path), mark) {
				u.faultf("%s is left", path)
			}
		}
		if d != nil && d.Type().IsRegular() && strings.Contains(read(path), secret) {
			u.faultf("a token is left in %s", path)
		}
		return nil
	})
}
