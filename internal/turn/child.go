package turn

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
)

const stopGrace = 3 * time.Second

// A child is one agy, from its start to its end.
type child struct {
	process                *launch.Child
	stdoutPipe, stderrPipe *launch.Output
	stderr                 *stderrScanner
	// stdin is nil if agy has the caller's. inputEnded says that the wrapper has closed it.
	stdin      *input
	inputEnded bool
	log        runLog

	// lines is nil once stdout has ended, and running once agy has.
	lines   <-chan agy.Line
	running <-chan struct{}
	status  launch.Status

	// key is [Turn.Process], and startedOn the conversation that agy was asked to resume, or "".
	key, startedOn string
	// conversation and model are as agy has named them.
	conversation, model string
	// turns counts the finished turns, and asked those that agy has been given on stdin.
	turns int
	asked atomic.Int64
	// lastError is the latest error in a result, which agy may repeat.
	lastError agy.Text

	// stopped is why agy was stopped during a turn. forbidden is the error of
	// [Turn.Watch], if that was the cause.
	stopped   *Judgement
	forbidden error
	// lingered says that agy was stopped after its result. lastReport is what it
	// had reported by then.
	lingered   bool
	lastReport *errorReport
	// killCommands, once agy is told to stop, ends what it started.
	killCommands func()
}

// startChild starts agy for t, and the goroutines that read and write its pipes. The
// caller's streams may be nil.
func startChild(supervisor *launch.Supervisor, t Turn, callerStdin io.Reader, callerStderr io.Writer) (*child, error) {
	c := &child{key: t.Process, startedOn: t.Resume, log: findLog(t.Home, t.LogFile, time.Now())}
	streams := launch.Streams{In: callerStdin}
	stdout, childStdout, err := launch.NewOutput()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	stderr, childStderr, err := launch.NewOutput()
	if err != nil {
		return nil, err
	}
	defer childStderr.Close()
	c.stdoutPipe, c.stderrPipe = stdout, stderr
	streams.Out, streams.Err = childStdout, childStderr

	// Between turns silence is normal, so a watchdog must see them being asked for.
	// The caller's stream is no file either if its messages are measured.
	if t.Prompt != nil || t.Fed || (t.Stream && (t.Check || t.StartTimeout+t.IdleTimeout > 0)) {
		childStdin, stdin, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer childStdin.Close()
		streams.In = childStdin
		c.stdin = &input{pipe: stdin}
	}

	c.process, err = supervisor.Start(t.Command, streams)
	if err != nil {
		c.closePipes()
		return nil, err
	}
	switch {
	case c.stdin == nil || t.Fed:
	case t.Prompt != nil:
		c.stdin.write(t.Prompt)
		c.stdin.close()
	default:
		go c.copyStream(callerStdin)
	}
	c.running = c.process.Done()
	c.stderr = scanStderr(stderr, callerStderr)
	lines := make(chan agy.Line)
	c.lines = lines
	go func() {
		defer close(lines)
		agy.ReadLines(stdout, func(l agy.Line) { lines <- l })
	}()
	return c, nil
}

// copyStream copies the caller's stream to agy, and counts the turns in it.
func (c *child) copyStream(caller io.Reader) {
	defer c.stdin.pipe.Close()
	agy.ReadLines(io.TeeReader(caller, c.stdin.pipe), func(l agy.Line) {
		if l.Event != nil && l.Event.Event == "user" {
			c.asked.Add(1)
		}
	})
}

func (c *child) ended() bool { return c.lines == nil && c.running == nil }

// fits reports whether this agy can take the fed turn t.
func (c *child) fits(t Turn) bool {
	sameConversation := t.Resume == "" || t.Resume == c.conversation || t.Resume == c.startedOn
	// An agy that has had no turn and resumes nothing is as fresh as a new one.
	unused := c.asked.Load() == 0 && c.startedOn == ""
	return t.Process == c.key && sameConversation && (!t.Fresh || unused)
}

// endInput lets a fed agy end.
func (c *child) endInput() {
	c.inputEnded = true
	c.stdin.close()
}

// reap takes in the end of the process. Its pipes may still hold output.
func (c *child) reap() {
	c.running = nil
	c.status = c.process.Wait()
	if c.killCommands != nil {
		c.killCommands()
	}
	c.stdoutPipe.ChildEnded()
	c.stderrPipe.ChildEnded()
}

func (c *child) closePipes() {
	c.stdoutPipe.Close()
	c.stderrPipe.Close()
}

// stop ends agy during a turn, for the first reason that is given.
func (c *child) stop(why Judgement, grace time.Duration) {
	if c.stopped == nil {
		c.stopped = &why
		c.stopAll(grace)
	}
}

// forbid kills agy for a step that a restriction rules out, whatever it was stopped for before.
func (c *child) forbid(why error) {
	c.forbidden, c.stopped = why, new(judgement(Denied, why.Error()))
	c.stopAll(0)
}

// stopLingering ends an agy that stays on after its result.
func (c *child) stopLingering() {
	c.lingered, c.lastReport = true, c.stderr.facts().report
	c.stopAll(stopGrace)
}

// stopAll stops agy and the commands that it runs, which would outlive it.
func (c *child) stopAll(grace time.Duration) {
	switch {
	case c.running == nil:
	case c.killCommands == nil:
		c.killCommands = c.process.StopAll(grace)
	default:
		c.process.Stop(grace)
	}
}

// failure describes the end of the process if that was a failure, and is otherwise "".
func (c *child) failure() string {
	switch {
	case c.lingered || c.status.OK():
		return ""
	case c.status.Signal != 0:
		return fmt.Sprintf("was ended by signal %d (%s)", c.status.Signal, c.status.Signal)
	}
	return fmt.Sprintf("exited with %d", c.status.Code)
}

// refusedFlags reports whether agy ended with a usage error before it began.
func (c *child) refusedFlags() bool {
	return c.ended() && c.conversation == "" && c.status.Code == int(exit.Usage) && c.stderr.facts().errorLine != ""
}
