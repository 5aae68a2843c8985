package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/policy/guard"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/session"
)

// A sample is a value of a setting, and the flags that it needs to show an effect.
// In both, ~ is the world's folder.
type sample struct{ value, with string }

const storedID = "11111111-2222-3333-4444-555555555555"

func samples() map[string]sample {
	const servers = `{"mcpServers":{"host":{"url":"http://127.0.0.1:1/never-called"}}}`
	return map[string]sample{
		"agy": {"~/other.exe", ""}, "profile": {"loud", ""}, "dry-run": {"json", ""}, "debug": {"true", ""}, "off": {"true", "--proxy proxy.invalid:1"},
		"sign-in": {"cloud", ""},

		"default-model": {"gemini-3.1-pro-low", ""}, "fork": {"kept", ""}, "ephemeral": {"true", ""},

		"thinking":   {"high", "--model gemini-3.1-pro"},
		"effort-tie": {"up", "--model gemini-3.1-pro --effort medium"},

		"session":          {"kept", ""},
		"strict-resume":    {"true", "--conversation unknown"},
		"max-resume-bytes": {"1", "--conversation " + storedID},
		"strip":            {"all", ""},

		"prompt-file": {"~/text/AGENTS.md", ""}, "stdin": {"true", ""}, "system-file": {"~/text/AGENTS.md", ""},
		"instructions": {"~/text", ""}, "image": {"~/a.gif", ""}, "messages": {"~/chat.json", ""},
		"max-prompt-bytes": {"1", ""},
		"oversize":         {"file", "--max-prompt-bytes 1500"},

		"mcp-config": {servers, ""},
		"mcp-mode":   {"direct", "--mcp-config " + servers},

		"check": {"true", ""}, "dialect": {"openai", ""}, "default-timeout": {"1m", ""}, "start-timeout": {"1m", ""},
		"idle-timeout": {"1m", ""}, "heartbeat": {"1m", ""}, "retries": {"2", ""},
		"stream-turns": {"true", ""}, "fallback-model": {"sonnet", ""}, "wait-quota": {"1h", ""},
		"max-steps": {"9", ""}, "max-tokens": {"9", ""}, "max-cost": {"9", "--model gemini-3.1-pro-low"},

		"permissions": {"skip", ""}, "allow": {"command(ls)", ""}, "deny": {"command(rm)", ""}, "only-tools": {"", ""}, "sender-tools": {"read", ""},
		"approve": {"true", ""}, "env": {"secrets", ""}, "env-keep": {"A_TOKEN", "--env secrets"}, "proxy": {"proxy.invalid:1", ""},
		"confine": {"read-only", ""}, "writable": {"~/text", "--confine read-only --workspace-code run"},
		"hide": {"~/text", "--confine read-only --workspace-code run"}, "allow-host": {"example.com", "--confine read-only --workspace-code run"},
		"namespaces": {"false", "--confine read-only --workspace-code run"},

		"timeout": {"1m", ""},

		"verbose": {"true", ""},

		"lean": {"true", "--sign-in cloud"},

		"workspace-code": {"refuse", ""},

		"context-warn": {"10", ""}, "context-urgent": {"90", ""}, "context-limit": {"125000", ""},
		"compact-at": {"80", "--conversation " + storedID},
	}
}

// commandLines returns a call for each row. The prompt has host context to strip,
// and is too long for the sample of oversize.
func commandLines() [rowCount][]string {
	message := "Conversation info: ⟦openclaw:ctx⟧\n```json\n{\"a\":1}\n```\n\n" + strings.Repeat("word ", 400)
	return [...][]string{
		probeRow: {"models"}, offRow: {"--off", "-p", message}, oneShotRow: {"-p", message},
		cappedRow: {"--only-tools=", "-p", message}, answeredRow: {"-p", "/usage"}, commandRow: {"-p", "/review it"},
		streamRow: {"--input-format", "stream-json"}, fedRow: {"--stream-turns", "--input-format", "stream-json"},
		acpRow: {"acp"}, interactiveRow: {"-i", message},
	}
}

// newFurnishedWorld has the files that the samples name.
func newFurnishedWorld(t *testing.T) world {
	w := newWorld(t, "1.2.1")
	home := agy.FindHome(w.env, new(agy.Args))
	for path, content := range map[string]string{
		w.path("other.exe"): "no program", w.path("text/AGENTS.md"): "Be brief.", w.path("a.gif"): "GIF89a",
		policy.CloudCredentials(w.env.With("APPDATA", w.dir)): "{}",
		w.path("chat.json"):                      `[{"role":"user","content":"before"},{"role":"assistant","content":"yes"}]`,
		w.path(".agents/skills/review/SKILL.md"): "Review.", filepath.Join(guard.Dir(home.Plugins()), "plugin.json"): "{}",
	} {
		writeFile(t, path, content)
	}
	if _, err := store.Write(home.Data, store.Options{ID: storedID}, store.User("hi"), store.Reply("Hello.", store.Usage{Input: 250_000})); err != nil {
		t.Fatal(err)
	}
	if err := (session.Store{Dir: w.env.StateDir()}).Bind(session.Ref{Name: "kept"}, session.Target{ID: storedID}); err != nil {
		t.Fatal(err)
	}
	w.env = append(w.env.Without("AGY_WRAP_AGY"), "A_TOKEN=x", "APPDATA="+w.dir, settings.ConfigVariable+"="+w.path("config.toml"))
	return w
}

