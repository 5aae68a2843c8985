package main

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"agy-wrap/internal/test/agysim/store"
)

// turn is one prompt and everything that follows from it.
type turn struct {
	*session
	ctx    context.Context
	typed  string // the prompt as it arrived
	prompt string // the prompt as the model sees it

	response     string // the text of the finished steps
	reply        string // the text of the latest of them
	structured   json.RawMessage
	resultError  string
	task         *task
	memory       memory
	unreported   []string // the subagents that are at work
	stuck        bool     // no result will come
	outputs      []string
	invocations  int
	answered     bool
	noStructured bool

	// The step in progress: a model call, a tool, or neither.
	generating bool
	text       string
	thinking   string // an endpoint's
	unsent     string // the end of text, which the DONE update will carry
	tool       *toolInfo
	stepBegan  time.Time
}

func (s *session) runTurn(ctx context.Context, prompt string) error {
	fromStdin := s.flags.get("print") == "" && !s.interactive
	if limit := s.knobs.number("DROP_STDIN_OVER"); fromStdin && limit > 0 && len(prompt) > limit {
		s.out.result(result{Conversation: s.conversation.ID})
		return nil
	}
	t := &turn{session: s, typed: prompt, prompt: s.promptAsSeen(prompt)}
	if s.knobs.on("RELOAD_MCP") {
		s.servers.stop()
		s.servers = s.startServers(ctx)
	}
	s.record.set("received", t.typed)
	s.record.turn(turnRecord{s.conversation.ID, t.prompt, s.flags.get("model"), s.flags.get("effort"), s.model.ID})
	if !s.interactive {
		s.logf("Print mode: conversation=%s, sending message", s.conversation.ID)
	}
	if limit := s.flags.printTimeout(s.version); limit > 0 && !s.interactive {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, errTimeout)
		defer cancel()
	}
	t.ctx = ctx
	return t.conclude(t.play())
}

func (t *turn) play() error {
	if err := t.servers.wait(t.ctx); err != nil {
		return err
	}
	stored := strings.ToValidUTF8(t.typed, "\uFFFD")
	if t.knobs.on("STORE_CLEANED") {
		stored = t.prompt
	}
	if t.knobs.broken("layout") {
		stored = base64.StdEncoding.EncodeToString([]byte(stored))
	}
	if err := t.step(store.User(stored), "user_input"); err != nil {
		return err
	}
	if t.history.lastError != "" && t.knobs.broken("old-error") {
		t.update(stepEvent{State: "DONE", Type: "error_message"})
	}
	if err := t.noteFiles(); err != nil {
		return err
	}
	if t.resumed {
		t.resumed = false
		if err := t.step(store.System("The conversation was resumed in a new process."), "system_message"); err != nil {
			return err
		}
	}
	if name := t.agent.unknownTool(); name != "" {
		return &failure{Text: fmt.Sprintf("failed to construct executor: unknown component: tool %q not found in registry", name)}
	}
	t.sessionStart()
	if t.keyIsWrong() && t.endpoint() == "" {
		return httpFailure(400, "API key not valid. Please pass a valid API key.")
	}
	if t.slashCommand(t.prompt) == "compact" {
		err := t.compactOnRequest()
		if err != nil || len(strings.Fields(t.prompt)) == 1 {
			return err // only "/compact MESSAGE" goes on to an answer
		}
	}
	if t.endpoint() != "" {
		return t.followEndpoint()
	}
	for _, action := range t.script() {
		if err := errors.Join(t.act(action), context.Cause(t.ctx)); err != nil {
			return err
		}
	}
	if t.stuck {
		<-t.ctx.Done()
		return context.Cause(t.ctx)
	}
	if err := t.answer(); err != nil {
		return err
	}
	if t.schema != nil && t.structured == nil && !t.noStructured && t.reply != "" {
		return t.finish(asObject(t.reply))
	}
	if t.history.turns == 1 && !t.version.from("1.1.28") {
		return t.step(store.Title(lastLine(t.prompt)), "checkpoint")
	}
	return nil
}

func (t *turn) update(e stepEvent) {
	switch {
	case t.team.parent != nil, // a subagent's steps are not in the stream
		e.Type == "finish" && t.history.turns > 1 && t.knobs.broken("structured-finish"),
		e.Type == "tool" && e.State == "ACTIVE" && t.knobs.broken("tool-announced"):
		return
	}
	e.Conversation, e.Index = t.conversation.ID, t.conversation.Len()
	if e.State != "ACTIVE" {
		e.Index-- // a finished step is stored before it is announced
	}
	if t.task != nil {
		t.task.held = append(t.task.held, e)
		return
	}
	t.out.event(event{Event: "step_update", Step: &e})
}

