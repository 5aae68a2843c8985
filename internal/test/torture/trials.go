//go:build unix

package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/launch"
)

func allTrials() []trial {
	return slices.Concat(settingsTrials(), promptTrials(), mcpTrials(), agyTrials(), policyTrials(), jobTrials(), confineTrials(), storageTrials(), serveTrials())
}

func xs(n int) string { return strings.Repeat("x", n) }

func settingsTrials() []trial {
	config := func(content string) func(user) *process {
		return func(u user) *process { return u.with("AGY_WRAP_CONFIG", u.write("config.toml", content)).ask() }
	}
	return []trial{
		{"config file", 2, "limit", config("#" + xs(2560*kib))},
		{"config file without end", 2, "limit", func(u user) *process { return u.with("AGY_WRAP_CONFIG", "/dev/zero").ask() }},
		{"config arrays nested as deep as fits", 2, "config.toml", config("allow = " + nested("[", "]", 130_000))},
		{"config tables nested as deep as fits", 2, "config.toml", config("a = " + nested("{a=", "}", 65_000))},
		{"config key with as many parts as fit", 2, "config.toml", config(strings.Repeat("a.", 130_000) + "a = 1")},
		{"config with as many keys as fit" + slow, 2, "config.toml", config(numbered("k%x=1", 30_000, "\n"))},
		{"items of a list", 2, "1000 items", func(u user) *process { return u.ask("--env-keep", numbered("V%d", 10_000, ",")) }},
		{"session name", 125, "at most 4096", func(u user) *process { return u.ask("--session", xs(40_960)) }},
		{"model name", 2, "1024", func(u user) *process { return u.ask("--model", xs(10_240), "--thinking", "high") }},
		{"value of a setting", 2, "strip", func(u user) *process { return u.ask("--strip", xs(100_000)) }},
	}
}

func promptTrials() []trial {
	messages := func(content string) func(user) *process {
		return func(u user) *process { return u.run("--messages", u.write("messages.json", content)) }
	}
	const (
		hello   = `{"role":"user","content":"hi"}`
		history = "Conversation context (chronological, selected for current message): ⟦openclaw:ctx⟧\n"
	)
	resume := func(prompt string) func(user) *process {
		return func(u user) *process {
			return u.run("--conversation", u.converse(), "--max-prompt-bytes", "1000000", "--prompt-file", u.write("prompt", prompt))
		}
	}
	return []trial{
		{"prompt", 2, "190000", func(u user) *process { return u.fed(long("", "x", 1_900_000, "")).run("-p", "-") }},
		{"prompt as a file for agy, which the stub does not open", 19, "without opening", func(u user) *process {
			return u.fed(long("", "x", 1_900_000, "")).run("--oversize", "file", "-p", "-")
		}},
		{"prompt file", 2, "limit", func(u user) *process { return u.run("--prompt-file", u.sparse("prompt", "x", 320*mib)) }},
		{"prompt on stdin", 2, "limit", func(u user) *process { return u.fed(long("", "x", 320*mib, "")).ask("--stdin") }},
		{"history lines", 0, "stub answer", resume(history + numbered("#session:%x User: ok", 4000, "\n") + "\n\nhello")},
		{"host blocks", 0, "stub answer", resume(numbered("Block %d: ⟦openclaw:ctx⟧\n```json\n{}\n```", 5120, "\n\n") + "\n\nhello")},
		{"system file", 2, "limit", func(u user) *process { return u.ask("--system-file", u.sparse("system", "x", 40*mib)) }},
		{"instruction file", 2, "limit", func(u user) *process {
			return u.ask("--instructions", filepath.Dir(u.sparse("d/SOUL.md", "x", 40*mib)))
		}},
		{"instruction characters", 2, "190000", func(u user) *process {
			return u.ask("--instructions", filepath.Dir(u.write("d/SOUL.md", xs(1_900_000/4))))
		}},
		{"image", 2, "limit", func(u user) *process { return u.ask("--image", u.sparse("a.png", picture, 200*mib)) }},
		{"images", 2, "32", func(u user) *process {
			var flags []string
			for i := range 320 {
				flags = append(flags, "--image", u.sparse(fmt.Sprint(i, ".png"), fmt.Sprint(picture, i), 20*mib))
			}
			return u.ask(flags...)
		}},
		{"messages file", 2, "limit", func(u user) *process { return u.run("--messages", u.sparse("messages.json", "[", 640*mib)) }},
		{"messages on stdin" + slow, 2, "limit", func(u user) *process { return u.fed(long("[", " ", 640*mib, "]")).run("--messages", "-") }},
		{"messages' nesting", 2, "128", messages(`{"messages":[` + hello + `],"x":` + nested("[", "]", 1280) + `}`)},
		{"number of messages" + slow, 2, "limit", func(u user) *process { return u.fed(long("[", hello+",", 1_000_000, hello+"]")).run("--messages", "-") }},
		{"as many messages as fit" + slow, 2, "2000000", func(u user) *process { return u.fed(long("[", "{},", 22_000_000, "{}]")).run("--messages", "-") }},
		{"as many tools as fit" + slow, 2, "2000000", func(u user) *process {
			return u.fed(long(`{"messages":[`+hello+`],"tools":[`, "{},", 22_000_000, "{}]}")).run("--messages", "-")
		}},
		{"as many tools as are decoded" + slow, 2, "1000", func(u user) *process {
			return u.fed(long(`{"messages":[`+hello+`],"tools":[`, "{},", 1_999_000, "{}]}")).run("--messages", "-")
		}},
		{"a host's tools", 2, "1000", messages(`{"messages":[` + hello + `],"tools":[` + numbered(`{"type":"function","function":{"name":"t%d"}}`, 10_000, ",") + `]}`)},
	}
}

