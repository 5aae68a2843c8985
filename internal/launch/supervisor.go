package launch

import (
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// A Supervisor passes this process's signals on to its child of the moment.
// The child stays in the caller's process group, which leaves job control to
// the kernel and keeps the child within reach of a signal to the group.
// Such a signal can reach the child twice, and a STOP for this process alone
// does not stop the child.
// The zero Supervisor catches no signals.
type Supervisor struct {
	mu          sync.Mutex
	child       *Child
	signal      syscall.Signal // the first that asked to stop
	interrupted chan struct{}
	// caught brings the signals, and passed is closed after the last of them.
	caught chan os.Signal
	passed chan struct{}
}

// Supervise starts catching signals. Do not exec before [Supervisor.Release]: a
// caught signal would be lost.
func Supervise() *Supervisor {
	s := &Supervisor{interrupted: make(chan struct{}), caught: catchSignals(), passed: make(chan struct{})}
	go func() {
		defer close(s.passed)
		for sig := range s.caught {
			s.pass(sig.(syscall.Signal))
		}
	}()
	return s
}

// Release stops catching signals. [Supervisor.Signal] then knows of all that came before.
func (s *Supervisor) Release() {
	signal.Stop(s.caught)
	close(s.caught)
	<-s.passed
}

func (s *Supervisor) pass(sig syscall.Signal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.signal == 0 && asksToStop(sig) {
		s.signal = sig
		close(s.interrupted)
	}
	if s.child == nil {
		s.limitWindDown()
	} else if !childHas(sig) {
		_ = s.child.signal(sig)
	}
}

// limitWindDown keeps a wrapper that was told to stop from outliving agy for
// long, as it would while blocked on a reader that never reads.
func (s *Supervisor) limitWindDown() {
	const grace = 5 * time.Second
	if s.signal != 0 {
		status := Status{Signal: s.signal}
		time.AfterFunc(grace, func() { os.Exit(status.Mirror()) })
	}
}

// Interrupted is closed once the caller has asked this process to stop.
func (s *Supervisor) Interrupted() <-chan struct{} { return s.interrupted }

// Signal returns the signal with which the caller asked to stop, or 0.
func (s *Supervisor) Signal() syscall.Signal {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.signal
}

// Start starts agy as the child that signals are passed on to.
func (s *Supervisor) Start(c Command, streams Streams) (*Child, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	child, err := Start(c, streams)
	if err != nil {
		return nil, c.explain(err)
	}
	s.child = child
	if s.signal != 0 {
		_ = child.signal(s.signal) // It came too early for the child to get it.
	}
	go s.forgetWhenDone(child)
	return child, nil
}

func (s *Supervisor) forgetWhenDone(child *Child) {
	<-child.Done()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.child == child {
		s.child = nil
		s.limitWindDown()
	}
}

// Run runs agy on this process's own streams and waits for it.
func (s *Supervisor) Run(c Command) (Status, error) {
	child, err := s.Start(c, Streams{os.Stdin, os.Stdout, os.Stderr})
	if err != nil {
		return Status{}, err
	}
	return child.Wait(), nil
}
