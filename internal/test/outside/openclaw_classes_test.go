//go:build outside

package outside

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// classifier puts runs through the functions by which OpenClaw classes a failed
// child: one for exit 0 and one for the rest. Its bundle hides their names.
const classifier = `
import { readdirSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
const dist = process.argv[1] + "/dist/";
const found = {};
for (const file of readdirSync(dist).filter((name) => /^(cli-live-session-registry|classify)-.*\.mjs$/.test(name))) {
  for (const value of Object.values(await import(pathToFileURL(dist + file)))) found[value?.name] = value;
}
const backend = { command: "agy-wrap", output: "jsonl", jsonlDialect: "gemini-stream-json" };
const classes = JSON.parse(readFileSync(0, "utf8")).map(({ Stdout, Stderr, Code }) => {
  const context = { provider: "agy", model: "gemini-3.1-pro" };
  if (Code !== 0) return found.createCliExitFailoverError({ context, candidates: [Stderr, Stdout], fallbackMessage: "" }).reason;
  const { errorText } = found.parseCliOutput({ raw: Stdout, backend, providerId: "agy", outputMode: "jsonl" });
  return errorText ? (found.classifyFailoverReason(errorText, context) ?? "unknown") : "success";
});
console.log(JSON.stringify(classes));
process.exit(0);
`

// pluginArgs returns the arguments with which the plugin starts each turn.
func pluginArgs(t *testing.T, h *testkit.Home) []string {
	h.Must(t, 0, "", "setup", "openclaw", "--permissions", "settings")
	var settings struct{ TurnArgs []string }
	data, err := os.ReadFile(filepath.Join(h.Home, ".openclaw", "agy-wrap-plugin", "settings.json"))
	if err != nil || json.Unmarshal(data, &settings) != nil {
		t.Fatalf("the plugin's settings are %q (%v)", data, err)
	}
	return settings.TurnArgs
}

func TestOpenClawClassesFailures(t *testing.T) {
	pkg, h := installOpenClaw(t), testkit.User(t)
	// Without Node on PATH, setup cannot find an OpenClaw of the developer's own.
	h.Env = h.Env.With("PATH", h.Dir)
	args := pluginArgs(t, h)
	// Words that OpenClaw has classes for, in an answer that is about them.
	const misleading = "say On a rate limit, a timeout, insufficient credits or session expired:; "
	cases := []struct {
		verdict, class, script string
		knob                   string
		args                   []string
	}{
		{verdict: "ok", class: "success", script: misleading + "say retry."},
		{verdict: "quota", class: "rate_limit", script: "fail quota"},
		{verdict: "quota", class: "rate_limit", script: misleading + "fail quota429"},
		{verdict: "quota", class: "rate_limit", script: "quota-notice"},
		{verdict: "auth", class: "auth", script: "say no", knob: "AGYSIM_START=signed-out"},
		{verdict: "billing", class: "billing", script: "fail billing"},
		{verdict: "context", class: "context_overflow", script: misleading + "fail context"},
		{verdict: "model", class: "model_not_found", script: "fail with invalid model selection"},
		{verdict: "transient", class: "overloaded", script: misleading + "fail overload"},
		{verdict: "timeout", class: "timeout", script: misleading + "hang", args: []string{"--default-timeout", "1s"}},
		// A reply that tells of the refusal, so that no fallback model does what was refused.
		{verdict: "denied", class: "success", script: misleading + `tool write_file {"TargetFile":"/rate limit.txt","CodeContent":"401"}`, knob: "AGYSIM_VERSION=1.4.3"},
		{verdict: "empty", class: "unknown", script: "empty"},
		{verdict: "incomplete", class: "unknown", script: misleading + "background-killed"},
		{verdict: "incomplete", class: "unknown", script: misleading + "exit 0"},
		{verdict: "error", class: "unknown", script: misleading + "fail with interrupted"},
		{verdict: "error", class: "unknown", script: misleading + "die KILL"},
	}
	var runs []testkit.Outcome
	for _, c := range cases {
		user := *h
		if name, value, ok := strings.Cut(c.knob, "="); ok {
			user.Env = h.Env.With(name, value)
		}
		run := user.Must(t, 0, "sim: "+c.script, append(c.args, args...)...)
		if !strings.Contains(run.Stdout, `"verdict":"`+c.verdict+`"`) {
			t.Errorf("%q is not judged %s:\n%s", c.script, c.verdict, run.Stdout)
		}
		runs = append(runs, run)
	}
	// The wrapper's own refusals come before any result, so their text on stderr is classed.
	runs = append(runs, h.Must(t, 2, strings.Repeat("x", 200_000), args...), h.Must(t, 127, "hi", append([]string{"--agy", "/no/agy"}, args...)...))
	want := []string{"context_overflow", "unknown"}

	input, _ := json.Marshal(runs)
	cmd := exec.CommandContext(t.Context(), "node", "--input-type=module", "-e", classifier, pkg)
	var stderr bytes.Buffer
	cmd.Env, cmd.Dir, cmd.Stdin, cmd.Stderr = h.Env, h.Work, bytes.NewReader(input), &stderr
	var out bytes.Buffer
	cmd.Stdout = &out
	var err error
	isolate(t)(func() { err = cmd.Start() })
	if err == nil {
		err = cmd.Wait()
	}
	var classes []string
	if err != nil || json.Unmarshal(out.Bytes(), &classes) != nil || len(classes) != len(runs) {
		t.Fatalf("OpenClaw's classifier: %v\n%s%s", err, &out, &stderr)
	}
	for i, c := range cases {
		if classes[i] != c.class {
			t.Errorf("the verdict %s (%q) is classed %s, want %s:\n%s", c.verdict, c.script, classes[i], c.class, runs[i].Stdout)
		}
	}
	for i, class := range classes[len(cases):] {
		if class != want[i] {
			t.Errorf("%q is classed %s, want %s", runs[len(cases)+i].Stderr, class, want[i])
		}
	}
}
