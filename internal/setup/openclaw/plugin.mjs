// The OpenClaw plugin of agy-wrap. `agy-wrap setup openclaw` writes this file and
// overwrites any edit. It only passes on what OpenClaw knows: the binary decides.
import { AsyncLocalStorage } from "node:async_hooks";
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import provider from "./provider.mjs";

const FORMAT = 1;
const USAGE = "Usage: /antigravity list [COUNT] | status [ID] | reset [ID]\nWithout an id, this chat's conversation is meant.";
const MESSAGES = "--messages=";

// OpenClaw shows a run's transcript to one callback and has another prepare the
// run, and tells them nothing by which to pair up. Both are called in the async
// context in which it resolved the backend, so that context carries the run.
// It is global because OpenClaw may load this module more than once.
const runs = (globalThis[Symbol.for("agy-wrap.runs")] ??= new AsyncLocalStorage());

function readSettings(dir) {
  const settings = JSON.parse(readFileSync(join(dir, "settings.json"), "utf8"));
  if (settings.format !== FORMAT) {
    throw new Error(`settings.json has format ${settings.format}, not ${FORMAT}; run agy-wrap setup openclaw again`);
  }
  return settings;
}

// transcript returns what was said before this turn, as OpenAI spells it.
function transcript(messages) {
  const text = (content) =>
    Array.isArray(content) ? content.filter((part) => part?.type === "text").map((part) => part.text).join("\n") : content;
  // A channel has stored the message in hand by now, and the prompt holds it too.
  return (messages.at(-1)?.role === "user" ? messages.slice(0, -1) : messages)
    .filter((message) => message?.role === "user" || message?.role === "assistant")
    .map(({ role, content }) => ({ role, content: text(content) }))
    .filter(({ content }) => typeof content === "string" && content.trim() !== "");
}

// beginRun names the file for the transcript of the run that is being prepared. By
// the process id in it, agy-wrap can sweep the file if this gateway is killed.
function beginRun(config) {
  const file = join(tmpdir(), `agy-wrap-messages-${process.pid}.${randomUUID()}.json`);
  runs.enterWith({ file });
  return { ...config, args: [...config.args, MESSAGES + file], resumeArgs: [...config.resumeArgs, MESSAGES + file] };
}

// stageTranscript writes that file, for our user alone and until the run ends.
async function stageTranscript() {
  const { file, messages } = runs.getStore() ?? {};
  if (!messages?.length) return undefined;
  const cleanup = () => rm(file, { force: true });
  try {
    await writeFile(file, JSON.stringify(messages), { mode: 0o600, flag: "wx" });
  } catch (error) {
    // A turn without the transcript is better than none.
    console.warn(`agy-wrap: cannot pass on the transcript: ${error.message}`);
    return cleanup().catch(() => {});
  }
  return { cleanup };
}

function executionArgs(ctx) {
  const args = ctx.baseArgs.filter((arg) => !arg.startsWith(MESSAGES) || existsSync(arg.slice(MESSAGES.length)));
  const seconds = ctx.config?.agents?.defaults?.timeoutSeconds;
  if (ctx.thinkingLevel) args.push("--thinking", ctx.thinkingLevel);
  if (seconds !== undefined) args.push("--default-timeout", `${seconds}s`);
  if (ctx.toolAvailability?.native.length > 0) throw new Error("agy-wrap can turn agy's own tools off, but cannot choose among them");
  if (ctx.toolAvailability) args.push(`--only-tools=${ctx.toolAvailability.openClaw.join(",")}`);
  return args;
}

function backend(settings) {
  const args = [...settings.args, ...settings.turnArgs];
  return {
    id: provider.id,
    bundleMcp: true,
    bundleMcpMode: "gemini-system-settings",
    ownsNativeCompaction: true,
    autoSelectAuthProfile: false,
    ...(settings.exactTools
      ? { nativeToolMode: "selectable", toolAvailabilityEnforcement: "execution-args" }
      : { nativeToolMode: "always-on" }),
    normalizeConfig: beginRun,
    prepareExecution: stageTranscript,
    resolveExecutionArgs: executionArgs,
    config: {
      command: settings.command,
      env: settings.env,
      args,
      resumeArgs: [...args, "--conversation", "{sessionId}"],
      sessionMode: "existing",
      input: "stdin",
      output: "jsonl",
      jsonlDialect: "gemini-stream-json",
      modelArg: "--model",
      systemPromptFileArg: "--system-file",
      systemPromptWhen: "always",
      imageArg: "--image",
      imagePathScope: "workspace",
      serialize: false,
    },
  };
}

function command(api, settings) {
  const sessions = (...args) =>
    new Promise((resolve) => {
      const options = { env: { ...process.env, ...settings.env }, timeout: 60_000, windowsHide: true };
      execFile(settings.command, [...settings.args, "sessions", ...args], options, (error, stdout, stderr) => {
        const text = `${stdout}${stderr}`.trimEnd() || error?.message || "Done.";
        resolve({ text: "```\n" + text.replaceAll("```", "`\u200b``") + "\n```" });
      });
    });
  const bound = ({ agentId, sessionKey }) =>
    sessionKey && api.runtime.agent.session.getSessionEntry({ agentId, sessionKey })?.cliSessionBindings?.[provider.id]?.sessionId;
  return {
    name: "antigravity",
    description: "List, measure or reset agy's conversations",
    acceptsArgs: true,
    // In a chat only an owner has this scope.
    requiredScopes: ["operator.admin"],
    handler(ctx) {
      const [verb, value, ...extra] = (ctx.args ?? "").trim().split(/\s+/);
      if (extra.length > 0 || !["list", "status", "reset"].includes(verb)) return { text: USAGE };
      if (verb === "list") return sessions("list", `--limit=${value ?? 10}`);
      const id = value ?? bound(ctx);
      return id ? sessions(verb, "--", id) : { text: "This chat has no agy conversation yet." };
    },
  };
}

export default {
  id: "agy-wrap",
  register(api) {
    const settings = readSettings(api.rootDir);
    api.registerCliBackend(backend(settings));
    api.registerProvider(provider);
    api.registerCommand(command(api, settings));
    api.on("before_prompt_build", (event, ctx) => {
      const run = runs.getStore();
      if (run && ctx.modelProviderId === provider.id) run.messages = transcript(event.messages);
    });
  },
};