func mcpTrials() []trial {
	const one = `{"mcpServers": {"s": {"command": "agy-wrap", "args": ["serve"]}}}`
	host := func(content string) func(user) *process {
		return func(u user) *process {
			return u.with("BIG", xs(100*kib)).ask("--mcp-config", u.write("servers.json", content))
		}
	}
	const tools = `{"jsonrpc":"2.0","id":2,"result":{"tools":[`
	return []trial{
		{"MCP config", 2, "limit", func(u user) *process { return u.ask("--mcp-config", u.sparse("servers.json", "{", 40*mib)) }},
		{"MCP config in a pipe", 2, "limit", func(u user) *process { return u.fed(long("{", " ", 40*mib, "}")).ask("--mcp-config", "/dev/stdin") }},
		{"MCP config in the environment", 2, "120000", func(u user) *process {
			return u.fed(long(one, " ", 1_200_000, "")).ask("--mcp-config", "/dev/stdin")
		}},
		{"MCP config nested as deep as fits", 2, "200", host(`{"x":` + nested("[", "]", 2_000_000) + `}`)},
		{"MCP config with as many values as fit" + slow, 0, "stub answer", host(`{"x":[` + strings.Repeat("1,", 2_000_000) + `1]}`)},
		{"MCP batch as long as fits" + slow, 0, "10000", func(u user) *process { return u.fed(long("[", "{},", 22_000_000, "{}]\n")).run("__relay") }},
		{"as many tools of an MCP server as fit" + slow, 0, "2000000", func(u user) *process { return u.relayed(long(tools, "{},", 22_000_000, "{}]}}\n")) }},
		{"MCP servers", 2, "256", host(`{"mcpServers": {` + numbered(`"s%d": {"command": "true"}`, 2560, ",") + `}}`)},
		{"variables in an MCP server", 2, "1048576", host(`{"mcpServers": {"s": {"command": "` + strings.Repeat("${BIG}", 100_000) + `"}}}`)},
		{"agy's MCP config", 125, "limit", func(u user) *process {
			u.sparse(u.mcpConfig(), "{", 40*mib)
			return u.ask("--mcp-config", one)
		}},
		{"agy's MCP config nested as deep as fits", 125, "200", func(u user) *process {
			u.write(u.mcpConfig(), `{"x":`+nested("[", "]", 2_000_000)+`}`)
			return u.ask("--mcp-config", one, "--mcp-mode", "direct")
		}},
		{"MCP message from agy" + slow, 125, "64 MiB", func(u user) *process { return u.fed(long(`{"x":"`, "x", 640*mib, "\"}\n")).run("__relay") }},
		{"MCP message from a server" + slow, 0, "64 MiB", func(u user) *process { return u.relayed(long(tools, " ", 640*mib, "]}}\n")) }},
		{"tools of an MCP server" + slow, 0, "10000", func(u user) *process {
			return u.relayed(strings.NewReader(tools + numbered(`{"name":"t%d"}`, 100_000, ",") + "]}}\n"))
		}},
	}
}

