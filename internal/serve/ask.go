package serve

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"agy-wrap/internal/thread"
)

// maxPrompt is above max-prompt-bytes, which the delegation applies, so that
// oversize = "file" can work.
const maxPrompt = 1 << 20

// modelInput is what every delegation takes.
type modelInput struct {
	Model          string `json:"model,omitempty" jsonschema:"a model id, family or alias, such as flash or flash-high"`
	Thinking       string `json:"thinking,omitempty" jsonschema:"off, minimal, low, medium, adaptive, high, xhigh, max or ultra"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty" jsonschema:"at most 3600; by default 600 for ask and 120 for the other tools"`
}

func (in modelInput) job(prompt string, usualSeconds int) (job, error) {
	seconds, err := bounded("timeout_seconds", in.TimeoutSeconds, usualSeconds, 3600)
	j := job{prompt: prompt, timeout: time.Duration(seconds) * time.Second}
	return j, cmp.Or(err, j.set("model", in.Model), j.set("thinking", in.Thinking))
}

// set attaches a value to its flag, where it cannot be taken for another flag.
func (j *job) set(flag, value string) error {
	if strings.ContainsRune(value, 0) {
		return fmt.Errorf("%s has a NUL character in it", flag)
	} else if value != "" {
		j.flags = append(j.flags, "--"+flag+"="+value)
	}
	return fits(flag, value, maxName)
}

type askInput struct {
	Prompt  string `json:"prompt" jsonschema:"the task; at most 190000 bytes unless the user has raised that"`
	Session string `json:"session,omitempty" jsonschema:"a name of your choice; calls with the same name continue one conversation"`
	modelInput
}

func (s *server) ask(ctx context.Context, p *progress, in askInput) (answer, error) {
	j, err := in.job(in.Prompt, 600)
	stored := thread.Scope{Dir: s.Dir}.SessionName(in.Session)
	if err := cmp.Or(required("prompt", in.Prompt, maxPrompt), err, fits("session", in.Session, thread.MaxScopedName), j.set("session", stored)); err != nil {
		return answer{}, err
	}
	return s.delegate(ctx, p, j)
}