// step stores and announces a step that is over at once.
func (t *turn) step(step store.Step, kind string) error {
	if err := t.save(step); err != nil {
		return err
	}
	t.update(stepEvent{State: "DONE", Type: kind})
	return nil
}

// generate starts a model call, unless one is in progress.
func (t *turn) generate() error {
	if t.generating {
		return nil
	}
	if err := t.settle(); err != nil {
		return err
	}
	if err := t.preInvocation(); err != nil {
		return err
	}
	t.beginGeneration()
	return nil
}

func (t *turn) beginGeneration() {
	if !t.generating {
		t.generating, t.stepBegan = true, time.Now()
		t.invocations++
	}
}

// stream sends text in one delta and leaves the step ACTIVE.
func (t *turn) stream(text string) error {
	if err := t.generate(); err != nil {
		return err
	}
	t.text += text
	t.answered = true
	if t.task != nil {
		t.unsent += text
		return nil
	}
	t.update(stepEvent{State: "ACTIVE", Type: "agent_response", Delta: text})
	return nil
}

// say sends text in up to three deltas and finishes the step.
func (t *turn) say(text string) error {
	if err := t.generate(); err != nil {
		return err
	}
	runes := []rune(text)
	for size := len(runes)/3 + 1; len(runes) > 0; {
		size = min(size, len(runes))
		if err := t.stream(string(runes[:size])); err != nil {
			return err
		}
		runes = runes[size:]
	}
	t.answered = true
	return t.finishGeneration()
}

func (t *turn) finishGeneration(calls ...store.Call) error {
	if t.task != nil && len(calls) == 0 {
		t.noteIdle()
	}
	return t.closeGeneration(t.history.nextUsage(t.text), calls)
}

func (t *turn) closeGeneration(usage store.Usage, calls []store.Call) error {
	step := store.Reply(t.text, usage)
	step.Thinking, step.Calls = cmp.Or(t.thinking, "Working out what to do next."), calls
	if t.knobs.broken("thinking-stored") {
		step.Thinking = ""
	}
	if err := t.save(step); err != nil {
		return err
	}
	done := stepEvent{State: "DONE", Type: "agent_response", Duration: time.Since(t.stepBegan).Seconds(), Usage: tokensOf(step.Usage)}
	if t.text != "" {
		done.Delta = t.unsent + "\n"
		t.response += t.text + "\n"
		t.reply = t.text
	}
	t.generating, t.text, t.thinking, t.unsent = false, "", "", ""
	t.update(done)
	return nil
}

// retry records a fault that agy gets over. A model call in progress ends DONE, with its text so far and no usage.
func (t *turn) retry(fault error) error {
	var failed *failure
	if !errors.As(fault, &failed) {
		return fault
	}
	if t.generating {
		var usage store.Usage
		if t.knobs.broken("cut-usage") {
			usage = t.history.nextUsage(t.text)
		}
		if err := t.closeGeneration(usage, nil); err != nil {
			return err
		}
	}
	if err := t.settle(); err != nil {
		return err
	}
	t.answered = false
	t.logFailure(*failed)
	if t.knobs.broken("fault-step") {
		return nil
	}
	return t.step(store.Error(failed.Text), "error_message")
}

// settle finishes whichever step is in progress.
func (t *turn) settle() error {
	switch {
	case t.tool != nil:
		return t.finishTool("done", nil)
	case t.generating:
		return t.finishGeneration()
	}
	return nil
}

// abandon stores the step in progress as cancelled. In the stream it stays ACTIVE.
func (t *turn) abandon() error {
	step := store.Reply(t.text, store.Usage{})
	if t.tool != nil {
		step = store.Tool(t.tool.Name, string(t.tool.Parameters), "")
	} else if !t.generating {
		return nil
	}
	step.Status = store.Canceled
	t.response += t.text
	t.generating, t.text, t.tool = false, "", nil
	return t.save(step)
}

// answer is the model's own part of the turn: the calls that the prompt asks for, then a reply.
func (t *turn) answer() error {
	if t.answered {
		return t.settle()
	}
	if err := t.openFiles(); err != nil {
		return err
	}
	for _, call := range requestedCalls(t.prompt) {
		if err := t.callTool(call); err != nil {
			return err
		}
	}
	reply := "You said: " + lastLine(t.prompt)
	if len(t.outputs) > 0 {
		reply = strings.Join(t.outputs, "\n")
		if strings.TrimSpace(reply) == "" {
			reply = "Done."
		}
	}
	return t.say(t.knobs.or("REPLY", reply))
}
