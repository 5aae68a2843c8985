package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"agy-wrap/internal/safefile"
	"agy-wrap/internal/test/agysim/store"
)

// session is a run that talks to the model: one conversation and any number of turns.
type session struct {
	*sim
	model       model
	agent       *agent // nil: the default agent
	schema      json.RawMessage
	interactive bool
	stallMCP    bool
	logPath     string
	servers     *servers

	conversation *store.Conversation
	presence     *safefile.Lock
	history      history
	contents     []content // what a request to an endpoint repeats
	resumed      bool      // the next turn opens with a system message
	denied       []deniedAction
	hookSets     []hookSet
	started      bool // the SessionStart hooks have run
	lastResponse string
	daemons      int
	lastSubagent string
	team         team
	linger       *string // what to say while staying on, or nil
	status       int     // the exit status that the latest turn earned
}

func (s *sim) converse(ctx context.Context) error {
	n := &session{sim: s}
	n.interactive = s.flags.has("prompt-interactive") ||
		(!s.flags.has("print") && !s.flags.streamInput() && term.IsTerminal(int(os.Stdin.Fd())))
	prompt, err := n.firstPrompt(ctx)
	if err != nil {
		return err
	}
	if err := n.prepare(ctx); err != nil {
		return err
	}
	if s.knobs.get("REPLAY") != "" || s.knobs.get("REPLAY_STDERR") != "" {
		s.record.set("prompt", prompt)
		return s.replay()
	}
	err = errors.Join(n.runTurns(ctx, prompt), n.detach())
	if n.daemons > 0 {
		stderrf("terminating %d daemon task(s) on exit", n.daemons)
	}
	if ctx.Err() != nil {
		time.Sleep(signalGrace)
	}
	if err != nil {
		return err
	}
	if n.linger != nil {
		if *n.linger != "" {
			stderrf("%s", *n.linger)
		}
		<-ctx.Done()
		return exitf(1, "")
	}
	return exitf(n.status, "")
}

func (s *session) firstPrompt(ctx context.Context) (string, error) {
	if s.interactive || s.flags.streamInput() {
		return s.flags.get("prompt-interactive"), nil
	}
	prompt := s.flags.get("print")
	if !s.flags.has("print") || !s.version.from("1.1.1") {
		piped, err := readStdin(ctx)
		if err != nil {
			return "", err
		}
		if !s.flags.has("print") {
			prompt = piped
		}
	}
	if strings.TrimSpace(prompt) == "" {
		return "", s.refuseStart(`Error: empty prompt. Usage: agy --print "your prompt here"`)
	}
	return prompt, nil
}

// prepare does everything that can fail before there is a conversation.
func (s *session) prepare(ctx context.Context) (err error) {
	s.schema, err = s.loadSchema()
	if err != nil {
		return err
	}
	if err := s.openLog(); err != nil {
		return err
	}
	s.record.set("signin", string(s.signIn()))
	if err := s.requireKey(); err != nil {
		return err
	}
	fault, err := s.startFault()
	if err != nil {
		return err
	}
	if err := s.failStart(ctx, fault); err != nil {
		return err
	}
	s.stallMCP = fault == "mcp-stall"
	s.model, err = s.selectModel()
	if err != nil {
		return err
	}
	s.agent, err = s.selectAgent()
	return err
}

func (s *session) runTurns(ctx context.Context, prompt string) error {
	name := s.slashCommand(prompt)
	if name != "" && name != "compact" && !s.interactive {
		s.record.set("prompt", prompt)
		return s.answerSlash(ctx, name)
	}
	if err := s.attach(ctx); err != nil {
		return err
	}
	announce := sync.OnceFunc(func() { s.announce(prompt) })
	if prompt != "" || !s.knobs.broken("early-init") {
		announce()
	}
	s.hookSets = s.hooks()
	s.record.set("rules", lines(s.ruleFiles()))
	s.servers = s.startServers(ctx)
	if prompt != "" {
		if err := s.runTurn(ctx, prompt); err != nil {
			return err
		}
	}
	switch {
	case s.flags.streamInput():
		return eachLine(ctx, func(line string) error {
			announce()
			return s.streamTurn(ctx, line)
		})
	case s.interactive:
		stderrf("agysim: interactive; one prompt a line")
		return eachLine(ctx, func(line string) error { return s.runTurn(ctx, line) })
	}
	return nil
}

func (s *session) streamTurn(ctx context.Context, line string) error {
	prompt, refusal := streamPrompt(line)
	name := s.slashCommand(prompt)
	if name != "" && name != "compact" {
		refusal = &exitError{2, fmt.Sprintf("/%[1]s is answered by the CLI itself and is unavailable with "+
			"--input-format stream-json; run it as its own --print /%[1]s invocation", name)}
	}
	if refusal != nil {
		r := s.totals()
		r.Response, r.Error, r.Reason = s.lastResponse, refusal.message, "error"
		s.report(r)
		return exitf(refusal.status, "%s%s", s.version.fatalPrefix(), refusal.message)
	}
	if prompt == "" {
		return nil
	}
	return s.runTurn(ctx, prompt)
}

func (s *session) announce(prompt string) {
	e := initEvent{Cwd: s.cwd, Tools: builtinTools(), PermissionMode: "request-review", Schema: s.schema}
	e.Expanded = s.expansion(prompt)
	if s.skipsPermissions() {
		e.PermissionMode = "always-proceed"
	}
	if s.flags.get("model") != "" {
		e.Model = s.model.ID
	}
	if s.agent != nil {
		e.Agent = s.agent.Name
	}
	s.out.event(event{Event: "init", Conversation: s.conversation.ID, Init: &e})
}

func (s *session) openLog() error {
	standard := filepath.Join(s.dataDir(), "log", time.Now().Format("cli-20060102_150405.log"))
	s.logPath = s.flags.get("log-file")
	if s.logPath == "" {
		s.logPath = standard
	}
	if err := os.MkdirAll(filepath.Dir(s.logPath), 0o755); err != nil {
		return err
	}
	s.logf("Starting language server process with pid %d", os.Getpid())
	s.logf("Starting CLI %s, workspaceDirs=%v", s.version.text, s.workspaces())
	if s.logPath == standard {
		// Overlapping runs race for the link, and Windows may not allow one.
		link := filepath.Join(s.dataDir(), "cli.log")
		_ = os.Remove(link)
		_ = os.Symlink(filepath.Join("log", filepath.Base(standard)), link)
	}
	return nil
}

// logf appends a line in glog's layout. A log that cannot be written does not stop agy.
func (s *session) logf(format string, args ...any) {
	_ = appendFile(s.logPath, fmt.Sprintf("I%s %7d server.go:1] %s\n",
		time.Now().Format("0102 15:04:05.000000"), os.Getpid(), fmt.Sprintf(format, args...)))
}
