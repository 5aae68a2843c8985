package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"agy-wrap/internal/test/testkit"
	"agy-wrap/internal/test/testkit/mcptest"
)

const (
	mcpSkip   = "--dangerously-skip-permissions"
	mcpSecret = "s3cret-token-"
)

func mcpCall(tool string) string { return "Call the MCP tool `" + tool + "` with the arguments {}" }

func mcpConfigOf(h *testkit.Home) string {
	return filepath.Join(h.Home, ".gemini", "config", "mcp_config.json")
}

func mcpCheck(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mcpWrite(t *testing.T, path, content string) string {
	t.Helper()
	mcpCheck(t, os.MkdirAll(filepath.Dir(path), 0o700))
	mcpCheck(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func mcpRead(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	mcpCheck(t, err)
	return string(data)
}

// mcpHost starts a host's server and returns a user who is given it as
// OpenClaw would. The host's file lies outside that user's folders.
func mcpHost(t *testing.T, h *testkit.Home, name string) (*testkit.Home, *mcptest.Server) {
	t.Helper()
	server, err := mcptest.Start(name, mcpSecret+name)
	mcpCheck(t, err)
	t.Cleanup(server.Close)
	run := *h
	run.Env = h.Env.With("GEMINI_CLI_SYSTEM_SETTINGS_PATH", mcpWrite(t, filepath.Join(t.TempDir(), "settings.json"), server.Settings()))
	return &run, server
}

// mcpNoToken fails if a token is in any file of the user's, which include
// the fake agy's record of its arguments and environment.
func mcpNoToken(t *testing.T, h *testkit.Home) {
	t.Helper()
	_ = filepath.WalkDir(filepath.Dir(h.Home), func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(mcpSecret)) {
			t.Errorf("a token is in %s", path)
		}
		return nil
	})
}

func mcpWant(t *testing.T, out testkit.Outcome, want string) {
	t.Helper()
	if strings.TrimSpace(out.Stdout) != want || out.Stderr != "" || out.Code != 0 {
		t.Errorf("got %+v, want the answer %q", out, want)
	}
}

func TestMCPOverlappingRunsReachOnlyTheirOwnServer(t *testing.T) {
	const runs = 32
	h := testkit.User(t)
	// No call of "meet" returns until every run is inside one.
	arrived, release := make(chan struct{}, 2*runs), make(chan struct{})
	var ended sync.WaitGroup
	for i := range runs {
		name := fmt.Sprint("host", i)
		run, server := mcpHost(t, h, name)
		server.Text("meet", func(json.RawMessage) string {
			arrived <- struct{}{}
			<-release
			return name
		})
		ended.Go(func() {
			out, err := run.Run("", mcpSkip, "-p", mcpCall("meet"))
			arrived <- struct{}{} // A run that fails early must not hang the test.
			mcpWant(t, out, name)
			if err != nil || server.Refused() > 0 || !slices.Equal(server.Calls(), []string{"meet"}) {
				t.Errorf("%s: %v, %d requests with a wrong token, calls %q", name, err, server.Refused(), server.Calls())
			}
		})
	}
	for range runs {
		<-arrived
	}
	mcpNoToken(t, h)
	close(release)
	ended.Wait()
	mcpNoToken(t, h)
	if config := mcpRead(t, mcpConfigOf(h)); strings.Count(config, "__relay") != 1 {
		t.Errorf("the config is %s", config)
	}
}

func TestMCPCommonTurnWritesNothing(t *testing.T) {
	h, _ := mcpHost(t, testkit.User(t), "host")
	h.Must(t, 0, "", "setup", "mcp")
	dir := filepath.Dir(mcpConfigOf(h))
	mcpCheck(t, os.Remove(filepath.Join(dir, ".mcp_config.json.agy-wrap-lock")))
	before, err := os.Stat(mcpConfigOf(h))
	mcpCheck(t, err)
	mcpWant(t, h.Must(t, 0, "", mcpSkip, "-p", mcpCall("whoami")), "host")
	after, err := os.Stat(mcpConfigOf(h))
	mcpCheck(t, err)
	if files, _ := os.ReadDir(dir); len(files) != 1 || !os.SameFile(before, after) {
		t.Errorf("the turn locked or wrote: %v", files)
	}
}

func TestMCPConfigsComeThroughWhole(t *testing.T) {
	const mine = `"mine": {"command": "no-such-program"}`
	for name, original := range map[string]string{
		"comments":        "// top\n{ /* a */ \"mcpServers\": { // b\n  " + mine + " // c\n}} // no line end",
		"trailing commas": `{"mcpServers": {` + mine + `,},}`,
		"BOM":             "\ufeff{\"mcpServers\": {" + mine + "}}\n",
		"CRLF":            "{\r\n\t\"mcpServers\": {\r\n\t\t" + mine + "\r\n\t}\r\n}\r\n",
		"no bytes":        "",
		"huge numbers":    `{"n": 12345678901234567890, "e": 1.0E+400}`,
		"symlink":         `{"mcpServers": {` + mine + `}}`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, _ := mcpHost(t, testkit.User(t), "host")
			file := mcpWrite(t, mcpConfigOf(h), original)
			if name == "symlink" {
				if runtime.GOOS == "windows" {
					t.Skip("a link needs privileges, and Wine only pretends to make one")
				}
				file = filepath.Join(h.Home, "dotfile.json")
				mcpCheck(t, os.Rename(mcpConfigOf(h), file))
				mcpCheck(t, os.Symlink(filepath.Join("..", "..", "dotfile.json"), mcpConfigOf(h)))
			}
			mcpCheck(t, os.Chmod(file, 0o640))
			unchanged := func(after string) {
				info, err := os.Stat(file)
				if got := mcpRead(t, file); got != original || err != nil || (info.Mode() != 0o640 && runtime.GOOS != "windows") {
					t.Errorf("after %s: %q with mode %v, want %q", after, got, info.Mode(), original)
				}
			}
			mcpWant(t, h.Must(t, 0, "", "--mcp-mode=direct", mcpSkip, "-p", mcpCall("whoami")), "host")
			unchanged("a direct run")
			mcpWant(t, h.Must(t, 0, "", mcpSkip, "-p", mcpCall("whoami")), "host")
			if got := mcpRead(t, file); !strings.Contains(got, "__relay") || (name == "CRLF" && strings.Count(got, "\n") != strings.Count(got, "\r\n")) {
				t.Errorf("after a relayed run: %q", got)
			}
			h.Must(t, 0, "", "setup", "mcp", "--remove")
			unchanged("setup mcp --remove")
		})
	}
}

