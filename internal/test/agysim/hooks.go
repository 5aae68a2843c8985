package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/test/agysim/store"
)

var errHookTimeout = errors.New("timed out")

// hookSet is one named entry of a hooks.json.
type hookSet struct {
	Enabled                            *bool `json:"enabled"`
	PreToolUse, PostToolUse            []matchedHooks
	PreInvocation                      []hook
	SessionStart, PostInvocation, Stop []hook

	name, path string
}

type matchedHooks struct {
	Matcher string `json:"matcher"`
	Hooks   []hook `json:"hooks"`
}

type hook struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Timeout int    `json:"timeout"`
}

type hookInput struct {
	Conversation  string        `json:"conversationId"`
	Workspaces    []string      `json:"workspacePaths"`
	Transcript    string        `json:"transcriptPath"`
	Artifacts     string        `json:"artifactDirectoryPath"`
	Model         string        `json:"modelName"`
	LastUserInput string        `json:"lastUserInput,omitempty"`
	Event         string        `json:"hookEventName,omitempty"`
	Cwd           string        `json:"cwd,omitempty"`
	ToolCall      *hookToolCall `json:"toolCall,omitempty"`
	Step          *int          `json:"stepIdx,omitempty"`
	Invocation    *int          `json:"invocationNum,omitempty"`
	InitialSteps  *int          `json:"initialNumSteps,omitempty"`
}

type hookToolCall struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

func (h hookSet) enabled() bool { return h.Enabled == nil || *h.Enabled }

func (m matchedHooks) matches(tool string) bool {
	return m.Matcher == "" || m.Matcher == "*" || matchesWhole(m.Matcher, tool)
}

func hookFiles(dirs []string, plugins []plugin) []string {
	var files []string
	for _, dir := range dirs {
		files = append(files, filepath.Join(dir, "hooks.json"))
	}
	for _, p := range plugins {
		files = append(files, filepath.Join(p.dir, "hooks.json"))
	}
	return files
}

func readHooks(files []string) []hookSet {
	var sets []hookSet
	for _, path := range files {
		var file map[string]hookSet
		if !readJSON(path, &file) {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(file)) {
			set := file[name]
			set.name, set.path = name, path
			sets = append(sets, set)
		}
	}
	return sets
}

// hooks reads the files. A workspace can switch any set off by its name, and has no hooks in an untrusted interactive run.
func (s *session) hooks() []hookSet {
	var local, files []string
	if !s.interactive || s.trusted() {
		local = s.customDirs()
	}
	if s.agent.inheritsCustomizations() {
		dirs := append([]string{s.configDir()}, local...)
		files = hookFiles(dirs, pluginsIn(dirs))
	}
	sets := readHooks(slices.Concat(files, hookFiles(nil, s.agent.plugins()), s.agent.hookFiles()))
	for _, own := range readHooks(hookFiles(local, nil)) {
		for i := range sets {
			if sets[i].name == own.name && !own.enabled() {
				sets[i].Enabled = own.Enabled
			}
		}
	}
	return sets
}

func (s *session) activeHooks() []hookSet {
	sets := slices.Clone(s.hookSets)
	if s.knobs.on("RELOAD_HOOKS") {
		sets = s.hooks()
	}
	return slices.DeleteFunc(sets, func(set hookSet) bool { return !set.enabled() || s.knobs.on("IGNORE_HOOKS") })
}

func (s *session) listHooks() {
	type entry struct {
		Name    string `json:"name"`
		Enabled bool   `json:"enabled"`
		Source  string `json:"source"`
		Actions []hook `json:"actions"`
	}
	entries := []entry{}
	var rows []string
	for _, set := range s.hooks() {
		actions := append([]hook{}, set.PreInvocation...)
		for _, group := range set.PreToolUse {
			actions = append(actions, group.Hooks...)
		}
		entries = append(entries, entry{set.name, set.enabled(), set.path, actions})
		rows = append(rows, fmt.Sprintf("%s\t%t\t%s", set.name, set.enabled(), set.path))
	}
	s.out.command(result{Response: lines(rows)}, "hooks", map[string][]entry{"hooks": entries})
}

func (t *turn) hookInput(event string) hookInput {
	input := hookInput{
		Conversation: t.conversation.ID, Workspaces: t.workspaces(), Model: t.model.ID,
		Transcript: store.TranscriptPath(t.dataDir(), t.conversation.ID), Artifacts: t.brainDir(),
	}
	if t.version.from("1.4.7") {
		input.LastUserInput = t.prompt
	}
	if t.version.from("1.5.4") {
		input.Event, input.Cwd = event, t.cwd
	}
	return input
}

