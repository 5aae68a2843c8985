package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"agy-wrap/internal/launch"
	"agy-wrap/internal/mcp/wire"
)

// A stdioServer is a server that runs as our child.
type stdioServer struct {
	child    *launch.Child
	stdin    *os.File
	stream   *stream
	stopping sync.Once
}

// startProcess starts the server's command. The caller holds the client's connecting token.
func (l *link) startProcess() (*stream, error) {
	c := l.client
	if err := c.countStart(); err != nil {
		return nil, err
	}
	command, err := wire.ServerCommand(c.config.Command, c.config.Env, c.config.Cwd)
	if err != nil {
		return nil, err
	}
	// What a shell or a package runner has started must end with it.
	command.Detached = !c.isLauncher.Load()

	// Pipes of our own, since a launcher may exit and leave them to the real server.
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer childOut.Close()
	child, err := launch.Start(command, launch.Streams{In: childIn, Out: childOut, Err: c.config.Stderr})
	if err != nil {
		return nil, errors.Join(err, stdin.Close(), stdout.Close())
	}
	s := l.newStream()
	l.process = &stdioServer{child: child, stdin: stdin, stream: s}
	s.write, s.hangUp = l.process.write, func() { stdin.Close() }
	go l.process.read(stdout)
	return s, nil
}

// countStart refuses to start a server that keeps ending.
func (c *Client) countStart() error {
	const maxStarts = 10
	if time.Since(c.lastStart) > time.Minute {
		c.starts = 0
	}
	if c.starts == maxStarts {
		return fmt.Errorf("it has ended %d times in a row, and gets a minute's rest", maxStarts)
	}
	c.starts++
	c.lastStart = time.Now()
	return nil
}

// noteLauncher looks at why a server has gone. A command that exits with 0 may have
// left the real server running, which must not be killed with it the next time.
func (c *Client) noteLauncher(err error) {
	gone, _ := errors.AsType[goneError](err)
	if gone.status != nil && gone.status.OK() {
		c.isLauncher.Store(true)
	}
}

func (s *stdioServer) read(stdout io.ReadCloser) {
	defer stdout.Close()
	err := wire.ReadLines(stdout, wire.MaxMessage, func(line []byte) error {
		s.stream.deliver(line)
		return nil
	})
	if err == nil {
		err = s.whyClosed("output")
	}
	s.stream.end(err)
}

func (s *stdioServer) write(_ context.Context, message []byte) error {
	n, err := s.stdin.Write(append(message, '\n'))
	if err == nil {
		return nil
	}
	err = s.whyClosed("input")
	s.stream.end(err)
	if n == 0 {
		return lostError{err}
	}
	return err
}

// whyClosed explains the end of one of the server's pipes.
func (s *stdioServer) whyClosed(pipe string) error {
	// On a busy machine the exit can be seen a while after the pipe has closed.
	const exitLimit = 3 * time.Second
	if !s.exitsWithin(exitLimit) {
		return goneError{error: errors.New("it closed its " + pipe)}
	}
	status := s.child.Wait()
	return goneError{fmt.Errorf("its process ended (%s)", status), &status}
}

// stop follows MCP's order: end the input, then TERM, then KILL.
func (s *stdioServer) stop() {
	s.stopping.Do(func() {
		s.stream.Close()
		if !s.exitsWithin(closeWait) {
			s.child.Stop(closeWait)
			s.exitsWithin(3 * closeWait)
		}
	})
}

func (s *stdioServer) exitsWithin(limit time.Duration) bool {
	return wire.Within(limit, func() { s.child.Wait() })
}