func TestMCPRulesHoldUnderTheOriginalNames(t *testing.T) {
	for mode, prefix := range map[string]string{"relay": "agy-wrap/", "direct": "openclaw__openclaw/"} {
		h, server := mcpHost(t, testkit.User(t), "host")
		mcpWrite(t, filepath.Join(h.Data(), "settings.json"), `{"permissions": {"deny": ["mcp(openclaw/cwd)"], "ask": ["mcp(openclaw/pid)"]}}`)
		const rules = `{"permissions": {"deny": ["mcp(openclaw/getenv)"]}}`
		for _, settings := range []string{rules, filepath.Base(mcpWrite(t, filepath.Join(h.Work, "run.json"), rules))} {
			prompt := strings.Join([]string{mcpCall("cwd"), mcpCall("pid"), mcpCall("getenv"), mcpCall("whoami")}, "\n")
			h.Must(t, 0, "", "--mcp-mode", mode, mcpSkip, "--settings", settings, "-p", prompt)
			if got := strings.Join(strings.Fields(strings.ReplaceAll(h.Recorded("tools"), prefix, "")), " "); got != "echo fail grow image wait whoami" {
				t.Errorf("%s: the model saw %s", mode, got)
			}
		}
		if !slices.Equal(server.Calls(), []string{"whoami", "whoami"}) {
			t.Errorf("%s: the server got %q", mode, server.Calls())
		}
	}
}

func TestMCPInlineConfigWithAVariable(t *testing.T) {
	h := testkit.User(t)
	_, server := mcpHost(t, h, "host")
	h.Env = h.Env.With("HOST_TOKEN", server.Token)
	inline := strings.Replace(server.Settings(), server.Token, "${HOST_TOKEN}", 1)
	allow := `{"permissions": {"allow": ["mcp(agy-wrap/*)"]}}`
	mcpWant(t, h.Must(t, 0, "", "--env=secrets", "--mcp-config", inline, "--settings", allow, "-p", mcpCall("whoami")), "host")
}

func TestMCPDirectRunsTakeTurns(t *testing.T) {
	h := testkit.User(t)
	h.Env = h.Env.With("AGYSIM_MCP_NO_ENV", "1") // The agy that direct mode is for.
	const original = "{} // mine\n"
	mcpWrite(t, mcpConfigOf(h), original)
	var ended sync.WaitGroup
	for i := range 8 {
		name := fmt.Sprint("host", i)
		run, server := mcpHost(t, h, name)
		server.Text("look", func(json.RawMessage) string {
			config, _ := os.ReadFile(mcpConfigOf(h))
			return fmt.Sprint(name, " sees ", bytes.Count(config, []byte(mcpSecret)))
		})
		ended.Go(func() {
			out, _ := run.Run("", "--mcp-mode=direct", mcpSkip, "-p", mcpCall("look"))
			out.Stderr = "" // On a slow machine, a run says that it is waiting.
			mcpWant(t, out, name+" sees 1")
		})
	}
	ended.Wait()
	mcpNoToken(t, h)
	if mcpRead(t, mcpConfigOf(h)) != original {
		t.Errorf("the config is %q", mcpRead(t, mcpConfigOf(h)))
	}
}

func TestMCPDirectKeepsAnEditMadeDuringTheRun(t *testing.T) {
	h, server := mcpHost(t, testkit.User(t), "host")
	const original = "{\n  \"mcpServers\": {\n    \"openclaw__old\": {\"command\": \"mine\"}\n  }\n}\n"
	edit := strings.NewReplacer(`"mine"}`, "\"mine\"}, // new:\n    \"openclaw__new\": {\"command\": \"mine too\"}")
	path := mcpWrite(t, mcpConfigOf(h), original)
	server.Text("edit", func(json.RawMessage) string {
		config, _ := os.ReadFile(path)
		return fmt.Sprint(os.WriteFile(path, []byte(edit.Replace(string(config))), 0o600))
	})
	mcpWant(t, h.Must(t, 0, "", "--mcp-mode=direct", mcpSkip, "-p", mcpCall("edit")), "<nil>")
	if got := mcpRead(t, path); got != edit.Replace(original) {
		t.Errorf("the config is %q", got)
	}
}
