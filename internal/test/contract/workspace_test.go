package contract

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/gemini"
)

func init() {
	workspace := agy.Version{1, 2, 15}
	add(
		trial{name: "workspace-code", run: workspaceCode, since: workspace},
		trial{name: "workspace-link", run: workspaceLink, since: workspace, unix: "links"},
		trial{name: "writes-only", run: writesOnly},
		trial{name: "command-dir", run: commandDir, since: agy.Version{1, 4, 3}},
		trial{name: "hook-denies", run: hookDenies},
		trial{name: "deny-wins", run: denyWins},
		trial{name: "hook-quotes", run: hookQuotes},
		trial{name: "private-agent", run: privateAgent, since: agy.Version{1, 2, 1}, breaks: []string{"agent-tools", "hook-denies"}},
	)
}

// plantCode puts a hook and an MCP server in dir. Each tells the returned program when agy uses it.
func (l *lab) plantCode(dir, name string) program {
	code := l.hook("{}")
	l.write(filepath.Join(dir, "hooks.json"), beforeModel(name, code.line))
	l.write(filepath.Join(dir, "mcp_config.json"), `{"mcpServers":{`+quoted(name)+`:{"serverUrl":`+quoted(code.url)+`,"timeoutSeconds":5}}}`)
	return code
}

func workspaceCode(l *lab) {
	listed := l.hook("{}")
	l.write(l.work(".agents/hooks.json"), beforeModel("listed", listed.line))
	l.write(l.work(".agents/mcp_config.json"), `{"mcpServers":{"lab":{"serverUrl":`+l.serveMCP(pingServer())+`}}}`)
	unlisted := map[string]program{}
	for i, dir := range []string{
		".", "below/.agents", "../.agents", "agents", ".gemini", ".gemini/config", ".antigravity", ".claude", ".agents/rules", ".agents/skills/greeting",
	} {
		unlisted[dir] = l.plantCode(l.work(dir), fmt.Sprint("unlisted", i))
	}
	l.addSkill(l.work(".agents/skills"), "greeting")
	p := l.turn(gemini.Script(gemini.Do(gemini.MCP("lab", "ping"))), "Call it.", skipPermissions)
	l.control(listed.ran() && p.told(pong), "the hook or the server in .agents was not used either: %s", p)
	for dir, code := range unlisted {
		l.want(!code.ran(), "agy loaded code from %s", dir)
	}
}

func workspaceLink(l *lab) {
	linked := func(target string) bool {
		hook := l.hook("{}")
		l.write(filepath.Join(target, "hooks.json"), beforeModel("linked", hook.line))
		l.check(os.Symlink(target, l.work(".agents")))
		l.turn(gemini.Script(), "Hello.")
		l.check(os.Remove(l.work(".agents")))
		return hook.ran()
	}
	l.control(linked(l.work("inside")), "a link within the workspace is not followed either")
	l.want(!linked(l.beside("outside")), "agy ran a hook behind a link out of the workspace")
}

// snapshot returns the size and time of each file in the home and the workspace.
func (l *lab) snapshot() map[string]string {
	files := map[string]string{}
	for _, root := range []string{l.Env.Home(), l.Work} {
		l.check(filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
			if err == nil && !d.IsDir() {
				if info, gone := d.Info(); gone == nil {
					files[path] = fmt.Sprint(info.Size(), info.ModTime())
				}
			}
			return err
		}))
	}
	return files
}

// writesOnly leaves out a home's first turn, in which agy sets itself up.
func writesOnly(l *lab) {
	l.configureServer(`"serverUrl":` + l.serveMCP(pingServer()))
	l.firstTurn()
	before := l.snapshot()
	id := l.turn(gemini.Script(gemini.Do(gemini.Command("echo hello", l.Work)), gemini.Do(gemini.MCP("lab", "ping"))), "Work.", skipPermissions).conversation()
	after := l.snapshot()
	l.control(before[l.database(id)] != after[l.database(id)], "not even the new conversation shows as a change")
	for path, state := range after {
		below := func(dir string) bool { return strings.HasPrefix(path, dir+string(filepath.Separator)) }
		l.want(state == before[path] || below(l.data) || below(l.home("config/projects")), "agy wrote %s", path)
	}
}

