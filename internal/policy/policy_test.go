package policy

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/stage"
)

const allowedCall = `{"toolCall":{"name":"call_mcp_tool","args":{"ServerName":"s","ToolName":"a"}}}`

func cappedGate() *Gate {
	return &Gate{Name: "agy-wrap-1", Folder: "/~private", Cap: &Cap{Server: "s", Tools: []string{"a"}}}
}

func refusedCalls() []string {
	with := func(old, replacement string) string { return strings.Replace(allowedCall, old, replacement, 1) }
	return []string{
		"", "null", "[]", "{}", `{"toolCall":null}`, allowedCall[:40], allowedCall + "x",
		with(`"a"`, `"b"`), with(`"a"`, `"A"`), with(`"a"`, `["a"]`), with(`"s"`, `"t"`),
		with("call_mcp_tool", "view_file"), with("ToolName", "toolname"),
		with(`"ToolName"`, `"ToolName":"b","ToolName"`), with(`"a"`, `"a","tool_name":"b"`),
		with(`"name"`, `"Name":"run_command","name"`),
		with(`"a"`, `"a","Arguments":`+strings.Repeat("[", 20000)),
	}
}

func TestCapDecides(t *testing.T) {
	for _, input := range refusedCalls() {
		if d := cappedGate().Decide(t.Context(), strings.NewReader(input)); d.Decision != "deny" {
			t.Errorf("%.200s: %v", input, d)
		}
	}
	large := strings.Replace(allowedCall, `"a"`, `"a","Arguments":"`+strings.Repeat("x", 4<<20)+`"`, 1)
	open, _ := io.Pipe()
	defer open.Close()
	if d := cappedGate().Decide(t.Context(), io.MultiReader(strings.NewReader(large), open)); d.Decision != "allow" {
		t.Errorf("a large call on a pipe that stays open: %v", d)
	}
	over, cancel := context.WithCancel(t.Context())
	cancel()
	if d := cappedGate().Decide(over, open); d.Decision != "deny" {
		t.Errorf("no input: %v", d)
	}
}

// FuzzHookInput checks that whatever is allowed is the allowed call to Go's
// lenient decoder too, which agy may use.
func FuzzHookInput(f *testing.F) {
	for _, seed := range append(refusedCalls(), allowedCall) {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		if cappedGate().Decide(t.Context(), bytes.NewReader(input)).Decision == "deny" {
			return
		}
		var got struct {
			ToolCall struct {
				Name string
				Args agy.MCPParameters
			}
		}
		err := json.NewDecoder(bytes.NewReader(input)).Decode(&got)
		if c := got.ToolCall; err != nil || c.Name != agy.MCPCall || c.Args.ServerName != "s" || c.Args.ToolName != "a" {
			t.Fatalf("allowed %q: %+v, %v", input, c, err)
		}
	})
}

