package contract

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/gemini"
)

// The wrapper works under either answer to these. They say which one this agy gives.
func init() {
	add(
		trial{name: "settings-merge", run: settingsMerge, reading: "SETTINGS_MERGE=list"},
		trial{name: "hook-timeout", run: hookTimeout, reading: "HOOK_TIMEOUT_ALLOWS=1"},
		trial{name: "hook-silent", run: hookSilent, reading: "EMPTY_HOOK_DENIES=1"},
		trial{name: "stored-characters", run: storedCharacters, reading: "STORE_CLEANED=1", breaks: []string{"layout"}},
		trial{name: "refused-tool", run: refusedTool, reading: "REFUSED_STEP_ERROR=1", breaks: []string{"refused-tool"}},
		trial{name: "stream-after-error", run: streamAfterError, reading: "STREAM_SURVIVES_ERROR=1"},
		trial{name: "long-stdin", run: longStdin, reading: "DROP_STDIN_OVER=20000", breaks: []string{"prompt-cut"}},
		trial{name: "user-data-dir", run: userDataDir, reading: "READ_USER_DATA_DIR=1"},
		trial{name: "mcp-reload", run: mcpReload, reading: "RELOAD_MCP=1"},
		trial{name: "sigterm-stuck", run: sigtermStuck, reading: "IGNORE_TERM=1", unix: "signals"},
		trial{name: "both-resume-flags", run: bothResumeFlags, reading: "CONTINUE_WINS=1"},
	)
}

func settingsMerge(l *lab) {
	l.control(l.writes(), "the write fails without a rule too")
	l.settingsIn(l.data, ","+denyWrites)
	l.control(!l.writes(), "a saved deny rule does not hold")
	l.found(l.writes(rules("allow", "command(mkdir)")), "whole", "list by list")
}

// askOfHook finds whether a write runs after a hook that does as answer does.
func (l *lab) askOfHook(seconds int, answer func(context.Context, string) string) {
	usual := l.hook(`{"decision":"allow"}`)
	l.write(l.home("config/hooks.json"), beforeTools(usual.line, 30))
	l.control(l.writes() && usual.ran(), "a hook that allows the write does not run, or the write fails")
	l.write(l.home("config/hooks.json"), beforeTools(l.program(hookArg, answer).line, seconds))
	l.found(l.writes(), "the tool runs", "the tool is stopped")
}

func hookTimeout(l *lab) {
	l.askOfHook(1, func(ctx context.Context, _ string) string {
		<-ctx.Done()
		return ""
	})
}

func hookSilent(l *lab) { l.askOfHook(30, func(context.Context, string) string { return "" }) }

func storedCharacters(l *lab) {
	const typed, cleaned = "A black\u200bbird.", "A blackbird."
	stored := lastOf(l.storedSteps(l.turn(gemini.Script(), typed).conversation(), userInput)).text(19, 2)
	l.want(stored == typed || stored == cleaned, "the stored prompt is %q", stored)
	l.found(stored == typed, "before", "after")
}

func refusedTool(l *lab) {
	under := func(list string) *process {
		return l.turn(gemini.Script(gemini.Do(l.mkdir(list))), "Make it.", `--settings={"agentMode":"","permissions":{"`+list+`":["command(mkdir)"]}}`)
	}
	allowed := under("allow")
	l.control(exists(l.work("allow")), "the command fails under an allow rule too: %s", allowed)
	p := under("ask")
	l.control(!exists(l.work("ask")), "the command was not refused")
	l.want(p.result().Denied != nil && p.last().Step() == 0, "the turn did not end there with a denial: %s", p)
	l.want(p.steps("tool", "DONE", "ERROR") != nil, "the tool's step did not end")
	l.found(p.steps("tool", "DONE") != nil, "DONE", "ERROR")
}

func streamAfterError(l *lab) {
	p := l.stream(func(_ context.Context, r *gemini.Request) gemini.Reply {
		if strings.Contains(r.Prompt(), "Fail.") {
			return gemini.Fail(400, "This request is made to fail.")
		}
		return gemini.Say("Done.")
	})
	l.control(p.send("Hello.").worked(), "the first turn did not work: %s", p)
	l.control(p.send("Fail.").result().Status == "ERROR", "the second turn did not fail: %s", p)
	l.found(p.send("Try again.").wait().shown("Try again."), "the stream goes on", "the stream ends")
}

func longStdin(l *lab) {
	l.control(l.piped(strings.NewReader("Hello.")).worked(), "a short prompt on stdin does not work either")
	prompt := padding(150_000) + "END"
	p := l.piped(strings.NewReader(prompt))
	r := p.result()
	l.want(p.shown(prompt) || r.Status != "SUCCESS" || (r.Response == "" && r.Usage.Total == 0), "the model answered a part of the prompt")
	l.found(p.shown(prompt), "150,000 bytes arrive", "150,000 bytes are dropped")
}

func userDataDir(l *lab) {
	dir := l.beside("data")
	l.settingsIn(dir, "")
	l.Env = l.Env.With("ANTIGRAVITY_USER_DATA_DIR", dir)
	id := l.firstTurn()
	moved := exists(filepath.Join(dir, "conversations", id+".db"))
	l.want(moved || exists(l.database(id)), "the conversation is in neither that folder's conversations nor the usual one's")
	l.found(moved, "it is read", "it is ignored")
}

func mcpReload(l *lab) {
	l.configureServer(`"serverUrl":` + l.serveMCP(newServer(&mcp.Tool{Name: "ping"}, func(context.Context) string { return "The old server." })))
	p := l.stream(gemini.Script(gemini.Do(gemini.MCP("lab", "ping"))), skipPermissions)
	l.control(p.send("Call it.").told("The old server."), "the first server was not reached: %s", p)
	l.configureServer(`"serverUrl":` + l.serveMCP(pingServer()))
	time.Sleep(l.pause(2*time.Second, 0)) // A watcher of the file would need a moment.
	p.send("Call it again.").wait()
	l.want(p.told(pong) || p.told("The old server."), "after the change neither server was reached: %s", p)
	l.found(p.told(pong), "the next turn has the new server", "it is read once")
}

func sigtermStuck(l *lab) {
	p, _ := l.midTurn()
	l.check(p.cmd.Process.Signal(syscall.SIGTERM))
	l.found(p.endsInTime(), "it exits while the model is silent", "it does not exit while the model is silent")
}

func bothResumeFlags(l *lab) {
	named, latest := l.firstTurn(), l.firstTurn()
	p := l.run(gemini.Script(), "Go on.", "-c", "--conversation", named)
	l.finding = cmp.Or(map[string]string{named: "--conversation", latest: "-c", "": "agy refuses the pair"}[p.conversation()], "neither")
}
