//go:build unix

package probe

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
	"time"
)

// watch makes the probe's log a pipe, which the probe and its child hold open.
// started returns once they run, and gone once they are dead.
func watch(t *testing.T, p Prober) (started, gone func()) {
	if err := syscall.Mkfifo(p.Env.Get("LOG"), 0o600); err != nil {
		t.Fatal(err)
	}
	var pipe *os.File
	started = func() {
		var err error
		pipe, err = os.Open(p.Env.Get("LOG"))
		if err == nil {
			_, err = bufio.NewReader(pipe).ReadString('\n')
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	gone = func() {
		defer pipe.Close()
		done := make(chan struct{})
		go func() { _, _ = io.Copy(io.Discard, pipe); close(done) }()
		select {
		case <-done:
		case <-time.After(20 * time.Second):
			t.Error("a process of the probe lives on")
		}
	}
	return started, gone
}

func TestNothingOutlivesAProbe(t *testing.T) {
	for role, want := range map[string]error{"hang": context.Canceled, "leave a child": nil} {
		p := newProber(t, role)
		started, gone := watch(t, p)
		ctx, cancel := context.WithCancel(t.Context())
		result := make(chan error)
		go func() { _, err := p.Ask(ctx, modelsQuestion()); result <- err }()
		started()
		if want != nil {
			cancel()
		}
		if err := <-result; !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", role, err, want)
		}
		cancel()
		gone()
		if e := p.load(modelsQuestion()); e.failures > 0 {
			t.Errorf("%s: remembered the failure %q", role, e.failure)
		}
	}
}

func TestASignalEndsWrapperAndProbe(t *testing.T) {
	roles := map[syscall.Signal]string{syscall.SIGTERM: "hang"}
	if runtime.GOOS == "linux" {
		roles[syscall.SIGKILL] = "hang alone"
	}
	for sig, role := range roles {
		p := newProber(t, "wrapper")
		started, gone := watch(t, p)
		wrapper := exec.Command(p.Path)
		wrapper.Env = p.Env.With("PROBED", role)
		if err := wrapper.Start(); err != nil {
			t.Fatal(err)
		}
		started()
		_ = wrapper.Process.Signal(sig)
		_ = wrapper.Wait()
		if status := wrapper.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != sig {
			t.Errorf("after %v the wrapper ended with %v", sig, wrapper.ProcessState)
		}
		gone()
	}
}
