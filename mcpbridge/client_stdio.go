package mcpbridge

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/mcp/wire"
)

// stdioCommand returns how to start server from this environment and folder.
func stdioCommand(server Server, baseEnv []string, baseDir string) (launch.Command, error) {
	// Never nil, which would stand for this process's environment.
	env := append(environ.Env{}, baseEnv...)
	for name, value := range server.Env {
		env = env.With(name, value)
	}
	dir := env.ExpandHome(server.Cwd)
	if !filepath.IsAbs(dir) && baseDir != "" {
		// Not filepath.Join, whose cleaning sends ".." astray after a symbolic link.
		dir = baseDir + string(filepath.Separator) + dir
	}
	path, err := lookPath(env.ExpandHome(server.Command), env)
	return launch.Command{Path: path, Args: server.Args, Env: env, Dir: dir}, err
}

// lookPath searches the server's own PATH, which its config may set.
func lookPath(command string, env environ.Env) (string, error) {
	if filepath.Base(command) != command {
		return command, nil
	}
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		path, err := exec.LookPath(filepath.Join(dir, command))
		if err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("its command %q is not on PATH", command)
}

// A stdioServer is a server that runs as our child, and the SDK's writer to it.
type stdioServer struct {
	child *launch.Child
	stdin *os.File
}

// useStdio starts command, and makes c its client.
func (c *client) useStdio(command launch.Command, stderr io.Writer) error {
	// Pipes of our own, since a launcher may exit and leave them to the real server.
	childIn, stdin, err := os.Pipe()
	if err != nil {
		return err
	}
	defer childIn.Close()
	stdout, childOut, err := os.Pipe()
	if err != nil {
		return errors.Join(err, stdin.Close())
	}
	defer childOut.Close()
	child, err := launch.Start(command, launch.Streams{In: childIn, Out: childOut, Err: stderr})
	if err != nil {
		return errors.Join(err, stdin.Close(), stdout.Close())
	}
	c.process = &stdioServer{child, stdin}
	checked := wire.Pipe(func(sdk io.Writer) error {
		defer stdout.Close()
		err := wire.ReadLines(stdout, wire.MaxMessage, func(line []byte) error {
			writeMessages(sdk, "%s\n", c.incoming(line))
			return nil
		})
		if err == nil {
			err = c.process.whyEnded()
		}
		return transportError{err}
	})
	c.transport = &mcp.IOTransport{Reader: checked, Writer: c.process, MaxLineLength: -1}
	return nil
}

// whyEnded explains the end of the server's output.
func (s *stdioServer) whyEnded() error {
	if !s.exitsWithin(parting) {
		return errors.New("it closed its output")
	}
	return fmt.Errorf("its process ended (%s)", s.child.Wait())
}

// Write stops a server that takes no more input. The calls then fail with the end
// of its output, which says more than a broken pipe.
func (s *stdioServer) Write(message []byte) (int, error) {
	if _, err := s.stdin.Write(withoutRawPrefix(message)); err != nil {
		s.stop()
	}
	return len(message), nil
}

// Close ends the server's input.
func (s *stdioServer) Close() error { return s.stdin.Close() }

// stop follows MCP's order: end the input, then TERM, then KILL.
func (s *stdioServer) stop() {
	s.Close()
	if !s.exitsWithin(parting) {
		s.child.Stop(parting)
		s.exitsWithin(3 * parting)
	}
}

func (s *stdioServer) exitsWithin(limit time.Duration) bool {
	return wire.Within(limit, func() { s.child.Wait() })
}
