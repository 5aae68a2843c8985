//go:build outside

package outside

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

const everythingServer = "node_modules/@modelcontextprotocol/server-everything/dist/index.js"

// onLoopback makes the everything server listen on a free loopback port and print
// only that. By itself it listens on every interface.
const onLoopback = `data:text/javascript,
import { Server } from "node:net";
const listen = Server.prototype.listen, log = console.log;
console.log = () => {};
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => log("http://127.0.0.1:" + this.address().port));
};`

// compareEverything holds what the everything server says through the relay to what it says directly.
const compareEverything = `
import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [wrapper, server] = process.argv.slice(1);
async function connect(command, ...args) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, env: process.env }));
  return client;
}
const [direct, relayed] = await Promise.all([connect("node", server), connect(wrapper, "__relay")]);
const same = async (ask) => assert.deepEqual(await ask(relayed), await ask(direct));

assert.equal(relayed.getInstructions(), direct.getInstructions());
await same((c) => c.callTool({ name: "echo", arguments: { message: "é <&> 😀" } }));
await same((c) => c.listTools());
await same((c) => c.callTool({ name: "get-sum", arguments: { a: 2, b: 3 } }));
await same((c) => c.callTool({ name: "get-sum", arguments: { a: "two" } }));
await same((c) => c.callTool({ name: "get-tiny-image", arguments: {} }));
await same((c) => c.callTool({ name: "get-structured-content", arguments: { location: "Chicago" } }));
await same((c) => c.callTool({ name: "get-annotated-message", arguments: { messageType: "error", includeImage: true } }));
await same((c) => c.listResources());
await same((c) => c.listResourceTemplates());
for (const { uri } of (await relayed.listResources()).resources) await same((c) => c.readResource({ uri }));

const { content } = await relayed.callTool({ name: "get-resource-links", arguments: { count: 4 } });
const links = content.filter(({ type }) => type === "resource_link");
assert.equal(links.length, 4);
for (const { uri } of links) assert.equal((await relayed.readResource({ uri })).contents[0].uri, uri);

const steps = [];
const long = { name: "trigger-long-running-operation", arguments: { duration: 1, steps: 4 } };
await relayed.callTool(long, undefined, { onprogress: ({ progress }) => steps.push(progress) });
// This client drops a report that it reads together with the answer.
assert.deepEqual(steps.slice(0, 2), [1, 2]);
await Promise.all([direct.close(), relayed.close()]);
console.log("passed");
`

func TestOfficialEverythingServerThroughTheRelay(t *testing.T) {
	modules := mcpModules(t)
	for transport, definition := range map[string]string{
		"stdio":          fmt.Sprintf(`{"command":"node","args":[%q]}`, everythingServer),
		"streamableHttp": `{"url":"ADDRESS/mcp"}`,
		"sse":            `{"url":"ADDRESS/sse"}`,
	} {
		t.Run(transport, func(t *testing.T) {
			h := testkit.User(t)
			if transport != "stdio" {
				address := mcpListen(t, mcpNode(t, h, modules, "--import", onLoopback, everythingServer, transport))
				definition = strings.Replace(definition, "ADDRESS", address, 1)
			}
			cmd := mcpNode(t, withRelayed(t, h, definition), modules, "--input-type=module", "--eval", compareEverything, h.Wrapper, everythingServer)
			out, err := cmd.CombinedOutput()
			if err != nil || !strings.HasSuffix(string(out), "passed\n") {
				t.Fatalf("%v\n%s", err, out)
			}
		})
	}
}

func TestOfficialFilesystemServerThroughTheRelay(t *testing.T) {
	server := filepath.Join(mcpModules(t), "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js")
	h := testkit.User(t)
	config := fmt.Sprintf(`--mcp-config={"mcpServers":{"files":{"command":"node","args":[%q,%q]}}}`, server, h.Work)
	note := filepath.Join(h.Work, "note.txt")
	call := func(tool, arguments string, flags ...string) testkit.Outcome {
		prompt := "Call the MCP tool `" + tool + "` on the server `agy-wrap` with the arguments " + arguments
		return h.Must(t, 0, "", append(flags, config, "--dangerously-skip-permissions", "-p", prompt)...)
	}
	call("write_file", fmt.Sprintf(`{"path":%q,"content":"Sow in März."}`, note))
	call("write_file", fmt.Sprintf(`{"path":%q,"content":"lost"}`, note), "--settings", `{"permissions":{"deny":["mcp(files/write_file)"]}}`)
	written, err := os.ReadFile(note)
	read := call("read_text_file", fmt.Sprintf(`{"path":%q}`, note))
	if err != nil || string(written) != "Sow in März." || read.Stdout != "Sow in März.\n" || read.Stderr != "" {
		t.Errorf("the file holds %q (%v), and reading it gave %+v", written, err, read)
	}
	report := h.Must(t, 0, "", config, "doctor").Stdout
	if !strings.Contains(report, `the server "files" answers, with 14 tools`) {
		t.Errorf("doctor said %s", report)
	}
}
