// Runs OpenClaw's turns, side questions and compactions through the binary.
import { blockedReply } from "./blocked.mjs";
import provider from "./provider.mjs";
import { secretsEnv } from "./secrets.mjs";
import { noteOrigin, senderTools } from "./sender.mjs";
import { beginRun, keepTranscript, nameRun, runsWithId, runWithArgs, stageTranscript, withoutUnstaged } from "./transcript.mjs";

/** @typedef {Parameters<import("./index.mjs").Api["registerCliBackend"]>[0]} Backend */

/**
 * @param {Parameters<NonNullable<Backend["resolveExecutionArgs"]>>[0]} ctx
 * @param {string | undefined} thinking is the level of the turn.
 * @param {Record<string, unknown>} options are those of plugins.entries.agy-wrap.config.
 */
function executionArgs(ctx, thinking, { printTimeout, exposeOpenClawTools, maxResumeDbBytes }) {
  const args = withoutUnstaged(ctx.baseArgs);
  // A plugin is not told of a timeout that was given for a single run.
  const seconds = ctx.config?.agents?.defaults?.timeoutSeconds;
  if (thinking) args.push("--thinking", thinking);
  if (printTimeout || seconds !== undefined) args.push(`--default-timeout=${printTimeout || `${seconds}s`}`);
  if (exposeOpenClawTools === false) args.push("--mcp-mode=off");
  if (maxResumeDbBytes !== undefined) args.push(`--max-resume-bytes=${maxResumeDbBytes || 0}`);
  if (ctx.executionMode === "side-question") return [...args, "--only-tools=", "--ephemeral"];
  if (ctx.toolAvailability?.native.length) throw new Error("agy-wrap can turn agy's own tools off, but cannot choose among them");
  if (ctx.toolAvailability) args.push(`--only-tools=${exposeOpenClawTools === false ? "" : ctx.toolAvailability.openClaw.join(",")}`);
  return args;
}

/** @type {Backend["manualCompaction"]} */
const manualCompaction = {
  input: "stdin",
  // agy would run any words after the command as a turn, with tools.
  buildPrompt: () => "/compact",
  validateOutput(stdout) {
    const { wrap } = JSON.parse(stdout.trim().split("\n").at(-1) || "{}");
    return wrap?.compacted ? { ok: true } : { ok: false, reason: wrap?.reason || "agy stored no summary" };
  },
};

/**
 * @param {import("./index.mjs").Api} api
 * @param {import("./wrapper.mjs").Wrapper} wrapper
 */
export function registerBackend(api, wrapper) {
  const { settings } = wrapper;
  const args = [...settings.args, ...settings.turnArgs];
  /** @param {Parameters<typeof executionArgs>[0]} ctx */
  function senderArgs(ctx) {
    if (settings.permissions === "skip" || ctx.toolAvailability || ctx.executionMode === "side-question") return [];
    return [`--sender-tools=${senderTools(api, ctx.config, runWithArgs(ctx.baseArgs)).join(",") || "none"}`];
  }
  api.registerCliBackend({
    id: provider.id,
    modelProvider: provider.id,
    bundleMcp: true,
    bundleMcpMode: "gemini-system-settings",
    ownsNativeCompaction: true,
    manualCompaction,
    autoSelectAuthProfile: false,
    nativeToolMode: "selectable",
    toolAvailabilityEnforcement: "execution-args",
    sideQuestionToolMode: "disabled",
    normalizeConfig: beginRun,
    prepareExecution: async () => ({ env: secretsEnv(api), ...(await stageTranscript()) }),
    // A level in the name would outrank /think.
    resolveModelId: ({ modelId }) => wrapper.model(modelId).withoutLevel,
    resolveExecutionArgs: (ctx) => [
      ...executionArgs(ctx, ctx.thinkingLevel ?? wrapper.model(ctx.modelId).level, api.pluginConfig ?? {}),
      ...senderArgs(ctx),
    ],
    parseJsonlEvent: (line) => blockedReply(api, line),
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
  });
  api.on("before_prompt_build", (event, ctx) => {
    noteOrigin(ctx);
    if (ctx.modelProviderId === provider.id) keepTranscript(event, ctx);
  });
  api.on("before_agent_run", ({ senderIsOwner }, { runId }) => {
    for (const run of runsWithId(runId)) run.senderIsOwner = senderIsOwner;
    return { outcome: "pass" };
  });
  api.on("before_message_write", ({ message }) => nameRun(message));
}
