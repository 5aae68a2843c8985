package serve

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/text"
)

const (
	// maxDelegations run at once: each agy takes about 200 MB.
	maxDelegations = 4
	maxEvent       = 32 << 20
	// stopGrace is how long a delegation has to clean up before it is killed.
	stopGrace = 3 * time.Second
	// startAllowance covers what agy's own timeout does not, such as its start.
	startAllowance = 30 * time.Second
)

// CheckFlags refuses a flag before the command that describes a single run.
func CheckFlags(flags []agy.Flag) error {
	for _, f := range flags {
		if slices.Contains([]string{
			"print", "prompt-interactive", "continue", "conversation", "input-format", "output-format", "json-schema", "print-timeout",
			"help", "version", "prompt-file", "stdin", "image", "messages", "session", "dialect", "off",
		}, f.Name) {
			return fmt.Errorf("%s cannot apply to every delegation; remove it", f.Spelling())
		}
	}
	return nil
}

// A job is one turn to delegate.
type job struct {
	prompt  string
	flags   []string
	timeout time.Duration
	// watch, if set, sees every step, and ends the run with an error.
	watch func(*agy.Step) error
}

type answer struct {
	Answer       string    `json:"answer"`
	Conversation string    `json:"conversation" jsonschema:"the id, for read_conversation"`
	Usage        agy.Usage `json:"usage" jsonschema:"the tokens of this call"`
	Truncated    bool      `json:"truncated,omitempty" jsonschema:"the answer was cut at 100000 bytes"`
	Warning      string    `json:"warning,omitempty"`
}

// A result is agy's result with the wrapper's verdict.
type result struct {
	agy.Result
	Wrap struct {
		Verdict    string    `json:"verdict"`
		Reason     string    `json:"reason"`
		RetryAfter int64     `json:"retry_after_seconds"`
		Usage      agy.Usage `json:"turn_usage"`
	} `json:"wrap"`
}

func (s *server) args() *agy.Args { return &agy.Args{Flags: s.Flags} }

// command returns the wrapper's command line for a job, and its stdin. The
// fixed flags undo whatever the config says of how runs are shaped.
func (s *server) command(j job) (launch.Command, string) {
	args := append(s.args().Argv(), "--off=false", "--session=", "--strip=off", "--dialect=agy", "--check",
		"--output-format=stream-json", "--print-timeout="+j.timeout.String())
	prompt := j.prompt
	// agy ignores plan mode while slash commands are off.
	if !s.mayPlan() {
		args = append(args, "--disable-slash-commands")
	} else if strings.HasPrefix(strings.TrimLeft(strings.TrimSpace(prompt), "\ufeff \t\r\n"), "/") {
		prompt = "My message follows.\n" + prompt
	}
	env := s.Env.With(DelegatedVariable, "1")
	return launch.Command{Path: s.Self, Args: slices.Concat(args, j.flags, []string{"-p", "-"}), Env: env}, prompt
}

// mayPlan reports whether a flag or agy's settings could put it in plan mode.
func (s *server) mayPlan() bool {
	saved, _ := config.Saved(agy.FindHome(s.Env, s.args()).Settings()) // agy will say what is wrong.
	return s.args().Get("mode") == "plan" || s.args().Get("settings") != "" || saved.Plans()
}

// delegate runs the wrapper for one turn, so that the user's settings and
// restrictions apply just as on the command line.
func (s *server) delegate(ctx context.Context, p *progress, j job) (answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, j.timeout+startAllowance, fmt.Errorf("timeout: no answer within %s", j.timeout))
	defer cancel()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	if len(s.slots) == cap(s.slots) {
		p.say("waiting for another delegation to end")
	}
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return answer{}, context.Cause(ctx)
	}

	p.say("starting agy")
	t := turn{job: j, progress: p}
	var said tail
	command, prompt := s.command(j)
	status, err := runChild(ctx, command, prompt, &said, func(stdout io.Reader) {
		if err := t.follow(stdout); err != nil {
			abort(err)
		}
	})
	switch {
	case err != nil:
		return answer{}, err
	case ctx.Err() != nil:
		return answer{}, context.Cause(ctx)
	case t.result == nil:
		return answer{}, errors.New(cmp.Or(said.lines("error"), strings.TrimSpace(said.text), fmt.Sprintf("agy ended without a result (exit %d, signal %d)", status.Code, status.Signal)))
	}
	r := t.result
	response := strings.TrimRight(r.Response, "\r\n")
	out := answer{text.Head(response, maxText), r.ConversationID, r.Wrap.Usage, len(response) > maxText, said.lines("warning")}
	if r.Wrap.Verdict != "ok" {
		return answer{}, r.failure(out.Answer, j.watch == nil)
	}
	return out, nil
}