// agyTrials are about what agy prints.
func agyTrials() []trial {
	const (
		delta = `{"event":"step_update","step_update":{"step_index":1,"step_type":"agent_response","state":"ACTIVE","text_delta":"`
		done  = `{"event":"step_update","step_update":{"step_index":1,"step_type":"agent_response","state":"DONE"}}` + "\n"
	)
	piece := delta + xs(64*kib) + "\"}}\n"
	return []trial{
		{"event line" + slow, 0, "", func(u user) *process {
			return u.printing(long(delta, "x", 320*mib, "\"}}\n")).ask("--check", "--output-format", "stream-json")
		}},
		{"event line in a dialect" + slow, 0, "", func(u user) *process {
			return u.printing(long(delta, "x", 320*mib, "\"}}\n")).ask("--dialect", "gemini", "--retries", "1")
		}},
		{"event nested as deep as fits" + slow, 0, "", func(u user) *process {
			return u.printing(long(`{"event":"x","x":`, "[", 30*mib, "\n")).ask("--check")
		}},
		{"event with as many values as fit" + slow, 0, "", func(u user) *process {
			return u.printing(long(`{"event":"result","result":{"status":"SUCCESS","response":"a","denied_actions":[`, "{},", 11_000_000, "{}]}}\n")).ask("--session", "a")
		}},
		{"text of a turn" + slow, 0, "", func(u user) *process {
			return u.printing(long("", piece, 5120, done)).ask("--check", "--output-format", "json")
		}},
		{"tool call in an answer" + slow, 0, "", func(u user) *process {
			return u.printing(long(delta+"<tool_call>\"}}\n", piece, 2560, done)).ask("--dialect", "openai", "--output-format", "stream-json")
		}},
		{"models", 0, "stub answer", func(u user) *process {
			return u.listing(strings.NewReader(numbered("m%d-high\tM", 20_000, "\n"))).ask("--model", "flash")
		}},
		{"list of models", 0, "stub answer", func(u user) *process { return u.listing(long("", "x", 40*mib, "")).ask("--model", "flash") }},
	}
}

func policyTrials() []trial {
	gate := func(u user) []string { return []string{"__hook", "gate", `{"name":"n","folder":"` + u.Work + `"}`} }
	saved := func(u user) string { return filepath.Join(u.Data(), "settings.json") }
	return []trial{
		{"hook input" + slow, 0, `"deny"`, func(u user) *process { return u.fed(long(`{"x":"`, "x", 640*mib, `"}`)).run(gate(u)...) }},
		{"hook input nested a million deep", 0, `"deny"`, func(u user) *process { return u.fed(long(`{"x":`, "[", mib, "")).run(gate(u)...) }},
		{"context guard's input" + slow, 0, "{}", func(u user) *process { return u.fed(long(`{"x":"`, "x", 640*mib, `"}`)).run("__hook", "context-guard") }},
		{"tools in a cap", 2, "1000 items", func(u user) *process { return u.ask("--only-tools", numbered("t%d", 10_000, ",")) }},
		{"tools in a host's cap", 125, "1000 tools", func(u user) *process {
			return u.with("OPENCLAW_ANTIGRAVITY_EXACT_TOOL_CAP", `{"native":[],"openClaw":[`+numbered(`"t%d"`, 10_000, ",")+`]}`).ask()
		}},
		{"--settings", 2, "limit", func(u user) *process {
			u.Env = u.Env.Without("AGY_WRAP_AGY")
			return u.ask("--deny", "command(rm)", "--settings", u.sparse("settings.json", "{", 40*mib))
		}},
		{"agy's settings nested as deep as fits", 125, "settings", func(u user) *process {
			u.Env = u.Env.Without("AGY_WRAP_AGY")
			u.write(saved(u), `{"x":`+nested("[", "]", 2_000_000)+`}`)
			return u.ask("--deny", "command(rm)")
		}},
		{"merged settings", 125, "120000", func(u user) *process {
			u.Env = u.Env.Without("AGY_WRAP_AGY")
			u.write(saved(u), `{"permissions":{"deny":[`+numbered(`"command(c%d)"`, 70_000, ",")+`]}}`)
			return u.ask("--deny", "command(rm)")
		}},
	}
}