func (w world) path(name string) string { return filepath.Join(w.dir, filepath.FromSlash(name)) }

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

// An outcome is what planning comes to.
type outcome struct {
	row int
	// plan is all that a run would do, or its error. nested is what a wrapper inside
	// the run is told.
	plan, nested string
	notes        note.List
}

// outcome plans a dry run under a profile that has these lines.
func (w world) outcome(t *testing.T, profile string, argv []string) (o outcome) {
	writeFile(t, w.path("config.toml"), fmt.Sprintf("agy = %q\ndry-run = true\nprofile = 'usual'\n[prices.'gemini-3.1-pro']\ninput = 1\noutput = 1\n[profiles.loud]\ndebug = true\n[profiles.usual]\n%s",
		w.path("agy.exe"), profile))
	in := Invocation{Env: w.env, Self: w.path("agy-wrap"), Dir: w.dir, StdinIsTerminal: func() bool { return true }}
	in.Args, in.Flags = agy.Parse(argv, settings.New().Arity)
	var input prompt.Input
	var spec Spec
	var p Plan
	call, err := Identify(in, &o.notes)
	if err == nil && call.Kind == agy.OneShot {
		input, err = prompt.Read(call.Caller(strings.NewReader("piped")), &o.notes)
	}
	if err == nil {
		spec, err = Process(call, input, w.later, &o.notes)
		o.row = spec.row
	}
	if err == nil {
		p, err = planTurnOf(spec, input, &o.notes)
	}
	if err == nil && call.Fed {
		input, _ = prompt.ReadStanding(call.Settings)
		message := commandLines()[oneShotRow][1]
		input.Source, input.Message, input.Event = prompt.FromData, message, &agy.Input{Data: agy.UserEvent(message), Message: message}
		p, err = planTurnOf(spec, input, &o.notes)
	}
	if err != nil {
		o.plan = "error: " + err.Error()
		return o
	}

	parts := []any{settings.DryRun.In(call.Settings), settings.Debug.In(call.Settings), p.Command.Path, p.Command.Args, p.Command.Sandbox, p.Supervise, p.Binding, p.Compaction.Describe(), spec.Grant.Network.Reachable()}
	for _, entry := range p.Command.Env {
		switch {
		case strings.HasPrefix(entry, "AGY_WRAP_CONTEXT_") || strings.HasPrefix(entry, "AGY_WRAP_WORKSPACE_CODE="):
			o.nested += entry
		case !strings.HasPrefix(entry, "AGY_WRAP_") || strings.HasPrefix(entry, relayenv.Variable+"="):
			parts = append(parts, entry)
		}
	}
	for _, e := range p.Effects {
		parts = append(parts, e.Describe())
	}
	if watch := p.Watch; watch != nil {
		turn := watch.Turn
		parts = append(parts, watch.Dialect, watch.Verbose, watch.Heartbeat, watch.Recovery, turn.Budget, turn.Check, turn.StartTimeout, turn.IdleTimeout, spec.Timeout(), string(turn.Prompt))
	}
	if gate := spec.Grant.Gate; gate != nil {
		parts = append(parts, gate.Command)
	}
	data, err := json.Marshal(parts)
	if err != nil {
		t.Fatal(err)
	}
	o.plan = regexp.MustCompile(`(aw|agy-wrap)-[0-9a-zA-Z]{6,}`).ReplaceAllString(string(data), "RANDOM")
	return o
}

// statements counts the changes and the warnings that say that a setting has no effect.
func (o outcome) statements(name string) (changes, warnings int) {
	says := regexp.MustCompile(`^(--` + name + `|` + name + ` \(.*\)) has no effect`)
	for _, change := range o.notes.Changes {
		if says.MatchString(change.What) && change.Why != "" {
			changes++
		}
	}
	for _, warning := range o.notes.Warnings {
		if says.MatchString(warning) {
			warnings++
		}
	}
	return changes, warnings
}

