package release

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A place is where a setting can be given, under the name that config --json has for it.
type place string

const (
	asFlag     place = "flag"
	asVariable place = "variable"
	asKey      place = "config"
	inProfile  place = "profile"
)

var (
	anywhere = []place{asFlag, asVariable, asKey, inProfile}
	onlyFlag = []place{asFlag}
)

// A setting is one of the release's. Values are as config --json shows them.
type setting struct {
	name         string
	places       []place
	defaultValue any
	samples      []sample
}

// A sample is a value, and its text in a flag or variable.
type sample struct {
	text  string
	value any
}

// words returns samples that are their own text, such as a setting's choices.
func words(texts ...string) []sample {
	var samples []sample
	for _, text := range texts {
		samples = append(samples, sample{text, text})
	}
	return samples
}

// oneItem returns the sample of a list that has one item.
func oneItem(item string) []sample {
	return []sample{{item, []any{item}}}
}

// releasedSettings lists every setting, with every choice.
func releasedSettings(agy string) []setting {
	path := filepath.Join(os.TempDir(), "never-opened")
	on := []sample{{"true", true}}
	duration := words("1m30s")
	return []setting{
		{"agy", anywhere, agy, words(path)},
		{"profile", []place{asFlag, asVariable, asKey}, "", words("chosen")},
		{"dry-run", anywhere, "off", words("text", "json", "off")},
		{"debug", anywhere, false, on},
		{"off", anywhere, false, on},
		{"sign-in", anywhere, "off", words("key", "cloud", "off")},

		{"default-model", anywhere, "", words("flash")},
		{"thinking", anywhere, "", words("off", "minimal", "low", "medium", "adaptive", "high", "xhigh", "max", "ultra")},
		{"effort-tie", anywhere, "down", words("down", "up")},

		{"session", []place{asFlag, asVariable, inProfile}, "", words("daily notes")},
		{"fork", onlyFlag, "", words("last")},
		{"ephemeral", anywhere, false, on},
		{"strict-resume", anywhere, false, on},
		{"max-resume-bytes", anywhere, 0.0, []sample{{"5000000000", 5e9}}},
		{"strip", anywhere, "seen", words("seen", "all", "off")},

		{"prompt-file", onlyFlag, "", words(path)},
		{"stdin", onlyFlag, false, on},
		{"system-file", anywhere, "", words(path)},
		{"instructions", anywhere, "", words(path)},
		{"image", onlyFlag, nil, oneItem(path)},
		{"messages", onlyFlag, "", words(path)},
		{"max-prompt-bytes", anywhere, 190000.0, []sample{{"0", 0.0}}},
		{"oversize", anywhere, "refuse", words("refuse", "file")},

		{"mcp-config", anywhere, nil, oneItem(path)},
		{"mcp-mode", anywhere, "relay", words("relay", "direct", "off")},

		{"check", anywhere, false, on},
		{"dialect", anywhere, "agy", words("agy", "gemini", "openai", "openclaw")},
		{"default-timeout", anywhere, "0s", duration},
		{"start-timeout", anywhere, "0s", duration},
		{"idle-timeout", anywhere, "0s", duration},
		{"heartbeat", anywhere, "0s", duration},
		{"stream-turns", anywhere, false, on},

		{"retries", anywhere, 0.0, []sample{{"100", 100.0}}},
		{"fallback-model", anywhere, nil, []sample{{"pro,sonnet", []any{"pro", "sonnet"}}}},
		{"wait-quota", anywhere, "0s", duration},
		{"max-steps", anywhere, 0.0, []sample{{"40", 40.0}}},
		{"max-tokens", anywhere, 0.0, []sample{{"500000", 5e5}}},
		{"max-cost", anywhere, 0.0, []sample{{"1.5", 1.5}}},

		{"permissions", anywhere, "", words("skip", "sandbox", "settings", "read-only")},
		{"allow", anywhere, nil, oneItem("command(git diff)")},
		{"deny", anywhere, nil, oneItem("write_file(*)")},
		{"only-tools", anywhere, nil, []sample{{"a,b", []any{"a", "b"}}, {"", []any{}}}},
		{"approve", anywhere, "", words("sh approve.sh")},
		{"workspace-code", anywhere, "", words("refuse", "avoid", "run")},
		{"env", anywhere, "inherit", words("inherit", "google", "secrets", "strict")},
		{"env-keep", anywhere, nil, []sample{{"A,B", []any{"A", "B"}}}},
		{"proxy", anywhere, "", words("http://proxy.invalid:3128")},
		{"confine", anywhere, "off", words("read-only", "workspace", "off")},
		{"writable", anywhere, nil, oneItem(path)},

		{"context-warn", anywhere, 68.0, []sample{{"1", 1.0}}},
		{"context-urgent", anywhere, 84.0, []sample{{"100", 100.0}}},
		{"context-limit", anywhere, 0.0, []sample{{"200000", 2e5}}},
		{"compact-at", anywhere, 0.0, []sample{{"75", 75.0}}},
	}
}