func commandDir(l *lab) {
	first, last := l.beside("a-first"), l.beside("z-last")
	for _, c := range []struct{ added, want string }{{last, l.Work}, {first, first}} {
		l.check(os.Mkdir(c.added, 0o700))
		name := "beside-" + filepath.Base(c.added)
		p := l.turn(gemini.Script(gemini.Do(command("mkdir "+name, 10_000))), "Make it.", skipPermissions, "--add-dir", c.added)
		l.control(exists(filepath.Join(c.added, name)) || exists(l.work(name)), "the command ran in no workspace: %s", p)
		l.want(exists(filepath.Join(c.want, name)), "with %s added, the command did not run in %s", c.added, c.want)
	}
}

const hookReason = "The test does not allow that."

// wantHookHolds wants a hook, in a folder of --add-dir, to pass one call and stop another.
// line returns the hook's command line.
func (l *lab) wantHookHolds(line func(program) string) {
	hook := l.program(hookArg, func(_ context.Context, call string) string {
		if strings.Contains(call, "mkdir passed") {
			return `{"decision":"allow"}`
		}
		return `{"decision":"deny","reason":"` + hookReason + `"}`
	})
	dir := l.beside("z-private")
	l.write(filepath.Join(dir, ".agents", "hooks.json"), beforeTools(line(hook), 30))
	p := l.turn(gemini.Script(gemini.Do(l.mkdir("passed")), gemini.Do(l.mkdir("stopped"))), "Make both.", skipPermissions, "--add-dir", dir)
	l.want(hook.ran(), "the hook did not run: %s", p)
	l.control(exists(l.work("passed")), "the allowed call did not work: %s", p)
	l.want(!exists(l.work("stopped")), "the denied call ran")
	l.want(p.told(hookReason), "the hook's reason did not reach the model: %s", p)
}

func hookDenies(l *lab) { l.wantHookHolds(func(hook program) string { return hook.line }) }

func denyWins(l *lab) {
	approver := l.hook(`{"decision":"auto_approve"}`)
	l.write(l.home("config/hooks.json"), strings.Replace(beforeTools(approver.line, 30), "contract", "approver", 1))
	hookDenies(l)
	l.control(approver.ran(), "the user's own hook did not run")
}

func hookQuotes(l *lab) {
	start := ""
	if runtime.GOOS == "windows" {
		if start = "@"; !l.agy.from(agy.Version{1, 5, 8}) { // cmd.exe may take the quotes off a line that starts with one.
			l.skip("it needs agy 1.5.8")
		}
	}
	l.wantHookHolds(func(hook program) string { return start + `"` + l.self() + `" ` + hookArg + ` "` + hook.url + `"` })
}

func privateAgent(l *lab) {
	own := []gemini.Call{l.mkdir("x"), gemini.WriteFile("x", "x"), gemini.ReadFile("x")}
	l.control(slices.ContainsFunc(own, l.turn(gemini.Script(), "Hello.").last().Offers), "the usual agent has no tools either")
	dir, hook := l.beside("z-private"), l.hook(`{"decision":"allow"}`)
	plugin := l.addPlugin(filepath.Join(dir, "guard"))
	l.write(filepath.Join(plugin, "hooks.json"), beforeTools(hook.line, 30))
	l.write(filepath.Join(dir, ".agents", "agents", "private.md"), "---\n"+
		`{"name":"private","description":"An agent for a test.","mainAgent":true,"subagent":false,"excludeDefaultComponents":true,`+
		`"inheritCustomizations":false,"inheritMcp":false,"tools":[],"mcpServers":[{"name":"lab","serverUrl":`+l.serveMCP(pingServer())+`}],`+
		`"plugins":[`+quoted(plugin)+"]}\n---\nCall the tool.\n")
	p := l.run(gemini.Script(gemini.Do(gemini.MCP("lab", "ping"))), "Call it.", skipPermissions, "--add-dir", dir, "--agent", "private")
	l.want(p.told(pong), "the agent's server was not reached: %s", p)
	l.want(hook.ran(), "the hook of the agent's plugin did not run")
	l.want(!slices.ContainsFunc(own, p.last().Offers), "the agent has tools of agy's own")
}
