package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"agy-wrap/internal/test/agysim/store"
)

// builtinTools is the fixed list in the init event.
func builtinTools() []string {
	return strings.Fields(`ask_custom_permission ask_permission ask_question browser_click_element
		browser_drag_pixel_to_pixel browser_get_dom browser_get_network_request browser_input
		browser_list_network_requests browser_mouse_down browser_mouse_up browser_move_mouse browser_press_key
		browser_refresh_page browser_resize_window browser_scroll browser_scroll_dom browser_select_option
		browser_subagent call_mcp_tool capture_browser_console_logs capture_browser_screenshot click_browser_pixel
		command_status define_subagent delete_knowledge execute_browser_javascript find_by_name finish generate_image
		grep_search invoke_subagent list_browser_pages list_dir list_permissions list_plugin_accounts list_resources
		manage_inbox manage_subagents manage_task multi_replace_file_content notebook_edit notebook_execution
		open_browser_url read_browser_page read_resource read_url_content replace_file_content run_command run_workflow
		schedule search_marketplace search_web sed_file send_command_input send_message view_file wait wait_5_seconds
		write_to_file`)
}

// currentName gives the newer name of the three tools that have two.
func currentName(name string) string {
	renamed := map[string]string{"view_file": "read_file", "write_to_file": "write_file", "replace_file_content": "edit_file"}
	return cmp.Or(renamed[name], name)
}

func isBuiltin(name string) bool {
	// update_steps is newer than the recordings of that list.
	return name == "update_steps" || slices.ContainsFunc(builtinTools(), func(tool string) bool { return currentName(tool) == currentName(name) })
}

// toolArgs is the arguments of all the tools that the fake agy runs.
type toolArgs struct {
	mcpCall
	searchArgs
	CommandLine, Cwd           string
	AbsolutePath, TargetFile   string
	Path, CodeContent, Content string
	Query, URL, URI            string
	Target, Replacement        string
	Recipient, Message         string
	WaitMsBeforeAsync          int
	Download                   bool // made up: which call takes download_url is not known
}

// startTool ends a model call with a tool call, and announces the tool as ACTIVE.
func (t *turn) startTool(call store.Call) error {
	if err := t.generate(); err != nil {
		return err
	}
	if err := t.finishGeneration(call); err != nil {
		return err
	}
	t.answered = false
	t.announceTool(call)
	return nil
}

func (t *turn) announceTool(call store.Call) {
	t.tool, t.stepBegan = &toolInfo{Name: call.Name, Parameters: json.RawMessage(call.Args)}, time.Now()
	if call.Name != "ask_question" { // the stream never names that tool
		t.update(stepEvent{State: "ACTIVE", Type: "tool", ToolName: call.Name, Tool: new(*t.tool)})
	}
}

func (t *turn) finishTool(output string, failed error) error {
	info := t.tool
	t.tool = nil
	newStep := store.OldTool
	if t.version.from("1.1.17") && !t.knobs.broken("stored-tools") {
		newStep = store.Tool
	}
	step := newStep(info.Name, string(info.Parameters), output)
	done := stepEvent{State: "DONE", Type: "tool", ToolName: info.Name, Tool: info, Duration: time.Since(t.stepBegan).Seconds()}
	info.Output = output
	var denied *autoDenial
	switch {
	case errors.As(failed, &denied) && !t.knobs.on("REFUSED_STEP_ERROR"): // DONE, with no output
	case failed != nil:
		step.Status, step.Text = store.Failed, failed.Error()
		done.State, info.Error = "ERROR", &toolError{"TOOL_ERROR", failed.Error()}
	case info.Name == "invoke_subagent" && t.endpoint() != "":
		hired, err := t.hire(info.Parameters)
		if err != nil {
			return err
		}
		done.Type, done.Tool, done.Subagents = "subagent", nil, hired
	case info.Name == "invoke_subagent":
		done.Type, done.Tool, done.Subagents = "subagent", nil, t.newSubagent()
	case info.Name == "finish":
		done.Type, done.Tool, done.ToolName = "finish", nil, ""
	case info.Name == "ask_question":
		done.Type, done.Tool, done.ToolName = "unknown", nil, ""
	}
	if err := t.save(step); err != nil {
		return err
	}
	t.update(done)
	return nil
}

// callTool runs one call from start to finish. A tool's own error goes to the model.
func (t *turn) callTool(call store.Call) error {
	if !isBuiltin(call.Name) && t.servers.offering(call.Name) != "" {
		call = mcpCall{Arguments: json.RawMessage(call.Args), ToolName: call.Name}.call()
	}
	var args toolArgs
	badArgs := json.Unmarshal([]byte(call.Args), &args)
	if call.Name == "call_mcp_tool" && args.ServerName == "" {
		args.ServerName = t.servers.offering(args.ToolName)
		call = args.call()
	}
	if err := t.startTool(call); err != nil {
		return err
	}
	output, err := t.runTool(call, args, badArgs)
	t.outputs = append(t.outputs, output)
	return err
}

// runTool carries out the announced call, unless badArgs refuses it, and returns what the model is told.
func (t *turn) runTool(call store.Call, args toolArgs, badArgs error) (string, error) {
	output, failed := "", badArgs
	if failed == nil {
		output, failed = t.guardedRun(call, args)
	}
	if err := context.Cause(t.ctx); err != nil {
		return "", err
	}
	if running, ok := errors.AsType[stillRunning](failed); ok {
		done, err := t.detachTool(call)
		t.task = &task{done: done, began: time.Now(), ended: running}
		return running.Error(), err
	}
	if err := t.finishTool(output, failed); err != nil {
		return "", err
	}
	var denied *autoDenial
	if errors.As(failed, &denied) {
		return "", denied
	}
	if failed != nil {
		output = "Error: " + failed.Error()
	}
	return strings.TrimRight(output, "\r\n"), nil
}