// jobTrials are about what a profile gives ask, and about a lean agent.
func jobTrials() []trial {
	job := func(u user, keys string) *process {
		u.Env = u.Env.Without("AGY_WRAP_AGY")
		return u.with("AGY_WRAP_CONFIG", u.write("config.toml", "[profiles.job]\n"+keys)).run("ask", "--profile", "job", "hello")
	}
	lean := func(u user, system string) *process {
		u.Env = u.Env.Without("AGY_WRAP_AGY").With("GEMINI_API_KEY", "made-up")
		return u.ask("--lean", "--sign-in=key", "--system-file", system)
	}
	return []trial{
		{"a profile's prompt as long as fits", 2, "190000", func(u user) *process { return job(u, "prompt = '"+xs(250*kib)+"'") }},
		{"a profile's system text as long as fits", 2, "190000", func(u user) *process { return job(u, "system = '"+xs(250*kib)+"'") }},
		{"a profile's schema as long as fits", 2, "100000", func(u user) *process { return job(u, `schema = '{"title":"`+xs(250*kib)+`"}'`) }},
		{"a profile's schema nested as deep as fits", 2, "schema", func(u user) *process { return job(u, "schema = '"+nested(`{"not":`, "}", 12_000)+"'") }},
		{"a profile's schema file", 2, "limit", func(u user) *process { return job(u, "schema = '"+u.sparse("schema.json", "{", 1_000_000)+"'") }},
		{"lean instructions", 2, "190000", func(u user) *process { return lean(u, u.write("system", xs(1_900_000))) }},
		{"lean system file", 2, "limit", func(u user) *process { return lean(u, u.sparse("system", "x", 40*mib)) }},
	}
}

// confineTrials are about what the plan of a sandbox reads. There are none without a sandbox.
func confineTrials() []trial {
	if launch.CheckNamespaces() != nil {
		return nil
	}
	const confine = "--confine=workspace"
	gitConfig := func(content string) func(user) *process {
		return func(u user) *process {
			u.write(".git/HEAD", "ref: refs/heads/main\n")
			u.write(".git/config", content)
			return u.ask(confine)
		}
	}
	return []trial{
		{"allowed hosts", 2, "1000 items", func(u user) *process { return u.ask(confine, "--allow-host", numbered("h%x.test", 10_000, ",")) }},
		{"name of an allowed host", 2, "not a host", func(u user) *process { return u.ask(confine, "--allow-host", strings.Repeat("a.", 1265)+"test") }},
		{"git's config", 125, "4 MiB", func(u user) *process {
			u.sparse(filepath.Join(u.Home.Home, ".gitconfig"), "#", 40*mib)
			return u.ask(confine)
		}},
		{"git's config with as many includes as fit", 125, "4000", gitConfig("[include]\n" + numbered("path=%x", 380_000, "\n"))},
		{"git's config with as many hooks paths as fit", 125, "4000", gitConfig("[core]\n" + numbered("hooksPath=%x", 250_000, "\n"))},
		{"git's config with as many keys as fit", 0, "stub answer", gitConfig("[a]\n" + strings.Repeat("b=\n", 1_390_000))},
		{"git's config with a section as long as fits", 0, "stub answer", gitConfig("[" + xs(2*mib) + "]\n" + strings.Repeat("b=\n", 690_000))},
		{"git's worktrees" + slow, 125, "1000", func(u user) *process {
			for i := range 10_000 {
				u.write(fmt.Sprintf(".git/worktrees/%d/HEAD", i), "")
			}
			return gitConfig("")(u)
		}},
	}
}

