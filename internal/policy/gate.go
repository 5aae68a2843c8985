package policy

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/stage"
)

const (
	// ApprovalWait is how long the user's program has to answer.
	ApprovalWait = 8 * time.Minute
	inputWait    = 5 * time.Second
	// margin is how much longer agy waits than the gate: some releases run the
	// tool when a hook times out.
	margin = 25 * time.Second
	// heardFile, in the private folder, has content once agy has run the hook. A
	// confined hook cannot create it, so there it starts out empty.
	heardFile = ".hook-ran"
)

// A Gate is the PreToolUse hook of one run. It travels whole in the hook's
// command line, so there is no file of rules for the model to edit.
type Gate struct {
	// Name is random, since a workspace can switch a hook off by its name.
	Name   string `json:"name"`
	Folder string `json:"folder"`
	// Cap, unless nil, is all that may be called.
	Cap *Cap `json:"cap,omitempty"`
	// Blocked are tools of agy's that may never be called.
	Blocked []string `json:"blocked,omitempty"`
	// Denied are the actions that the run denies whatever their target, and Sender is nil unless
	// the run is for one without a shell. They repeat agy's rules, which another hook can overrule.
	Denied []string    `json:"denied,omitempty"`
	Sender *senderGate `json:"sender,omitempty"`
	// HostTools blocks every tool but those that open a file, keep a checklist or end the turn.
	HostTools bool `json:"hostTools,omitempty"`
	// Command, if set, is asked about each call that can change something. It
	// runs in Dir, for at most Wait.
	Command string        `json:"command,omitempty"`
	Dir     string        `json:"dir,omitempty"`
	Wait    time.Duration `json:"wait,omitempty"`
	// Free, unless nil, are the only folders that may be read unasked. Command is then
	// asked about URLs too.
	Free []string `json:"free,omitempty"`

	hooksPath string
	hooks     []byte
}

func randomHex() string {
	var b [8]byte
	_, _ = rand.Read(b[:]) // It never fails.
	return hex.EncodeToString(b[:])
}

// Stage plans the gate as a hook of the private folder's workspace.
func (g *Gate) Stage(folder *stage.Folder, self string) error {
	return g.stage(folder, ".agents", self)
}

func (g *Gate) stage(folder *stage.Folder, dir, self string) error {
	g.Name, g.Folder = "agy-wrap-"+randomHex(), folder.Path
	for _, s := range append([]string{self, g.Folder, g.Dir, g.Command}, g.Free...) {
		if !utf8.ValidString(s) {
			return fmt.Errorf("%q is not UTF-8, so agy's hooks.json cannot hold it", s)
		}
	}
	command, err := launch.ShellLine(self, "__hook", "gate", g.argument())
	if err != nil {
		return err
	}
	if len(command) > launch.MaxShellLine {
		return fmt.Errorf("the hook's command has %d bytes, more than the limit of %d; shorten the approval command or the tool lists", len(command), launch.MaxShellLine)
	}
	g.hooks = fmt.Appendf(nil, `{%s:{"PreToolUse":[{"matcher":"*","hooks":[{"type":"command","command":%s,"timeout":%d}]}]}}`+"\n",
		rawjson.Encode(g.Name), rawjson.Encode(command), (inputWait+g.Wait+margin)/time.Second)
	g.hooksPath = folder.Add(dir+"/hooks.json", g.hooks)
	return nil
}

// argument returns g as JSON. On Windows that is in base64, since no quoting
// takes every text through cmd.exe.
func (g *Gate) argument() string {
	if runtime.GOOS == "windows" {
		return base64.RawURLEncoding.EncodeToString(rawjson.Encode(g))
	}
	return string(rawjson.Encode(g))
}

// ParseGate reads the argument that [Gate.Stage] gave the hook.
func ParseGate(arg string) (*Gate, error) {
	if decoded, err := base64.RawURLEncoding.DecodeString(arg); err == nil {
		arg = string(decoded)
	}
	var g Gate
	dec := json.NewDecoder(strings.NewReader(arg))
	// A later release may have set a restriction that this one does not know.
	dec.DisallowUnknownFields()
	if dec.Decode(&g) != nil || g.Name == "" || g.Folder == "" {
		return nil, errors.New("the hook was not set up by this release")
	}
	return &g, nil
}

// A Decision is a hook's answer to agy, which refuses any other field.
type Decision struct {
	Decision string `json:"decision"`
	Reason   string `json:"reason"`
}

// Deny returns the decision that stops a call. The model is told why.
func Deny(why error) Decision { return Decision{"deny", "agy-wrap: " + why.Error()} }

// Decide reads a call from agy and answers in time, whatever happens. To allow
// is only not to object: agy's permissions still apply.
func (g *Gate) Decide(ctx context.Context, in io.Reader) Decision {
	if g.Command != "" {
		// Without it the supervisor ends the run, which is the safe side.
		g.noteHeard()
	}
	c, err := awaitCall(ctx, in)
	if err != nil {
		return Deny(fmt.Errorf("cannot read the tool call: %w", err))
	}
	err = cmp.Or(g.objection(c.tool, c.args), g.Sender.objection(c, g.Folder))
	switch changes := !readsOnly(c.tool); {
	case err != nil:
	case changes && g.Cap == nil && g.mentioned(c.args):
		err = errors.New("this call names the run's private folder or its hook, which only reading tools may do")
	case changes && g.Command != "", !changes && g.reachesOut(c):
		err = g.ask(ctx, c)
	}
	if err != nil {
		return Deny(err)
	}
	return Decision{"allow", "agy-wrap has no objection"}
}

// noteHeard appends, so that the supervisor never finds heardFile emptied by a later call.
func (g *Gate) noteHeard() {
	file, err := os.OpenFile(filepath.Join(g.Folder, heardFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_, _ = file.WriteString("\n")
		_ = file.Close()
	}
}

// objection returns why a tool may not be called, whoever approves.
func (g *Gate) objection(tool string, args json.RawMessage) error {
	if slices.Contains(g.Blocked, tool) || (g.HostTools && !listed(" view_file read_file finish ", tool) && tool != checklistTool) {
		return fmt.Errorf("%q is switched off for this run", tool)
	}
	if action := actionOf(tool); slices.Contains(g.Denied, action) {
		return fmt.Errorf("%s(*) %s", action, config.DeniedByRule)
	}
	if g.Cap != nil {
		if called, ok := g.Cap.admits(tool, args); !ok {
			return outsideCap(called)
		}
	}
	return nil
}

func outsideCap(called string) error {
	return fmt.Errorf("%.200q is not among this run's tools", called)
}

// mentioned spots a plain attempt on the hook: agy reads hooks.json again
// before each call. A disguised one is for the supervisor to notice.
func (g *Gate) mentioned(args json.RawMessage) bool {
	// The folder's other files, such as images, are there to be used.
	for _, after := range bytes.Split(args, []byte(filepath.Base(g.Folder)))[1:] {
		file := bytes.TrimLeft(after, `/\`)
		if len(file) == len(after) || len(file) == 0 || file[0] < 'a' || file[0] > 'z' {
			return true
		}
	}
	return bytes.Contains(args, []byte(g.Name))
}
