package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"agy-wrap/internal/test/agysim/store"
)

// task is a background command. While it runs, the stream holds back every later step.
type task struct {
	done  stepEvent // the update that ends its tool step
	began time.Time
	held  []stepEvent
	ended <-chan error // of a command that really runs
}

type subagentInfo struct {
	Subagents []subagent `json:"subagents"`
}

type subagent struct {
	Type         string   `json:"type_name"`
	Role         string   `json:"role"`
	Prompt       string   `json:"initial_prompt"`
	Conversation string   `json:"conversation_id"`
	Log          string   `json:"log_uri"`
	Workspaces   []string `json:"workspace_uris"`
}

func (t *turn) newSubagent() *subagentInfo {
	id := store.NewID()
	t.lastSubagent, t.unreported = id, append(t.unreported, id)
	return &subagentInfo{[]subagent{{
		Type: "self", Role: "Helper", Prompt: "Look into it and report back.", Conversation: id,
		Log: store.FileURI(store.TranscriptPath(t.dataDir(), id)), Workspaces: []string{store.FileURI(t.commandDir())},
	}}}
}

func (t *turn) startSubagent() error {
	err := t.callTool(store.Call{Name: "invoke_subagent", Args: `{"Role":"Helper","TypeName":"self"}`})
	if err != nil || !t.version.from("1.5.14") {
		return err
	}
	return t.remind()
}

// messageSubagent writes to the latest subagent, or to one of an earlier process. That wakes it if it is idle.
func (t *turn) messageSubagent() error {
	t.lastSubagent = cmp.Or(t.lastSubagent, store.NewID())
	if !slices.Contains(t.unreported, t.lastSubagent) {
		t.unreported = append(t.unreported, t.lastSubagent)
	}
	return t.callTool(store.Call{Name: "send_message", Args: fmt.Sprintf(`{"Message":"Go on.","Recipient":%q}`, t.lastSubagent)})
}

// remind adds a system message of agy's own, which in the stream looks like a report.
func (t *turn) remind() error {
	if err := t.settle(); err != nil {
		return err
	}
	t.answered = false
	text := "Do not poll for the work that you have started. You will be told when it ends."
	if t.knobs.broken("reminder-sender") {
		text = message{t.conversation.ID, text}.String()
	}
	return t.notify(store.System(text), "system_message")
}

// leaveRunning starts a command whose step stays ACTIVE while the turn goes on. It returns the update that would end the step.
func (t *turn) leaveRunning() (stepEvent, error) {
	call := store.Call{Name: "run_command", Args: `{"CommandLine":"make"}`}
	if err := t.startTool(call); err != nil {
		return stepEvent{}, err
	}
	return t.detachTool(call)
}

// detachTool is leaveRunning for the call that has been announced.
func (t *turn) detachTool(call store.Call) (stepEvent, error) {
	done := stepEvent{Conversation: t.conversation.ID, Index: t.conversation.Len(), State: "DONE", Type: "tool", ToolName: call.Name, Tool: t.tool}
	t.tool = nil
	step := store.Tool(call.Name, call.Args, fmt.Sprintf("Running as the background task task-%d.", done.Index))
	step.Status = store.Running
	return done, t.save(step)
}

func (t *turn) startBackground() error {
	if t.task != nil {
		return errors.New("action background: only one task can run at a time")
	}
	done, err := t.leaveRunning()
	t.task = &task{done: done, began: time.Now()}
	return err
}

func (t *turn) startDaemon() error {
	t.daemons++
	_, err := t.leaveRunning()
	return err
}

// refuseBesideRunning fails the second of two parallel calls. The first never ends, and nor does the turn.
func (t *turn) refuseBesideRunning() error {
	if _, err := t.leaveRunning(); err != nil {
		return err
	}
	t.stuck = true
	t.announceTool(store.Call{Name: "run_command", Args: `{"CommandLine":"make install"}`})
	return t.finishTool("", errors.New("user denied permission to run command"))
}

// noteIdle says on stderr that the model has stopped while the task still runs.
func (t *turn) noteIdle() {
	switch {
	case t.version.from("1.5.0"):
		stderrf("root agent idle; waiting for 1 background task(s) to finish")
	case t.version.from("1.2.9"):
		stderrf("root agent idle; waiting up to 30m0s for 1 background task(s)")
	default:
		stderrf("root agent idle; waiting up to 5s for 1 background task(s)")
	}
}

// deliverReport ends the background task, if there is one, and wakes the model with a system message.
func (t *turn) deliverReport() error {
	if err := t.settle(); err != nil {
		return err
	}
	sender := t.conversation.ID + "/task"
	if t.task == nil && len(t.unreported) > 0 {
		sender, t.unreported = t.unreported[0], t.unreported[1:]
	}
	if t.task != nil {
		done := t.task.done
		done.Duration = time.Since(t.task.began).Seconds()
		done.Tool = &toolInfo{Name: done.ToolName, Parameters: done.Tool.Parameters, Output: "built"}
		t.out.event(event{Event: "step_update", Step: &done})
		t.releaseStream()
	}
	t.answered = false
	return t.notify(store.System(message{sender, "The work that you were waiting for has finished."}.String()), "system_message")
}

// releaseStream prints the steps that the task held back, and forgets the task.
func (t *turn) releaseStream() {
	for _, e := range t.task.held {
		t.out.event(event{Event: "step_update", Step: &e})
	}
	t.task = nil
}

// finish calls the tool that carries structured output.
func (t *turn) finish(output json.RawMessage) error {
	call := store.Call{Name: "finish", Args: string(output)}
	if t.generating || !t.answered {
		if err := t.startTool(call); err != nil {
			return err
		}
	} else {
		t.announceTool(call) // the model call that gave the answer made this call too
	}
	t.structured, t.memory.Structured, t.answered = output, output, true
	return errors.Join(t.remember(t.memory), t.finishTool("", nil))
}
