package release

import (
	"path/filepath"
	"strings"
	"testing"
)

// A jsonCase is a command that prints JSON. It runs as a new user who has the
// fixture conversations.
type jsonCase struct {
	// name is the section for releasedShape. The default is command.
	name    string
	command string
	prepare func(*user)
	// script is what the fake agy does in a turn.
	script string
	code   int
	// lines is true for one JSON value a line. They are described as an array.
	lines bool
	// label is passed to shapeOf.
	label string
}

const (
	toolScript     = `tool view_file {"AbsolutePath":"request.json"}; tool view_file {"AbsolutePath":"no-such-file"}; say Done.`
	toolCallScript = `say Wait. <tool_call>{"name":"weather","arguments":{"city":"Oslo"}}</tool_call>`
)

var jsonCases = []jsonCase{
	{command: "sessions list --subagents --json"},
	{command: "sessions show main --thinking --json"},
	{command: "sessions show old --json"},
	{command: "sessions search files --json"},
	{command: "sessions export main --format json"},
	{command: "sessions export main --format openai", label: "role"},
	{command: "sessions status main --json"},
	{command: "sessions status old --json"},
	{command: "sessions usage --json"},
	{command: "sessions usage --by day --json"},
	{command: "sessions usage --by model --json"},
	{command: "sessions tasks main --json"},
	{command: "sessions artifacts main --json"},
	{command: "sessions subagents main --json"},
	{command: "sessions reset main --json"},
	{command: "sessions restore --json", prepare: runs("sessions reset main")},
	{command: "sessions restore last --json", prepare: runs("sessions reset main")},
	{command: "sessions forget a --json", prepare: runs("--session a -p Hello.")},
	{command: "sessions status --all --json"},
	{command: "--context-limit 200000 sessions status main --json"},
	{command: "sessions reset main --dry-run=json"},
	{command: "sessions names --json", prepare: runs("--session a --model pro --effort low -p Hello.")},
	{command: "sessions prune --before 0s --json", prepare: runs("--session a -p Hello.")},
	{name: "an empty list", command: "sessions list --before 2001-01-01 --json"},
	{name: "an empty search", command: "sessions search no-such-text --json"},

	{command: "families --json", prepare: hasModels},
	{name: "families without agy", command: "--agy ./no-such-file families --json"},
	{name: "stale families", command: "families --refresh --json", prepare: signsOutAfter("families")},
	{command: "quota --json"},
	{name: "a stale quota", command: "quota --refresh --json", prepare: signsOutAfter("quota")},
	{name: "a spent quota", command: "quota --json", prepare: func(u *user) { u.unpack("stored/2b00d79/spent", u.wrapper) }},
	{command: "doctor --json", label: "name"},
	{name: "a failed doctor", command: "--agy ./no-such-file doctor --json", prepare: hasMisspeltVariable, code: 1},
	{command: "doctor --live --json", prepare: (*user).needShell},
	{command: "--check config --json", label: "name"},
	{command: "version --json"},

	{command: "setup openclaw --json", prepare: hasOpenClawConfig, label: "key"},
	{command: "setup openclaw --remove --json", prepare: runs("setup openclaw")},
	{command: "setup openclaw --sign-in key --json"},
	{command: "setup hermes --json"},
	{command: "--profile chosen setup pi --json", prepare: hasProfile},
	{command: "setup path --json"},
	{command: "setup path --remove --json", prepare: runs("setup path")},
	{command: "setup mcp --json"},
	{command: "setup mcp --remove --json", prepare: runs("setup mcp")},
	{name: "setup mcp again", command: "setup mcp --json", prepare: runs("setup mcp")},
	{command: "setup context-guard --json"},
	{command: "setup context-guard --remove --json"},

	{name: "a plan with no changes", command: "--dry-run=json -p Hello."},
	{name: "a supervised plan", command: "--dry-run=json --model pro --thinking medium --prompt-file request.json"},

	{name: "a result", command: "--check --output-format json -p Hello."},
	{name: "a priced result", command: "--check --model pro --output-format json -p Hello.", script: "compact; say Done."},
	{name: "a blocked account", command: "--check --output-format json -p Hello.", script: "fail terms", code: 11},
	{name: "a failed result", command: "--check --output-format json -p Hello.", script: "fail quota", code: 10},
	{name: "a result in place of agy's", command: "--check --output-format json -p Hello.", script: "partial So far; exit 9", code: 1},
	{name: "a streamed result", command: "--check --output-format stream-json -p Hello.", lines: true, label: "event"},

	{name: "gemini", command: "--dialect gemini --model pro --permissions skip -p Hello.", script: toolScript, lines: true, label: "type"},
	{name: "gemini, failed", command: "--dialect gemini -p Hello.", script: "fail quota", code: 10, lines: true, label: "type"},

	{name: "openclaw", command: "--dialect openclaw --permissions skip -p Hello.", script: toolScript, lines: true, label: "type"},

	{name: "openai", command: "--dialect openai -p Hello."},
	{name: "openai, streamed", command: "--dialect openai --output-format stream-json -p Hello.", lines: true},
	{name: "openai, a tool call", command: "--dialect openai --messages request.json", script: toolCallScript},
	{name: "openai, a streamed tool call", command: "--dialect openai --messages streamed.json", script: toolCallScript, lines: true},
	{name: "openai, failed", command: "--dialect openai -p Hello.", script: "fail quota", code: 10},
}

