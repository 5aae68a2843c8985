package serve

import (
	"context"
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
	"agy-wrap/internal/plan"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/run"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
	"agy-wrap/internal/turn"
)

const (
	// maxDelegations run at once: each agy takes about 200 MB.
	maxDelegations = 4
	// stopGrace is how long a delegation has to clean up before it is killed.
	stopGrace = 3 * time.Second
	// startAllowance covers what agy's own timeout does not, such as its start.
	startAllowance = 30 * time.Second

	// readOnly overrides what the user has granted, for a tool that needs to change nothing.
	readOnly = "--permissions=read-only"
)

// CheckFlags refuses a flag before the command that describes a single run.
func CheckFlags(flags []agy.Flag) error {
	for _, f := range flags {
		if slices.Contains([]string{
			"print", "prompt-interactive", "continue", "conversation", "input-format", "output-format", "json-schema", "print-timeout",
			"help", "version", "prompt-file", "stdin", "image", "messages", "session", "fork", "dialect", "off",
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
	// allow are the rules that the turn needs.
	allow []string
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

func (s *server) args() *agy.Args { return &agy.Args{Flags: s.Flags} }

// needsTool is the flag of a job that agy cannot do without a tool.
const needsTool = "--lean=false"

// invocation returns the call of the wrapper that a job comes to, and its stdin. The
// fixed flags undo whatever the config says of how runs are shaped.
func (s *server) invocation(j job) (plan.Invocation, io.Reader) {
	args := append(s.args().Argv(), "--off=false", "--session=", "--strip=off", "--dialect=agy", "--check",
		"--output-format=stream-json", "--print-timeout="+j.timeout.String())
	prompt := text.From([]byte(j.prompt))
	// agy ignores plan mode while slash commands are off.
	if !s.mayPlan() {
		args = append(args, "--disable-slash-commands")
	} else if strings.HasPrefix(strings.TrimSpace(prompt), "/") {
		prompt = "My message follows.\n" + prompt
	}
	in := plan.Invocation{Env: s.Env.With(DelegatedVariable, "1"), Self: s.Self, FlagsOverride: true}
	in.Delegation = policy.Delegation{Active: true, Allow: j.allow}
	in.Args, in.Flags = agy.Parse(slices.Concat(args, j.flags, []string{"-p", "-"}), s.Settings.Arity)
	in.Dir, _ = os.Getwd()
	return in, strings.NewReader(prompt)
}

// mayPlan reports whether a flag or agy's settings could put it in plan mode.
func (s *server) mayPlan() bool {
	return s.args().Get("mode") == "plan" || s.args().Get("settings") != "" || s.saved().Plans()
}

func (s *server) saved() config.Settings {
	saved, _ := config.Saved(agy.FindHome(s.Env, s.args()).Settings()) // agy will say what is wrong.
	return saved
}

// delegate runs one turn on the path of any other, so that the user's settings and
// restrictions apply just as on the command line.
func (s *server) delegate(ctx context.Context, p *progress, j job) (answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, j.timeout+startAllowance, fmt.Errorf("timeout: no answer within %s", j.timeout))
	defer cancel()
	if len(s.slots) == cap(s.slots) {
		p.say("waiting for another delegation to end")
	}
	began, limit := time.Now(), settings.Timeout.In(s.Settings)
	var late <-chan time.Time
	if limit > 0 {
		late = time.After(limit)
	}
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-late:
		return answer{}, fmt.Errorf("%s: %w", turn.Timeout, turn.OutOfTime{Limit: limit, Waiting: "for another delegation to end"})
	case <-ctx.Done():
		return answer{}, context.Cause(ctx)
	}

	p.say("starting agy")
	warnings := new(warnings)
	outcome, err := s.runTurn(ctx, p, j, began, warnings.add)
	switch {
	case ctx.Err() != nil:
		return answer{}, context.Cause(ctx)
	case err != nil:
		return answer{}, err
	case errors.Is(outcome.Forbidden, errRefused):
		return answer{}, outcome.Forbidden
	}
	response := strings.TrimRight(outcome.Answer, "\r\n")
	kept := text.Head(response, maxText)
	if outcome.Verdict != turn.OK {
		// A partial answer is kept only if it needs no proof.
		if j.watch != nil {
			kept = ""
		}
		return answer{}, failure(outcome, kept)
	}
	warnings.add(outcome.Reason)
	return answer{kept, outcome.Conversation, outcome.Usage, len(response) > maxText, warnings.String()}, nil
}

func (s *server) runTurn(ctx context.Context, p *progress, j job, began time.Time, warn func(string)) (*turn.Outcome, error) {
	in, prompt := s.invocation(j)
	planned, err := run.Prepare(ctx, in, began, prompt, warn)
	if err != nil {
		return nil, err
	}
	defer planned.Close()
	if settings.Debug.In(planned.Settings) && planned.Planned() {
		planned.Log(s.Env.StateDir())
	}
	var told string
	return planned.Ask(ctx, func(step *agy.Step) error {
		if j.watch != nil {
			if err := j.watch(step); err != nil {
				return err
			}
		}
		if message := describeStep(step); message != "" && message != told {
			told = message
			p.say(message)
		}
		return nil
	})
}

// failure words a failed turn, starting with its verdict.
func failure(o *turn.Outcome, partial string) error {
	message := o.Verdict.String() + ": " + text.Head(o.Reason, maxName)
	if o.RetryAfterSeconds > 0 {
		message += fmt.Sprintf("\nretry after: %d seconds", o.RetryAfterSeconds)
	}
	if o.Conversation != "" {
		message += "\nconversation: " + o.Conversation
	}
	if strings.TrimSpace(partial) != "" {
		message += "\npartial answer:\n" + partial
	}
	return errors.New(message)
}

// describeStep says what agy is doing, but none of what it reads or writes. It
// returns "" for a step that is no news.
func describeStep(step *agy.Step) string {
	name := text.Line(text.First(step.Name(), 100))
	var doing string
	switch {
	case step.Type == agy.UserInput:
		doing = "agy has the prompt"
	case step.Type == agy.AgentResponse && step.Text != "":
		doing = "answering"
	case !step.IsTool():
		return ""
	case step.State == agy.Active:
		doing = "running " + name
	case step.State == agy.Done:
		doing = "finished " + name
	default:
		doing = name + " failed"
	}
	return fmt.Sprintf("step %d: %s", step.Index, doing)
}

// warnings collects those of one delegation, a line each.
type warnings struct {
	mu    sync.Mutex
	lines strings.Builder
}

func (w *warnings) add(message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.lines.WriteString(text.Line(message) + "\n")
}

func (w *warnings) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return text.Head(strings.TrimSpace(w.lines.String()), 8<<10)
}