func (t *turn) guardedRun(call store.Call, args toolArgs) (string, error) {
	if !isBuiltin(call.Name) || (!t.canCall(call.Name) && !t.knobs.on("IGNORE_AGENT_TOOLS")) {
		return "", fmt.Errorf("unknown tool %q", call.Name)
	}
	if call.Name == "call_mcp_tool" {
		if err := t.servers.check(args.mcpCall); err != nil {
			return "", err
		}
	}
	decision, err := t.preToolUse(call)
	if err != nil {
		return "", err
	}
	permission, run := t.implement(call.Name, args)
	if err := t.permit(call.Name, permission, decision); err != nil {
		return "", err
	}
	return run()
}

// implement gives the permission that a call takes, and the work that it does.
func (t *turn) implement(name string, args toolArgs) (need, func() (string, error)) {
	canned := func(text string) func() (string, error) {
		return func() (string, error) { return text, nil }
	}
	pretend := canned("agysim: " + name + " does nothing here")
	path := absolute(t.commandDir(), cmp.Or(args.Path, args.AbsolutePath, args.TargetFile))
	switch currentName(name) {
	case "call_mcp_tool":
		return need{"mcp", args.ServerName + "/" + args.ToolName}, func() (string, error) { return t.callMCP(args.mcpCall) }
	case "run_command":
		return need{"command", args.CommandLine}, func() (string, error) { return t.runCommand(args) }
	case "run_workflow": // no permission is known to cover it
		if args.CommandLine != "" {
			return need{}, func() (string, error) { return t.runCommand(args) }
		}
	case "read_file":
		return need{"read_file", path}, func() (string, error) {
			data, err := os.ReadFile(path)
			if kind := http.DetectContentType(data); strings.HasPrefix(kind, "image/") && !utf8.Valid(data) {
				return "A file of the type " + kind, err
			}
			return string(data), err
		}
	case "write_file":
		return need{"write_file", path}, func() (string, error) {
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(args.CodeContent+args.Content), 0o644)); err != nil {
				return "", err
			}
			return "Created file " + store.FileURI(path), nil
		}
	case "edit_file", "multi_replace_file_content", "sed_file", "notebook_edit":
		if args.Target != "" {
			return need{"write_file", path}, func() (string, error) { return editFile(path, args.Target, args.Replacement) }
		}
		return need{"write_file", path}, pretend
	case "send_message":
		if t.endpoint() != "" {
			return need{}, func() (string, error) { return t.sendMessage(args.Recipient, args.Message) }
		}
	case "read_resource":
		if one := t.servers.named(args.ServerName); one != nil {
			return need{}, func() (string, error) { return one.readResource(t.ctx, args.URI) }
		}
	case "list_dir", "grep_search", "find_by_name":
		return t.search(name, args)
	case "search_web":
		return need{}, canned(fmt.Sprintf("One result for %q: https://example.com/result", args.Query))
	case "read_url_content":
		return need{"read_url", hostname(args.URL)}, canned("The page at " + args.URL + " says: example content")
	case "open_browser_url":
		if args.Download {
			return need{"download_url", hostname(args.URL)}, canned("Downloaded " + args.URL)
		}
	case "ask_question":
		return need{}, canned("A1: ")
	}
	return need{}, pretend
}

func editFile(path, target, replacement string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	return "Edited file " + store.FileURI(path), os.WriteFile(path, []byte(strings.Replace(string(data), target, replacement, 1)), 0o644)
}

func hostname(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}

func (t *turn) runCommand(args toolArgs) (string, error) {
	if args.CommandLine == "" {
		return "", errors.New("the argument CommandLine is missing")
	}
	cmd := shell(context.Background(), args.CommandLine)
	ownSession(cmd)
	cmd.Dir, cmd.WaitDelay = absolute(t.commandDir(), args.Cwd), time.Second
	cmd.Env = append(cmd.Environ(),
		"ANTIGRAVITY_AGENT=1", "ANTIGRAVITY_CONVERSATION_ID="+t.conversation.ID, "ANTIGRAVITY_APP_DATA_DIR="+t.dataDir())
	var async <-chan time.Time
	if args.WaitMsBeforeAsync > 0 && t.endpoint() != "" && t.task == nil {
		async = time.After(time.Duration(args.WaitMsBeforeAsync) * time.Millisecond)
	}
	output, err := runDetached(t.ctx, cmd, async)
	var exit *exec.ExitError
	switch {
	case errors.As(err, &exit): // a command that fails is still a finished step
		return fmt.Sprintf("%sThe command exited with code %d.", output, exit.ExitCode()), nil
	case errors.Is(err, exec.ErrWaitDelay): // it left a background process
		return output, nil
	}
	return output, err
}

// stillRunning is the error of a command that goes on as a background task. It tells of the command's end.
type stillRunning <-chan error

func (stillRunning) Error() string { return "The command is running as a background task." }

// runDetached gives cmd's output, unless async comes first. When ctx ends, the print timeout kills cmd, and a signal leaves it running.
func runDetached(ctx context.Context, cmd *exec.Cmd, async <-chan time.Time) (string, error) {
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		return "", err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	select {
	case err := <-done:
		return output.String(), err
	case <-async:
		return "", stillRunning(done)
	case <-ctx.Done():
		if errors.Is(context.Cause(ctx), errTimeout) {
			return "", cmd.Cancel()
		}
		return "", context.Cause(ctx)
	}
}
