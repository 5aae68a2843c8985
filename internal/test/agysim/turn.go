package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"agy-wrap/internal/test/agysim/store"
)

// maxInput is agy's limit on one message, less its own framing.
const maxInput = 192_000 - 130

// turn is one prompt and everything that follows from it.
type turn struct {
	*session
	ctx    context.Context
	prompt string

	response     string // the text of the finished steps
	outputs      []string
	invocations  int
	answered     bool
	noStructured bool

	// The step in progress: a model call, a tool, or neither.
	generating bool
	text       string
	tool       *toolInfo
	stepBegan  time.Time
}

func (s *session) runTurn(ctx context.Context, prompt string) error {
	fromStdin := s.flags.get("print") == "" && !s.interactive
	if limit := s.knobs.number("DROP_STDIN_OVER"); fromStdin && limit > 0 && len(prompt) > limit {
		s.out.result(result{Conversation: s.conversation.ID})
		return nil
	}
	if len(prompt) > maxInput {
		prompt = fmt.Sprintf("%s\n<truncated %d bytes>", prompt[:maxInput], len(prompt)-maxInput)
	}
	s.record.turn(turnRecord{s.conversation.ID, prompt, s.flags.get("model"), s.flags.get("effort"), s.model.ID})
	if limit := s.flags.printTimeout(s.version); limit > 0 && !s.interactive {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, errTimeout)
		defer cancel()
	}
	t := &turn{session: s, ctx: ctx, prompt: prompt}
	return t.conclude(t.play())
}

func (t *turn) play() error {
	if err := t.servers.wait(t.ctx); err != nil {
		return err
	}
	if err := t.step(store.User(t.prompt), "user_input"); err != nil {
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
	for _, action := range t.script() {
		if err := errors.Join(t.act(action), context.Cause(t.ctx)); err != nil {
			return err
		}
	}
	if err := t.answer(); err != nil {
		return err
	}
	if t.history.turns == 1 && !t.version.from("1.1.28") {
		return t.step(store.Title(lastLine(t.prompt)), "checkpoint")
	}
	return nil
}

func (t *turn) update(e stepEvent) {
	e.Conversation, e.Index = t.conversation.ID, t.conversation.Len()
	if e.State != "ACTIVE" {
		e.Index-- // a finished step is stored before it is announced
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
	t.generating, t.stepBegan = true, time.Now()
	t.invocations++
	return nil
}

// stream sends text in one delta and leaves the step ACTIVE.
func (t *turn) stream(text string) error {
	if err := t.generate(); err != nil {
		return err
	}
	t.text += text
	t.answered = true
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
	step := store.Reply(t.text, t.history.nextUsage(t.text))
	step.Thinking, step.Calls = "Working out what to do next.", calls
	if err := t.save(step); err != nil {
		return err
	}
	done := stepEvent{State: "DONE", Type: "agent_response", Duration: time.Since(t.stepBegan).Seconds(), Usage: tokensOf(step.Usage)}
	if t.text != "" {
		done.Delta = "\n"
	}
	t.response += t.text + done.Delta
	t.generating, t.text = false, ""
	t.update(done)
	return nil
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
	for _, call := range requestedCalls(t.prompt) {
		if err := t.callTool(call); err != nil {
			return err
		}
	}
	reply := "You said: " + lastLine(t.prompt)
	if len(t.outputs) > 0 {
		reply = strings.Join(t.outputs, "\n")
	}
	return t.say(t.knobs.or("REPLY", reply))
}
