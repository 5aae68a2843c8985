//go:build outside

package outside

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/test/testkit"
)

const conformanceSuite = "node_modules/@modelcontextprotocol/conformance/dist/index.js"

// mcpModules installs the programs of the protocol's makers, and returns their folder.
func mcpModules(t *testing.T) string {
	t.Helper()
	modules, err := testkit.NPM("@modelcontextprotocol/sdk@1.32.3", "@modelcontextprotocol/conformance@0.1.16",
		"@modelcontextprotocol/server-everything@2026.8.31", "@modelcontextprotocol/server-filesystem@2026.8.31")
	if err != nil {
		t.Fatal(err)
	}
	return modules
}

// mcpNode returns a node command that runs in modules, for five minutes at most.
func mcpNode(t *testing.T, h *testkit.Home, modules string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "node", args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = modules, h.Env, 10*time.Second
	return cmd
}

// mcpListen starts cmd until the test ends, and returns the address in its first line.
func mcpListen(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(address)
}

// withRelayed returns h with the variable that gives a relay this one server.
func withRelayed(t *testing.T, h *testkit.Home, definition string) *testkit.Home {
	t.Helper()
	run, err := relayenv.Run{Configs: []string{`{"mcpServers":{"peer":` + definition + `}}`}}.Encode()
	if err != nil {
		t.Fatal(err)
	}
	user := *h
	user.Env = h.Env.With(relayenv.Variable, run)
	return &user
}

// stdioOverHTTP starts its arguments for each session and passes the messages on as
// they are, since the suite reaches servers only over HTTP.
const stdioOverHTTP = `
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

const [command, ...args] = process.argv.slice(1);
const sessions = new Map();
async function newSession() {
  const child = new StdioClientTransport({ command, args, env: process.env });
  const web = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, onsessioninitialized: (id) => sessions.set(id, web) });
  let relatedRequestId;
  web.onmessage = (message) => {
    if (message.method && "id" in message) relatedRequestId = message.id;
    child.send(message);
  };
  child.onmessage = (message) => web.send(message, { relatedRequestId }).catch(console.error);
  await child.start();
  return web;
}
const http = createServer(async (request, response) => {
  const session = sessions.get(request.headers["mcp-session-id"]) ?? (await newSession());
  await session.handleRequest(request, response);
}).listen(0, "127.0.0.1", () => console.log("http://127.0.0.1:" + http.address().port + "/mcp"));
`

// serverScenarios lists the suite's scenarios for a server, without those that would test stdioOverHTTP.
func serverScenarios(t *testing.T, h *testkit.Home, modules string) (scenarios []string) {
	t.Helper()
	out, err := mcpNode(t, h, modules, conformanceSuite, "list", "--server").Output()
	for _, match := range regexp.MustCompile(`(?m)^  - (\S+)`).FindAllStringSubmatch(string(out), -1) {
		if !slices.Contains([]string{"server-sse-polling", "server-sse-multiple-streams", "dns-rebinding-protection"}, match[1]) {
			scenarios = append(scenarios, match[1])
		}
	}
	if err != nil || len(scenarios) != 29 {
		t.Fatalf("%v\n%s", err, out)
	}
	return scenarios
}

// runScenario wants the suite to pass, or else to fail with wantFailure in its report.
func runScenario(t *testing.T, cmd *exec.Cmd, wantFailure string) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	passed := err == nil && regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed, 0 warnings`).Match(out)
	switch {
	case wantFailure == "" && !passed:
		t.Errorf("%v\n%s", err, out)
	case wantFailure != "" && (passed || !strings.Contains(string(out), wantFailure)):
		t.Errorf("it is known to fail with %q, but:\n%s", wantFailure, out)
	case wantFailure != "":
		t.Skipf("it fails as expected, with %q", wantFailure)
	}
}

// checkServer runs the scenarios against the wrapper with these arguments. failures
// maps the beginning of a scenario's name to how it is known to fail.
func checkServer(t *testing.T, h *testkit.Home, modules string, scenarios []string, failures map[string]string, args ...string) {
	address := mcpListen(t, mcpNode(t, h, modules, append([]string{"--input-type=module", "--eval", stdioOverHTTP, h.Wrapper}, args...)...))
	for _, scenario := range scenarios {
		t.Run(scenario, func(t *testing.T) {
			wantFailure := ""
			for prefix, failure := range failures {
				if strings.HasPrefix(scenario, prefix) {
					wantFailure = failure
				}
			}
			runScenario(t, mcpNode(t, h, modules, conformanceSuite, "server", "--url", address, "--scenario", scenario), wantFailure)
		})
	}
}

func TestConformanceOfTheRelayAsAServer(t *testing.T) {
	modules := mcpModules(t)
	// The Go SDK comes with the server that has the tools which the suite calls.
	fixture := filepath.Join(t.TempDir(), "fixture")
	out, err := exec.Command("go", "build", "-o", fixture, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	h := withRelayed(t, testkit.User(t), fmt.Sprintf(`{"command":%q}`, fixture))
	// The relay declares none of these features.
	checkServer(t, h, modules, serverScenarios(t, h, modules), map[string]string{
		"completion-complete":     "method not found",
		"tools-call-with-logging": "No log notifications received",
		"tools-call-sampling":     "did not request sampling",
		"tools-call-elicitation":  "did not request elicitation",
		"elicitation-":            "did not request elicitation",
		"resources-subscribe":     "method not found",
		"resources-unsubscribe":   "method not found",
		"prompts-get-":            "unknown prompt",
	}, "__relay")
}

func TestConformanceOfServe(t *testing.T) {
	// The other scenarios need the suite's own tools, resources or prompts.
	scenarios := []string{"server-initialize", "ping", "tools-list", "logging-set-level", "completion-complete"}
	checkServer(t, testkit.User(t), mcpModules(t), scenarios, map[string]string{"completion-complete": "method not found"}, "serve", "--enable", "all")
}

// relayAsClient has a relay call every tool of the server whose address the suite appends.
const relayAsClient = `
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const { WRAPPER, AGY_WRAP_RELAY } = process.env;
const env = { ...process.env, AGY_WRAP_RELAY: AGY_WRAP_RELAY.replace("ADDRESS", encodeURIComponent(process.argv.at(-1))) };
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command: WRAPPER, args: ["__relay"], env }));
for (const { name } of (await client.listTools()).tools) {
  console.log(JSON.stringify(await client.callTool({ name, arguments: { a: 2, b: 3 } })));
}
await client.close();
`

// The scenarios under auth/ are left out, since the relay has no OAuth.
func TestConformanceOfTheRelayAsAClient(t *testing.T) {
	modules := mcpModules(t)
	h := withRelayed(t, testkit.User(t), `{"url":"ADDRESS"}`)
	h.Env = h.Env.With("WRAPPER", h.Wrapper)
	if err := os.WriteFile(filepath.Join(modules, "relay-client.mjs"), []byte(relayAsClient), 0o600); err != nil {
		t.Fatal(err)
	}
	for scenario, wantFailure := range map[string]string{
		"initialize": "", "tools_call": "", "sse-retry": "", "elicitation-sep1034-client-defaults": "client does not support elicitation",
	} {
		t.Run(scenario, func(t *testing.T) {
			runScenario(t, mcpNode(t, h, modules, conformanceSuite, "client", "--command", "node relay-client.mjs", "--scenario", scenario), wantFailure)
		})
	}
}