func runs(command string) func(*user) {
	return func(u *user) { u.run(strings.Fields(command)...) }
}

func signsOutAfter(command string) func(*user) {
	return func(u *user) {
		u.run(command)
		u.setenv("AGYSIM_START", "signed-out")
	}
}

func hasOpenClawConfig(u *user) {
	writeFile(u.t, filepath.Join(u.home, ".openclaw", "openclaw.json"), `{"plugins": {"allow": ["other"]}}`)
}

// hasModels gives agy a family with every level, and one of which nothing is known.
func hasModels(u *user) {
	list := "other-model\tOther Model\n"
	for _, level := range []string{"Low", "Medium", "High", "XHigh", "Max"} {
		list += "gemini-3.1-pro-" + strings.ToLower(level) + "\tGemini 3.1 Pro (" + level + ")\n"
	}
	path := filepath.Join(u.work, "models.txt")
	writeFile(u.t, path, list)
	u.setenv("AGYSIM_MODELS", path)
}

func hasMisspeltVariable(u *user) { u.setenv("AGY_WRAP_THINKNG", "low") }

func hasProfile(u *user) { u.writeConfig("[profiles.chosen]\n") }

func (c jsonCase) section() string {
	if c.name != "" {
		return c.name
	}
	return c.command
}

// shape runs the command and describes its output.
func (c jsonCase) shape(t *testing.T) shape {
	t.Helper()
	const request = `"messages": [{"role": "user", "content": "Is it cold?"}],
		"tools": [{"type": "function", "function": {"name": "weather"}}]`
	const streamed = `"stream": true, "stream_options": {"include_usage": true}`
	u := userWith(t, "conversations")
	writeFile(t, filepath.Join(u.work, "request.json"), "{"+request+"}")
	writeFile(t, filepath.Join(u.work, "streamed.json"), "{"+request+","+streamed+"}")
	u.setenv("AGYSIM_SCRIPT", c.script)
	if c.prepare != nil {
		c.prepare(u)
	}

	stdout := u.runWith(c.code, "", strings.Fields(c.command)...)
	if c.lines {
		stdout = "[" + strings.ReplaceAll(strings.TrimSpace(stdout), "\n", ",") + "]"
	}
	return shapeOf(t, stdout, c.label)
}

func TestJSONFields(t *testing.T) {
	t.Parallel()
	for _, c := range jsonCases {
		t.Run(c.section(), func(t *testing.T) {
			t.Parallel()
			wantOutput(t, c.shape(t), releasedShape(t, c.section()))
		})
	}
}

func TestDebugLogFields(t *testing.T) {
	t.Parallel()
	wantOutput(t, debugLogShape(t), releasedShape(t, "the debug log"))
}

func debugLogShape(t *testing.T) shape {
	t.Helper()
	u := newUser(t)
	u.run("--debug", "--model", "pro", "-p", "Hello.")
	line := readTree(t, u.state("log"))
	return shapeOf(t, line, "")
}