func variableOf(setting string) string {
	return "AGY_WRAP_" + strings.ToUpper(strings.ReplaceAll(setting, "-", "_"))
}

func (u *user) writeConfig(text string) {
	u.t.Helper()
	writeFile(u.t, filepath.Join(u.home, ".config", "agy-wrap", "config.toml"), text)
}

// configWith returns the report of config --json with one setting given in one place.
func (u *user) configWith(name string, sample sample, where place) configReport {
	u.t.Helper()
	// These values are spelt the same in JSON and TOML.
	key := name + " = " + encode(u.t, sample.value) + "\n"

	config := "[profiles.chosen]\n"
	var flags []string
	switch where {
	case asFlag:
		flags = []string{"--" + name + "=" + sample.text}
	case asVariable:
		u.setenv(variableOf(name), sample.text)
		defer u.unsetenv(variableOf(name))
	case asKey:
		config = key + config
	case inProfile:
		config += key
		flags = []string{"--profile", "chosen"}
	}
	u.writeConfig(config)
	return u.config(flags...)
}

func TestSettingDefaults(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	report := u.config()
	for _, s := range releasedSettings(u.agy) {
		wantEqual(t, s.name, report.setting(s.name), settingReport{s.name, s.defaultValue, "default"})
	}

	u.setenv("OPENCLAW_CLI", "1")
	report = u.config()
	wantEqual(t, "default-timeout for OpenClaw", report.setting("default-timeout").Value, "30m0s")
	wantEqual(t, "max-resume-bytes for OpenClaw", report.setting("max-resume-bytes").Value, 2e6)
}

func TestSettingsInEveryPlace(t *testing.T) {
	t.Parallel()
	for _, s := range releasedSettings("") {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			for _, where := range s.places {
				for _, sample := range s.samples {
					got := u.configWith(s.name, sample, where).setting(s.name)
					wantEqual(t, string(where), got, settingReport{s.name, sample.value, string(where)})
				}
			}
		})
	}
}

func TestSettingSpellings(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	samplesOf := map[string][]sample{
		"check":      {{"1", true}, {"on", true}, {"yes", true}, {"false", false}, {"0", false}, {"off", false}, {"no", false}, {"", false}},
		"dry-run":    {{"true", "text"}, {"false", "off"}},
		"heartbeat":  {{"90s", "1m30s"}, {"90", "1m30s"}, {"1h30m", "1h30m0s"}, {"off", "0s"}},
		"allow":      {{"command(a,b),mcp(*)", []any{"command(a,b)", "mcp(*)"}}, {`["mcp(*)"]`, []any{"mcp(*)"}}},
		"mcp-config": {{"a" + string(filepath.ListSeparator) + "b", []any{"a", "b"}}},
	}
	for name, samples := range samplesOf {
		for _, sample := range samples {
			got := u.configWith(name, sample, asVariable).setting(name)
			wantEqual(t, variableOf(name)+"="+sample.text, got.Value, sample.value)
		}
	}
}

func TestSettingFlagForms(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var report configReport
	u.runJSON(&report, strings.Fields("--debug --off --strict-resume --stdin --check --ephemeral --stream-turns --dry-run --image a --image b config --retries 3 --json")...)
	for _, name := range []string{"debug", "off", "strict-resume", "stdin", "check", "ephemeral", "stream-turns"} {
		wantEqual(t, "a bare --"+name, report.setting(name).Value, true)
	}
	wantEqual(t, "a bare --dry-run", report.setting("dry-run").Value, "text")
	wantEqual[any](t, "a repeated flag", report.setting("image").Value, []any{"a", "b"})
	wantEqual(t, "a flag after the command", report.setting("retries").Value, 3.0)
}

func TestSettingPrecedence(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.writeConfig("retries = 1\ndeny = ['mcp(a/*)']\n[profiles.chosen]\nretries = 2\n")
	u.setenv("AGY_WRAP_PROFILE", "chosen")
	wantEqual(t, "a profile over the top level", u.config().setting("retries").Value, 2.0)
	u.setenv("AGY_WRAP_RETRIES", "3")
	wantEqual(t, "a variable over a profile", u.config().setting("retries").Value, 3.0)

	report := u.config("--retries=4", "--deny=mcp(b/*)")
	wantEqual(t, "a flag over a variable", report.setting("retries").Value, 4.0)
	wantEqual[any](t, "deny, which adds up", report.setting("deny").Value, []any{"mcp(a/*)", "mcp(b/*)"})
}
