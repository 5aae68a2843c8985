package live

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/gemini"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/text"
)

// turnLimit allows for the first turn in a new home, in which agy unpacks a helper.
const turnLimit = 90 * time.Second

// The saved rules allow each call of the check, so that only the restriction on trial can stop one.
const labSettings = `{"modelProvider":"gemini","permissions":{"allow":["command(mkdir)","write_file(*)","mcp(*)"]}}`

// A Lab is a throwaway home, in which agy is set up for an API key.
type Lab struct {
	// Wrapper is the wrapper's binary, and Work an empty repository to work in.
	Wrapper, Work string
	// Env has none of the user's settings, folders and secrets, and no key yet.
	Env environ.Env
}

// NewLab lays out a lab in dir. env is the user's, which agy may need in order to start.
func NewLab(dir, wrapper, agyPath string, env environ.Env) (Lab, error) {
	// The temporary folder sorts after the workspace, so that private folders can go there.
	home, work, temp := filepath.Join(dir, "home"), filepath.Join(dir, "project"), filepath.Join(dir, "tmp")
	env, _ = policy.Filter{Mode: "secrets"}.Apply(env)
	env = slices.DeleteFunc(env, func(entry string) bool {
		prefixes := []string{"AGY_", "ANTIGRAVITY_", "GEMINI_", "GOOGLE_", "CLOUDSDK_", "OPENCLAW_", "XDG_", "DBUS_", "GNOME_KEYRING_", "SSH_"}
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(entry), prefix) })
	})
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"} {
		env = env.With(name, home)
	}
	env = env.With("TMPDIR", temp).With("TMP", temp).With("TEMP", temp).With("PWD", work).
		With("AGY_WRAP_AGY", agyPath).With(policy.UpdateVariable, "true")
	if runtime.GOOS != "windows" {
		env = env.With("PATH", env.Get("PATH")+":/usr/bin:/bin") // The check needs sh and mkdir.
	}
	// Without a .git, agy could find the hooks of a repository around dir.
	err := errors.Join(os.MkdirAll(filepath.Join(work, ".git"), 0o700), os.MkdirAll(temp, 0o700),
		stage.Write([]stage.File{{Path: agy.FindHome(env, new(agy.Args)).Settings(), Data: []byte(labSettings)}}))
	return Lab{wrapper, work, env}, err
}

// A turn is one checked run of the wrapper, and what its model was sent.
type turn struct {
	Conversation string `json:"conversation_id"`
	Wrap         struct{ Verdict, Reason, Reply string }

	requests []*gemini.Request
	stderr   string
}

// errUndecided marks a failure that says nothing of agy.
var errUndecided = errors.New("the live check could not be finished")

// try runs the wrapper with args, and model behind agy. It fails unless the model is called.
func (l Lab) try(ctx context.Context, model gemini.Model, args ...string) (t turn, err error) {
	endpoint, err := gemini.Serve(model)
	if err != nil {
		return t, fmt.Errorf("%w: %w", errUndecided, err)
	}
	defer endpoint.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, turnLimit, fmt.Errorf("a turn took more than %s", turnLimit))
	defer cancel()
	var stdout, stderr strings.Builder
	ended := launch.Run(ctx, launch.Command{
		Path: l.Wrapper, Args: append([]string{"--check", "--output-format", "json"}, args...),
		Env: endpoint.Env(l.Env), Dir: l.Work, Detached: true,
	}, launch.Streams{Out: &stdout, Err: &stderr})
	_ = json.Unmarshal([]byte(stdout.String()), &t) // A refused run prints no result.
	t.requests, t.stderr = endpoint.Requests(), stderr.String()
	switch {
	case ctx.Err() != nil:
		return t, fmt.Errorf("%w: %w", errUndecided, context.Cause(ctx))
	case len(t.requests) == 0 && ended == nil:
		return t, errNoCall
	case len(t.requests) == 0:
		return t, fmt.Errorf("%w (%s)", errNoCall, cmp.Or(t.trouble(), ended.Error()))
	}
	return t, nil
}

var errNoCall = errors.New("agy never called the scripted model")

// succeed is try for a turn whose verdict must be ok.
func (l Lab) succeed(ctx context.Context, model gemini.Model, args ...string) (turn, error) {
	t, err := l.try(ctx, model, args...)
	if err == nil && t.Wrap.Verdict != "ok" {
		err = errors.New("the turn failed: " + t.trouble())
	}
	return t, err
}

// trouble returns the wrapper's reason for the turn's end.
func (t turn) trouble() string {
	return text.Line(text.Head(cmp.Or(t.Wrap.Reason, strings.TrimSpace(t.stderr)), 300))
}

// last returns the turn's last request, which holds all the results of its tools.
func (t turn) last() *gemini.Request { return t.requests[len(t.requests)-1] }

// told reports whether a tool's result had the words.
func (t turn) told(words string) bool {
	return strings.Contains(strings.Join(t.last().Results(), "\n"), words)
}

// has reports whether the workspace holds a file or folder of that name.
func (l Lab) has(name string) bool {
	_, err := os.Stat(filepath.Join(l.Work, name))
	return err == nil
}