// failure starts with the verdict. It keeps the partial answer only if that
// needs no proof.
func (r *result) failure(partial string, keep bool) error {
	message := cmp.Or(r.Wrap.Verdict, "error") + ": " + text.Head(cmp.Or(r.Wrap.Reason, string(r.Error)), maxName)
	if r.Wrap.RetryAfter > 0 {
		message += fmt.Sprintf("\nretry after: %d seconds", r.Wrap.RetryAfter)
	}
	if r.ConversationID != "" {
		message += "\nconversation: " + r.ConversationID
	}
	if keep && strings.TrimSpace(partial) != "" {
		message += "\npartial answer:\n" + partial
	}
	return errors.New(message)
}

// runChild runs c to its end, or stops it when ctx ends. Like any child of
// launch it dies with this process, and its agy dies with it.
func runChild(ctx context.Context, c launch.Command, stdin string, stderr io.Writer, read func(stdout io.Reader)) (launch.Status, error) {
	childIn, in, inErr := os.Pipe()
	out, childOut, outErr := launch.NewOutput()
	log, childLog, logErr := launch.NewOutput()
	defer out.Close()
	defer log.Close()
	var child *launch.Child
	err := cmp.Or(inErr, outErr, logErr, context.Cause(ctx))
	if err == nil {
		// This supervisor catches no signals: those are the server's.
		child, err = new(launch.Supervisor).Start(c, launch.Streams{In: childIn, Out: childOut, Err: childLog})
	}
	for _, end := range []*os.File{childIn, childOut, childLog} {
		end.Close()
	}
	if err != nil {
		in.Close()
		return launch.Status{}, err
	}
	defer context.AfterFunc(ctx, func() { child.Stop(stopGrace) })()

	// A failed copy means that the child has ended, which its status tells.
	var copying sync.WaitGroup
	copying.Go(func() {
		_, _ = io.WriteString(in, stdin)
		in.Close()
	})
	copying.Go(func() { _, _ = io.Copy(stderr, log) })
	copying.Go(func() {
		read(out)
		_, _ = io.Copy(io.Discard, out)
	})
	status := child.Wait()
	out.ChildEnded()
	log.ChildEnded()
	copying.Wait()
	return status, nil
}

// A turn follows the events of one job.
type turn struct {
	job
	progress *progress
	// told is the latest progress message.
	told   string
	result *result
}

func (t *turn) follow(events io.Reader) error {
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, maxEvent)
	for lines.Scan() {
		var event struct {
			Step   *agy.Step `json:"step_update"`
			Result *result   `json:"result"`
		}
		// A line that is no event leaves both nil, and a field of a new type
		// must not hide the rest of a step.
		_ = json.Unmarshal(lines.Bytes(), &event)
		if t.result = cmp.Or(event.Result, t.result); event.Step == nil {
			continue
		}
		if t.watch != nil {
			if err := t.watch(event.Step); err != nil {
				return err
			}
		}
		t.tell(event.Step)
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errors.New("agy printed an event of more than 32 MiB, so it was stopped")
	}
	return lines.Err()
}

// tell reports what agy is doing, but none of what it reads or writes.
func (t *turn) tell(step *agy.Step) {
	var doing string
	switch name := text.Line(text.First(step.Name(), 100)); {
	case step.Type == agy.UserInput:
		doing = "agy has the prompt"
	case step.Type == agy.AgentResponse && step.Text != "":
		doing = "answering"
	case !step.IsTool():
		return
	case step.State == agy.Active:
		doing = "running " + name
	case step.State == agy.Done:
		doing = "finished " + name
	default:
		doing = name + " failed"
	}
	if message := fmt.Sprintf("step %d: %s", step.Index, doing); message != t.told {
		t.told = message
		t.progress.say(message)
	}
}

// A tail keeps the end of a delegation's stderr.
type tail struct{ text string }

func (t *tail) Write(p []byte) (int, error) {
	t.text = text.Tail(t.text+string(p), 8<<10)
	return len(p), nil
}

// lines returns the wrapper's own messages of one level.
func (t *tail) lines(level string) string {
	var found strings.Builder
	for line := range strings.Lines(t.text) {
		if message, ok := strings.CutPrefix(line, "agy-wrap: "+level+": "); ok {
			found.WriteString(message)
		}
	}
	return strings.TrimSpace(found.String())
}
