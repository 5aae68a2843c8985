//go:build outside

package outside

import (
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"agy-wrap/internal/test/testkit"
)

// serveClient calls every tool. Having listed them, the client checks each
// result against the tool's output schema.
const serveClient = `
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, cwd] = process.argv.slice(1);
const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args: ["serve", "--enable", "all"], cwd, env: process.env }));
const uncalled = new Set((await client.listTools()).tools.map((tool) => tool.name));
assert.equal(uncalled.size, 10);
async function call(name, args, options) {
  const result = await client.callTool({ name, arguments: args }, undefined, options);
  assert.ok(!result.isError, JSON.stringify(result));
  uncalled.delete(name);
  return result.structuredContent;
}

assert.deepEqual((await call("list_conversations", {})).conversations, []);
const { answer, conversation } = await call("ask", { prompt: "hello walrus", model: "flash", thinking: "low", session: "s" });
assert.equal(answer, "You said: hello walrus");
assert.equal((await call("list_conversations", {})).conversations[0].id, conversation);
assert.equal((await call("search_conversations", { query: "WALRUS" })).matches[0].id, conversation);
assert.equal((await call("read_conversation", { conversation: "s" })).items[0].text, "hello walrus");
assert.ok((await call("context_status", {})).context_tokens > 0);
assert.equal((await call("quota", {})).groups.length, 2);
writeFileSync(join(cwd, "a.gif"), "GIF89a");
assert.match((await call("describe_image", { path: "a.gif" })).answer, /Describe the image/);
assert.match((await call("web_search", { query: "walrus" })).answer, /One result/);
assert.match((await call("read_url", { url: "https://203.0.113.7/" })).answer, /example content/);
assert.ok((await call("read_conversation", {})).items.some((item) => item.tool?.name === "read_url_content"));
assert.equal((await call("reset", { conversation })).id, conversation);
assert.deepEqual([...uncalled], []);
assert.ok((await client.callTool({ name: "read_url", arguments: { url: "file:///notes.txt" } })).isError);

const abort = new AbortController();
const steps = [];
await assert.rejects(call("ask", { prompt: "sim: ready; tool-start wait {}; hang" }, {
  signal: abort.signal,
  onprogress({ progress, message }) {
    steps.push(progress);
    if (message.includes("running wait")) abort.abort("enough");
  },
}), /enough/);
assert.ok(steps.length > 1 && steps.every((n, i) => i === 0 || n > steps[i - 1]));
const agy = Number(readFileSync(join(process.env.AGYSIM_RECORD, "ready"), "utf8"));
await assert.rejects(async () => {
  for (;;) await setTimeout(10, process.kill(agy, 0));
}, { code: "ESRCH" });
await call("quota", {});
await client.close();
console.log("passed");
`

func TestServeWithTypeScriptClient(t *testing.T) {
	modules, err := testkit.NPM("@modelcontextprotocol/sdk@1.32.3")
	if err != nil {
		t.Fatal(err)
	}
	h := testkit.User(t)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "node", "--input-type=module", "--eval", serveClient, h.Wrapper, h.Work)
	cmd.Dir, cmd.Env, cmd.WaitDelay = modules, h.Env, 10*time.Second
	if out, err := cmd.CombinedOutput(); err != nil || !strings.HasSuffix(string(out), "passed\n") {
		t.Fatalf("%v\n%s", err, out)
	}
}
