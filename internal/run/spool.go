package run

import (
	"cmp"
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

// What the reader has not taken yet waits in memory, and beyond that in a
// temporary file.
const (
	spoolMemory = 1 << 20
	spoolFile   = 1 << 30
)

var errFarBehind = errors.New("its reader is too far behind for the run to be watched")

// A spool is a writer that does not wait for its reader until it is full.
type spool struct {
	to io.Writer
	// mustKeepUp makes a full spool fail rather than wait.
	mustKeepUp bool

	mu sync.Mutex
	// changed is broadcast whenever any of the fields below changes.
	changed *sync.Cond
	// The bytes in memory come before those of file, which lie from start to end.
	memory     []byte
	file       *os.File
	start, end int64
	// writing says that a goroutine is passing bytes on.
	writing bool
	err     error
}

func newSpool(to io.Writer, mustKeepUp bool) *spool {
	s := &spool{to: to, mustKeepUp: mustKeepUp}
	s.changed = sync.NewCond(&s.mu)
	return s
}

func (s *spool) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil {
		switch {
		case s.store(p):
			if !s.writing {
				s.writing = true
				go s.drain()
			}
			return len(p), nil
		case s.mustKeepUp:
			s.err = errFarBehind
		default:
			s.changed.Wait()
		}
	}
	return 0, s.err
}

// store reports whether there was room for p. An empty spool has room for anything.
func (s *spool) store(p []byte) bool {
	if s.end == 0 && (len(s.memory) == 0 || len(s.memory)+len(p) <= spoolMemory) {
		s.memory = append(s.memory, p...)
		return true
	}
	if s.end+int64(len(p)) > spoolFile {
		return false
	}
	if s.file == nil {
		file, err := os.CreateTemp("", "agy-wrap-output-")
		if err != nil {
			return false
		}
		s.file = file
		os.Remove(file.Name()) // So that a kill leaves nothing. Windows needs Close to do it.
	}
	if _, err := s.file.WriteAt(p, s.end); err != nil {
		return false
	}
	s.end += int64(len(p))
	return true
}

// drain passes bytes on until there are none.
func (s *spool) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.err == nil && (len(s.memory) > 0 || s.end > 0) {
		chunk, err := s.take()
		if err == nil {
			s.mu.Unlock()
			_, err = s.to.Write(chunk)
			s.mu.Lock()
		}
		s.err = cmp.Or(s.err, err)
		s.changed.Broadcast()
	}
	s.writing = false
	s.changed.Broadcast()
}

// take removes the oldest bytes.
func (s *spool) take() ([]byte, error) {
	if len(s.memory) > 0 {
		chunk := s.memory
		s.memory = nil
		return chunk, nil
	}
	chunk := make([]byte, min(s.end-s.start, spoolMemory))
	_, err := s.file.ReadAt(chunk, s.start)
	s.start += int64(len(chunk))
	if s.start == s.end {
		s.start, s.end = 0, 0
	}
	return chunk, err
}

// Err returns the first failure.
func (s *spool) Err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// Await waits until the reader has taken everything, for limit at most.
func (s *spool) Await(limit time.Duration) {
	select {
	case <-s.drained():
	case <-time.After(limit):
	}
}

func (s *spool) drained() <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.mu.Lock()
		defer s.mu.Unlock()
		for s.writing && s.err == nil {
			s.changed.Wait()
		}
	}()
	return done
}

// Close waits until the reader has taken everything, and returns the first failure.
func (s *spool) Close() error {
	<-s.drained()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file != nil {
		s.file.Close()
		os.Remove(s.file.Name())
	}
	return s.err
}