// On every kind of run, every setting either changes the plan or is said to have no
// effect, and never both.
func TestEverySettingOnEveryKindOfRun(t *testing.T) {
	w := newFurnishedWorld(t)
	for row, line := range commandLines() {
		if o := w.outcome(t, "", line); o.row != row || strings.HasPrefix(o.plan, "error") || len(o.notes.Warnings) > 0 {
			t.Fatalf("%.40q is no plain example of %s: %+v", line, table()[row].name, o)
		}
		for _, setting := range settings.New().All() {
			t.Run(table()[row].name+"/"+setting.Name, func(t *testing.T) {
				checkPair(t, w, row, setting, true)
				if setting.Scope != settings.FlagOnly && setting.Name != "profile" {
					checkPair(t, w, row, setting, false)
				}
			})
		}
	}
}

func checkPair(t *testing.T, w world, row int, setting settings.Setting, asFlag bool) {
	name := setting.Name
	sample, ok := samples()[name]
	if !ok {
		t.Fatal("this setting has no sample")
	}
	if err := launch.CheckConfinement(); err != nil && (name == "confine" || strings.Contains(sample.with, "--confine")) {
		t.Skip(err)
	}
	if name == "compact-at" && row != cappedRow {
		w.later = newWorld(t, agy.CompactCommand.Since().String()).later
	}
	if row == cappedRow && slices.Contains([]string{"max-resume-bytes", "mcp-config", "mcp-mode", "permissions", "sender-tools"}, name) {
		return // A cap of no tools leaves these samples nothing to act on.
	}
	makesTheRow := (row == offRow && name == "off") || (row == cappedRow && name == "only-tools")
	line := slices.Concat(strings.Fields(sample.with), commandLines()[row])
	switch {
	case row == fedRow && name == "stream-turns":
		line = commandLines()[streamRow]
	case makesTheRow:
		line = slices.Concat(strings.Fields(sample.with), commandLines()[oneShotRow])
	case row == offRow && (name == "env-keep" || strings.Contains(sample.with, "--confine")):
		line = commandLines()[row] // off refuses to go with a restriction.
	case row == offRow && setting.Needs == settings.GuardStep && !asFlag:
		return // The guard reads the config by itself, so no plan shows it.
	case name == "oversize" && row == cappedRow:
		line = commandLines()[row] // The prompt must not be refused.
	}
	value := strings.Replace(sample.value, "~", w.dir, 1)
	if name == "check" && (row == cappedRow || row == fedRow) {
		value = "false" // These are followed, and so judged, unasked.
	}
	without := w.outcome(t, "", line)
	if strings.HasPrefix(without.plan, "error") && name != "oversize" {
		t.Fatalf("without the setting: %s", without.plan)
	}
	var with outcome
	if asFlag {
		with = w.outcome(t, "", append([]string{"--" + name + "=" + value}, line...))
	} else {
		with = w.outcome(t, fmt.Sprintf("%s = %q\n", name, value), line)
	}

	changes, warnings := with.statements(name)
	differs := with.plan != without.plan
	// A configured setting is quiet, but for instructions that a skill displaces.
	loud := asFlag || (row == commandRow && (name == "system-file" || name == "instructions"))
	switch {
	case changes == 0 && !differs && with.nested == without.nested:
		t.Errorf("flag %v: no effect, and nothing says so: %s", asFlag, with.plan)
	case changes > 0 && differs:
		t.Errorf("flag %v: said to have no effect, but\n%s\nbecame\n%s", asFlag, without.plan, with.plan)
	case changes > 1 || (loud && warnings != changes) || (!loud && warnings > 0):
		t.Errorf("flag %v: said %d times in the plan, and warned of %d times", asFlag, changes, warnings)
	case row == probeRow && strings.HasPrefix(with.plan, "error"):
		t.Errorf("flag %v: a probe fails: %s", asFlag, with.plan)
	}
}

func TestRepeatedFlags(t *testing.T) {
	w := newFurnishedWorld(t)
	for line, want := range map[string]string{
		"--retries 1 --retries 2 -p hi":                                                                       `--retries takes one value, so "1" gives way to "2"`,
		"--proxy http://u:secret@a --proxy http://b -p hi":                                                    `"http://***@a" gives way`,
		"--heartbeat 60 --heartbeat 1m --allow mcp(a/*) -p hi":                                                "",
		"--allow mcp(a/*) --allow mcp(b/*) -p hi":                                                             "",
		"--retries 0 --strip off --check=false --env inherit acp":                                             "",
		`--only-tools a -p hi --mcp-config {"mcpServers":{"host":{"url":"http://127.0.0.1:1/never-called"}}}`: "",
	} {
		o := w.outcome(t, "", strings.Fields(line))
		got := strings.Join(o.notes.Warnings, "\n")
		if strings.HasPrefix(o.plan, "error") || len(o.notes.Warnings) != min(len(want), 1) || !strings.Contains(got, want) {
			t.Errorf("%s\n got %q (%.80s)\nwant %q", line, got, o.plan, cmp.Or(want, "no warning"))
		}
	}
}