// converse has the fake agy store a conversation, and returns its id.
func (u user) converse() string {
	u.Env = u.Env.Without("AGY_WRAP_AGY")
	u.ask().want(0, "You said")
	return u.Recorded("conversation")
}

func (u user) transcript() string {
	return filepath.Join(u.Data(), "brain", "00000000-0000-4000-8000-000000000002", ".system_generated", "logs", "transcript.jsonl")
}

func storageTrials() []trial {
	return []trial{
		{"transcript line" + slow, 1, "is longer than", func(u user) *process {
			u.sparse(u.transcript(), "{", 640*mib)
			return u.run("sessions", "search", "x", "--json")
		}},
		{"transcript line with as many values as fit" + slow, 1, "which is damaged", func(u user) *process {
			u.pour(u.transcript(), long(`{"step_index":0,"type":"PLANNER_RESPONSE","tool_calls":[`, "{},", 22_000_000, "{}]}\n"))
			return u.run("sessions", "usage")
		}},
		{"annotation file", 0, "limit", func(u user) *process {
			u.sparse(filepath.Join(u.Data(), "annotations", u.converse()+".pbtxt"), "x", 160*mib)
			return u.run("sessions", "list")
		}},
		{"agy's cache of conversations", 0, "stub answer", func(u user) *process {
			u.sparse(filepath.Join(u.Data(), "cache", "last_conversations.json"), "{", 160*mib)
			return u.ask("-c")
		}},
		{"tool arguments' nesting", 0, `"raw"`, func(u user) *process {
			u.Env = u.Env.Without("AGY_WRAP_AGY")
			u.run(skip, "-p", `sim: tool search_web {"query":"q","x":`+nested("[", "]", 1000)+`}`)
			return u.run("sessions", "show", "last", "--json")
		}},
	}
}

func serveTrials() []trial {
	call := func(tool, arguments string) func(user) *process {
		return func(u user) *process { return u.serve(tool, arguments) }
	}
	return []trial{
		{"serve: message", 1, "4 MiB", func(u user) *process { return u.fed(long(handshake+`{"x":"`, "x", 40*mib, "\"}\n")).run("serve") }},
		{"serve: prompt", 0, "1048576", call("ask", `{"prompt":"`+xs(4*mib-kib)+`"}`)},
		{"serve: query", 0, "2000", call("web_search", `{"query":"`+xs(20_000)+`"}`)},
		{"serve: URL", 0, "8000", call("read_url", `{"url":"http://127.0.0.1/`+xs(80_000)+`"}`)},
		{"serve: name", 0, "4096", call("read_conversation", `{"conversation":"`+xs(40_960)+`"}`)},
		{"serve: timeout", 0, "3600", call("ask", `{"prompt":"hi","timeout_seconds":36000}`)},
		{"serve: list", 0, "100", call("list_conversations", `{"limit":1000}`)},
		{"serve: page", 0, "500", call("read_conversation", `{"limit":5000}`)},
		{"serve: image", 0, "20971520", func(u user) *process {
			return u.serve("describe_image", `{"path":"`+u.sparse("a.png", picture, 200*mib)+`"}`)
		}},
		{"serve: answer", 0, `"truncated":true`, func(u user) *process {
			u.Env = u.Env.Without("AGY_WRAP_AGY")
			return u.with("AGYSIM_SCRIPT", "flood 1000000; say "+xs(110_000)).serve("ask", `{"prompt":"hi"}`)
		}},
	}
}
