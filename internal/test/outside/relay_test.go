//go:build outside

package outside

import (
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/test/testkit"
)

// relayPeers puts the relay between the SDK's client and its HTTP server, which
// has sessions and numbers its events. PORT in the run is the server's.
const relayPeers = `
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { EmptyResultSchema, ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const [command, variable, run] = process.argv.slice(1);
const text = (text) => ({ content: [{ type: "text", text }] });
const signal = () => {
  let fire;
  return Object.assign(new Promise((resolve) => (fire = resolve)), { fire });
};
const [listening, cancelled, changed, deleted] = [signal(), signal(), signal(), signal()];
const sessions = new Map();
let server;

async function newSession() {
  const events = [];
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID, retryInterval: 20,
    onsessioninitialized: (id) => sessions.set(id, transport), onsessionclosed: deleted.fire,
    eventStore: {
      storeEvent: async (stream, message) => String(events.push({ stream, message })),
      async replayEventsAfter(last, { send }) {
        const { stream } = events[last - 1];
        for (let i = Number(last); i < events.length; i++) {
          if (events[i].stream === stream) await send(String(i + 1), events[i].message);
        }
        return stream;
      },
    },
  });
  server = new McpServer({ name: "peer", version: "1" });
  server.registerTool("poll", {}, async (extra) => (extra.closeSSEStream(), text("resumed")));
  server.registerTool("ping", {}, async (extra) => (await extra.sendRequest({ method: "ping" }, EmptyResultSchema), text("pong")));
  server.registerTool("wait", {}, async (extra) => {
    const aborted = once(extra.signal, "abort");
    await extra.sendNotification({ method: "notifications/progress", params: { progressToken: extra._meta.progressToken, progress: 1 } });
    await aborted;
    cancelled.fire(extra.signal.reason);
    return text("late");
  });
  await server.connect(transport);
  return transport;
}
const http = createServer(async (request, response) => {
  const id = request.headers["mcp-session-id"];
  const transport = id ? sessions.get(id) : await newSession();
  if (!transport) return response.writeHead(404).end();
  if (request.method === "GET") listening.fire();
  await transport.handleRequest(request, response);
}).listen(0, "127.0.0.1");
await once(http, "listening");

const client = new Client({ name: "test", version: "1" });
client.onerror = (error) => assert.fail(error);
client.setNotificationHandler(ToolListChangedNotificationSchema, changed.fire);
const env = { ...process.env, [variable]: run.replace("PORT", http.address().port) };
await client.connect(new StdioClientTransport({ command, args: ["__relay"], env }));
const call = async (name, options) => (await client.callTool({ name }, undefined, options)).content[0].text;

assert.deepEqual((await client.listTools()).tools.map((tool) => tool.name), ["poll", "ping", "wait"]);
assert.equal(await call("poll"), "resumed");
assert.equal(await call("ping"), "pong");
const abort = new AbortController();
await assert.rejects(call("wait", { signal: abort.signal, onprogress: () => abort.abort("enough") }));
assert.equal(await cancelled, "enough");
await listening;
server.registerTool("grown", {}, async () => text("grown"));
await changed;
assert.equal(await call("grown"), "grown");
sessions.clear();
assert.equal(await call("ping"), "pong");
await client.close();
await deleted;
console.log("passed");
process.exit(0);
`

func TestRelayBetweenTypeScriptPeers(t *testing.T) {
	modules, err := testkit.NPM("@modelcontextprotocol/sdk@1.32.3")
	if err != nil {
		t.Fatal(err)
	}
	run, err := relayenv.Run{Configs: []string{`{"mcpServers":{"peer":{"url":"http://127.0.0.1:PORT/mcp"}}}`}}.Encode()
	if err != nil {
		t.Fatal(err)
	}
	h := testkit.User(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "node", "--input-type=module", "--eval", relayPeers, h.Wrapper, relayenv.Variable, run)
	cmd.Dir, cmd.Env, cmd.WaitDelay = modules, h.Env, 10*time.Second
	if out, err := cmd.CombinedOutput(); err != nil || !strings.HasSuffix(string(out), "passed\n") {
		t.Fatalf("%v\n%s", err, out)
	}
}