// FuzzCap checks that each tool of a cap makes one well-formed rule.
func FuzzCap(f *testing.F) {
	for _, seed := range []string{`{"native":[],"openClaw":["a.b:c-d"]}`, `{"openClaw":["*"]}`, `{"openClaw":["a),mcp(b"]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		tools, err := ParseCap(value)
		for _, rule := range (Cap{"s", tools}).Rules() {
			if err == nil && (CheckRule(rule) != nil || strings.Contains(rule, "*")) {
				t.Fatalf("%q gave the rule %q", value, rule)
			}
		}
	})
}

func TestGateProtectsItself(t *testing.T) {
	g := &Gate{Name: "agy-wrap-1", Folder: "/~private"}
	for call, want := range map[string]string{
		`"name":"write_file","args":{"TargetFile":"/~private/.agents/hooks.json"}`: "deny",
		`"name":"run_command","args":{"CommandLine":"rm -r /~private"}`:            "deny",
		`"name":"write_file","args":{"CodeContent":"{\"agy-wrap-1\":{}}"}`:         "deny",
		`"name":"run_command","args":{"CommandLine":"cp /~private/image-1.png ."}`: "allow",
		`"name":"list_dir","args":{"DirectoryPath":"/~private"}`:                   "allow",
	} {
		if d := g.Decide(t.Context(), strings.NewReader(`{"toolCall":{`+call+`}}`)); d.Decision != want {
			t.Errorf("%s: %v", call, d)
		}
	}
}

func TestWatchGoesByTheWholeStep(t *testing.T) {
	folder, g := &stage.Folder{Path: t.TempDir() + "/private"}, cappedGate()
	if err := g.Stage(folder, "self"); err != nil {
		t.Fatal(err)
	}
	if _, err := folder.Create(""); err != nil {
		t.Fatal(err)
	}
	watch := g.Watch(nil)
	allowed := agy.Tool{Name: agy.MCPCall, Parameters: json.RawMessage(`{"ServerName":"s","ToolName":"a"}`)}
	for i, c := range []struct {
		step agy.Step
		ends bool
	}{
		{agy.Step{Index: 1, State: agy.Active, Type: agy.ToolStep, Tool: allowed}, false},
		{agy.Step{Index: 1, State: agy.Done, Type: agy.ToolStep}, false},
		{agy.Step{Index: 2, State: agy.Failed, Type: agy.ToolStep, ToolName: "run_command"}, false},
		{agy.Step{Index: 3, State: agy.Active, Type: agy.ToolStep, ToolName: "run_command"}, false},
		{agy.Step{Index: 3, State: agy.Done}, true},
		{agy.Step{Index: 4, State: agy.Done, Type: agy.SubagentStep}, true},
		{agy.Step{Index: 5, State: agy.Done, Type: agy.ToolStep, ToolName: agy.MCPCall}, true},
	} {
		if err := watch(&c.step); (err != nil) != c.ends {
			t.Errorf("event %d: %v", i, err)
		}
	}
}

func TestSecretsGoByWholeWords(t *testing.T) {
	secret := strings.Fields("AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID npm_config__authToken OPENAI_APIKEY PGPASSWORD MYSQL_PWD " +
		"MONGODB_URI POSTGRESQL_URL SENTRY_DSN SLACK_WEBHOOK_URL GH_PAT API_KEY_2 TOKEN2 LC_PASSWORD db.password")
	plain := strings.Fields("PWD OLDPWD KEYBOARD GIT_AUTHOR_NAME TOKENIZERS_PARALLELISM XAUTHORITY SSH_AUTH_SOCK BASE_URL KEY_TIMEOUT")
	var env environ.Env
	for _, name := range slices.Concat(secret, plain) {
		env = append(env, name+"=x")
	}
	slices.Sort(secret)
	if _, removed := (Filter{Mode: "secrets"}).Apply(env); !slices.Equal(removed, secret) {
		t.Errorf("removed %q\nwant    %q", removed, secret)
	}
}

// A script cannot know the private folder's name in time to have agy read it.
func TestOnlyStagedFilesMayBeOpened(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		tool, path string
		want       bool
	}{
		{"view_file", filepath.Join(dir, "image-1.png"), true},
		{"read_file", filepath.Join(dir, "message.txt"), true},
		{"view_file", dir + "/../notes.txt", false},
		{"write_file", filepath.Join(dir, "image-1.png"), false},
	} {
		parameters, _ := json.Marshal(map[string]string{"AbsolutePath": c.path})
		step := &agy.Step{Type: agy.ToolStep, State: agy.Active, Tool: agy.Tool{Name: c.tool, Parameters: parameters}}
		if got := readsStaged(step, dir); got != c.want {
			t.Errorf("%s %s: allowed is %v", c.tool, c.path, got)
		}
	}
}

func TestHookLeavesHostToolsOnlyFilesToOpen(t *testing.T) {
	g := &Gate{Name: "agy-wrap-1", Folder: "/~private", HostTools: true}
	for tool, want := range map[string]string{"view_file": "allow", "finish": "allow", "search_web": "deny", "schedule": "deny"} {
		if d := g.Decide(t.Context(), strings.NewReader(`{"toolCall":{"name":"`+tool+`","args":{}}}`)); d.Decision != want {
			t.Errorf("%s: %v", tool, d)
		}
	}
}