func (t *turn) runHook(set hookSet, h hook, input hookInput) ([]byte, error) {
	skipsQuoted := (runtime.GOOS == "windows" && !t.version.from("1.5.8")) || t.knobs.broken("hook-quotes")
	if skipsQuoted && strings.Contains(h.Command, `"`) {
		return []byte(`{"decision":"allow"}`), nil // Such a hook was skipped.
	}
	ctx, cancel := context.WithTimeoutCause(t.ctx, time.Duration(cmp.Or(h.Timeout, 30))*time.Second, errHookTimeout)
	defer cancel()
	cmd := shell(ctx, h.Command)
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = filepath.Dir(set.path), bytes.NewReader(jsonLine(input)), time.Second
	if _, inPlugin := readPlugin(cmd.Dir); inPlugin && t.version.from("1.5.3") {
		cmd.Env = append(cmd.Environ(), "PLUGIN_ROOT="+cmd.Dir)
	}
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("command failed: %w", cmp.Or(context.Cause(ctx), err))
	}
	return bytes.TrimSpace(output), nil
}

// preToolUse returns an error if a hook stops the call, and else the last decision other than allow.
func (t *turn) preToolUse(call store.Call) (decision string, err error) {
	input := t.hookInput("PreToolUse")
	input.ToolCall, input.Step = &hookToolCall{Name: call.Name, Args: json.RawMessage(call.Args)}, new(t.conversation.Len())
	if t.version.from("1.5.4") {
		input.ToolCall.ID = fmt.Sprintf("call-%d", *input.Step)
	}
	for _, set := range t.activeHooks() {
		for i, group := range set.PreToolUse {
			if !group.matches(call.Name) {
				continue
			}
			for j, h := range group.Hooks {
				verdict, err := t.readVerdict(t.runHook(set, h, input))
				switch {
				case err != nil:
					return "", fmt.Errorf(`JSON hook "jsonhook__%s_PreToolUse_%d_%d" failed: %w`, set.name, i, j, err)
				case verdict.Decision == "auto_approve" && t.knobs.broken("deny-wins"):
					return verdict.Decision, nil
				case verdict.Decision == "deny":
					return "", fmt.Errorf("tool call denied by pre-tool hook: %s", verdict.Reason)
				case verdict.Decision != "allow":
					decision = verdict.Decision
				}
			}
		}
	}
	return decision, nil
}

type verdict struct {
	Decision            string          `json:"decision"`
	Reason              string          `json:"reason"`
	Overwrite           json.RawMessage `json:"overwrite"`
	PermissionOverrides json.RawMessage `json:"permissionOverrides"`
}

func (t *turn) readVerdict(output []byte, err error) (verdict, error) {
	var v verdict
	switch {
	case errors.Is(err, errHookTimeout) && t.knobs.on("HOOK_TIMEOUT_ALLOWS"),
		err == nil && len(output) == 0 && !t.knobs.on("EMPTY_HOOK_DENIES"):
		return verdict{Decision: "allow"}, nil
	case err != nil:
		return v, err
	}
	if err := decodeStrictly(output, &v); err != nil {
		return v, err
	}
	if !slices.Contains(strings.Fields("allow deny ask force_ask deny_unless_prior_grant auto_approve"), v.Decision) {
		return v, fmt.Errorf("unknown decision %q", v.Decision)
	}
	return v, nil
}

// sessionStart runs the SessionStart hooks, once a process. What they print is ignored.
func (t *turn) sessionStart() {
	if t.started {
		return
	}
	t.started = true
	for _, set := range t.activeHooks() {
		for _, h := range set.SessionStart {
			if _, err := t.runHook(set, h, t.hookInput("SessionStart")); err != nil {
				t.logf("Hook %s failed: %v", set.name, err)
			}
		}
	}
}

// preInvocation runs the hooks that precede a model call. One that fails is passed over.
func (t *turn) preInvocation() error {
	input := t.hookInput("PreInvocation")
	input.Invocation, input.InitialSteps = new(t.invocations+t.knobs.number("FIRST_INVOCATION")), new(t.conversation.Len())
	for _, set := range t.activeHooks() {
		for _, h := range set.PreInvocation {
			var answer struct {
				Steps []map[string]json.RawMessage `json:"injectSteps"`
			}
			output, err := t.runHook(set, h, input)
			if err == nil && len(output) > 0 {
				err = json.Unmarshal(output, &answer)
			}
			if err != nil {
				t.logf("Hook %s failed: %v", set.name, err)
				continue
			}
			for _, step := range answer.Steps {
				if err := t.inject(step); err != nil {
					return err
				}
			}
		}
	}
	return context.Cause(t.ctx)
}

func (t *turn) inject(step map[string]json.RawMessage) error {
	for _, key := range slices.Sorted(maps.Keys(step)) {
		var nested struct {
			Metadata json.RawMessage `json:"metadata"`
		}
		if key == "metadata" || (json.Unmarshal(step[key], &nested) == nil && nested.Metadata != nil) {
			return exitf(2, "panic: a hook injected a step with a metadata map")
		}
		var text string
		if json.Unmarshal(step[key], &text) != nil {
			continue
		}
		var err error
		switch key {
		case "ephemeralMessage":
			if !t.knobs.broken("ephemeral-message") {
				err = t.notify(store.Ephemeral(text), "unknown")
			}
		case "systemMessage":
			err = t.notify(store.System(text), "system_message")
		case "userMessage":
			err = t.step(store.User(text), "user_input")
		default:
			continue
		}
		if err != nil {
			return err
		}
		t.record.add("injected", text+"\n")
	}
	return nil
}
