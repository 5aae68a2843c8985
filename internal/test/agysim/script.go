package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"agy-wrap/internal/test/agysim/store"
)

const (
	pollInterval  = 10 * time.Millisecond
	grandchildArg = "__agysim_grandchild"
)

// script is this turn's actions: those of AGYSIM_SERVICE, else of the prompt's last "sim:" line, else AGYSIM_SCRIPT.
// The line is read as typed, so that the model can be made to say control characters.
func (t *turn) script() []string {
	script := t.knobs.get("SCRIPT")
	for line := range strings.Lines(cutPrompt(t.typed)) {
		if actions, ok := strings.CutPrefix(line, "sim: "); ok {
			script = actions
		}
	}
	if actions, found := t.serviceScript(t.model.ID); found {
		script = actions
	}
	return splitActions(script)
}

// splitActions cuts at each semicolon that is neither escaped nor inside a JSON object.
func splitActions(script string) []string {
	var actions []string
	var action strings.Builder
	for script += ";"; script != ""; {
		switch {
		case script[0] == ';':
			if text := strings.TrimSpace(action.String()); text != "" {
				actions = append(actions, text)
			}
			action.Reset()
			script = script[1:]
			continue
		case strings.HasPrefix(script, `\;`) && len(script) > 2:
			script = script[1:]
		case script[0] == '{':
			if object, rest := cutObject(script); object != "" {
				action.WriteString(object)
				script = rest
				continue
			}
		}
		action.WriteByte(script[0])
		script = script[1:]
	}
	return actions
}

func (t *turn) act(action string) error {
	verb, arg, _ := strings.Cut(action, " ")
	text := strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\s`, " ").Replace(arg)
	if slices.Contains([]string{"say", "partial", "cut", "flood", "finish", "store-silently"}, verb) {
		if err := t.openFiles(); err != nil {
			return err
		}
	}
	switch verb {
	case "say":
		return t.say(text)
	case "partial":
		return t.stream(text)
	case "quota-notice":
		if arg == "third-party" {
			return t.say("Third-party quota reached. Resets in 4h53m54s.")
		}
		return t.say(quotaNotice)
	case "refusal":
		return t.say("The prompt could not be submitted. Try other words.")
	case "store-silently":
		t.generating, t.text, t.answered = false, "", true
		return t.save(store.Reply(text, t.history.nextUsage(text)))
	case "flood":
		return t.flood(arg)
	case "tool", "tool-start":
		name, args, _ := strings.Cut(arg, " ")
		call := store.Call{Name: name, Args: cmp.Or(args, "{}")}
		if name == "" || !isObject([]byte(call.Args)) {
			return fmt.Errorf("action %q: want a name and a JSON object", action)
		}
		if verb == "tool" {
			return t.callTool(call)
		}
		return t.startTool(call)
	case "fail":
		return scriptedFailure(arg)
	case "retry":
		return t.retry(scriptedFailure(arg))
	case "cut":
		if err := t.generate(); err != nil {
			return err
		}
		t.text += text
		t.unsent += text
		return t.retry(scriptedFailure("cut"))
	case "result-error":
		t.resultError = text
	case "end":
		return errEndedEarly
	case "finish":
		if !isObject([]byte(arg)) {
			return fmt.Errorf("action %q: want a JSON object", action)
		}
		return t.finish(json.RawMessage(arg))
	case "empty":
		t.answered = true
		stderrf("warning: run ended with no output and no recorded error")
	case "background-killed":
		stderrf("root agent idle; waiting up to 30m0s for 1 background task(s)\nterminating 1 background task(s) on exit")
	case "no-structured":
		t.noStructured = true
	case "compact":
		return t.compact()
	case "tokens":
		n, err := strconv.Atoi(arg)
		t.history.cached, t.history.fresh = n, 0
		return err
	case "skip-files":
		return t.skipFiles()
	default:
		return t.actOnWork(verb, arg)
	}
	return nil
}

// actOnWork carries out the actions for subagents and background tasks.
func (t *turn) actOnWork(verb, arg string) error {
	switch verb {
	case "subagent":
		return t.startSubagent()
	case "send-message":
		return t.messageSubagent()
	case "remind":
		return t.remind()
	case "background":
		return t.startBackground()
	case "daemon":
		return t.startDaemon()
	case "report":
		return t.deliverReport()
	case "refuse-beside-running":
		return t.refuseBesideRunning()
	}
	return t.actOnProcess(verb, arg)
}

// actOnProcess carries out the actions that add nothing to the conversation.
func (t *turn) actOnProcess(verb, arg string) error {
	switch verb {
	case "ready":
		t.record.set("ready", strconv.Itoa(os.Getpid()))
		stderrf("agysim: ready")
	case "wait-file":
		for !exists(arg) {
			if err := sleep(t.ctx, pollInterval); err != nil {
				return err
			}
		}
	case "sleep":
		d, err := time.ParseDuration(arg)
		return errors.Join(err, sleep(t.ctx, d))
	case "hang":
		<-t.ctx.Done()
	case "log":
		t.logf("%s", arg)
	case "stderr":
		stderrf("%s", arg)
	case "raw":
		stdoutf("%s\n", arg)
	case "linger":
		t.linger = &arg
	case "ignore-term":
		t.ignoreTerm.Store(true)
	case "grandchild":
		return t.startGrandchild()
	case "die":
		return die(arg)
	case "exit":
		status, err := strconv.Atoi(arg)
		if err != nil {
			return fmt.Errorf("action exit: %w", err)
		}
		os.Exit(status)
	default:
		return fmt.Errorf("unknown action %q", verb)
	}
	return nil
}

// flood streams "BYTES [DELTA]" bytes of text and keeps none, so it runs in constant memory.
func (t *turn) flood(arg string) error {
	first, second, _ := strings.Cut(arg, " ")
	total, _ := strconv.Atoi(first)
	size, _ := strconv.Atoi(cmp.Or(second, "4096"))
	if total <= 0 || size <= 0 {
		return fmt.Errorf("flood %q: want a number of bytes, and optionally the size of a delta", arg)
	}
	if err := t.generate(); err != nil {
		return err
	}
	delta := strings.Repeat("x", size)
	for ; total > 0 && t.ctx.Err() == nil; total -= size {
		t.update(stepEvent{State: "ACTIVE", Type: "agent_response", Delta: delta[:min(size, total)]})
	}
	return context.Cause(t.ctx)
}

func (t *turn) startGrandchild() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, grandchildArg, t.geminiDir)
	cmd.Stdout, cmd.Stderr, cmd.Dir = os.Stdout, os.Stderr, os.TempDir()
	if err := cmd.Start(); err != nil {
		return err
	}
	t.record.set("grandchild", strconv.Itoa(cmd.Process.Pid))
	return cmd.Process.Release()
}

// holdPipes is the grandchild. It ends after a minute, or when its test removes dir.
func holdPipes(dir string) {
	for end := time.Now().Add(time.Minute); exists(dir) && time.Now().Before(end); {
		time.Sleep(10 * pollInterval)
	}
}
