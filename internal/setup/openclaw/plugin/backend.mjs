// Runs OpenClaw's turns, side questions and compactions through the binary.
import provider from "./provider.mjs";
import { beginRun, keepTranscript, stageTranscript, withoutUnstaged } from "./transcript.mjs";

/** @typedef {Parameters<import("./index.mjs").Api["registerCliBackend"]>[0]} Backend */

/**
 * @param {Parameters<NonNullable<Backend["resolveExecutionArgs"]>>[0]} ctx
 * @param {Record<string, unknown>} options are those of plugins.entries.agy-wrap.config.
 */
function executionArgs(ctx, { printTimeout, exposeOpenClawTools, maxResumeDbBytes }) {
  const args = withoutUnstaged(ctx.baseArgs);
  const seconds = ctx.config?.agents?.defaults?.timeoutSeconds;
  if (ctx.thinkingLevel) args.push("--thinking", ctx.thinkingLevel);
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
  buildPrompt: (instructions) => `/compact ${instructions ?? ""}`.trim(),
  validateOutput(stdout) {
    const { wrap } = JSON.parse(stdout.trim().split("\n").at(-1) || "{}");
    return wrap?.compacted ? { ok: true } : { ok: false, reason: wrap?.reason || "agy stored no summary" };
  },
};

/**
 * @param {import("./index.mjs").Api} api
 * @param {import("./wrapper.mjs").Wrapper} wrapper
 */
export function registerBackend(api, { settings }) {
  const args = [...settings.args, ...settings.turnArgs];
  api.registerCliBackend({
    id: provider.id,
    modelProvider: provider.id,
    bundleMcp: true,
    bundleMcpMode: "gemini-system-settings",
    ownsNativeCompaction: true,
    manualCompaction,
    autoSelectAuthProfile: false,
    ...(settings.exactTools
      ? { nativeToolMode: "selectable", toolAvailabilityEnforcement: "execution-args", sideQuestionToolMode: "disabled" }
      : { nativeToolMode: "always-on" }),
    normalizeConfig: beginRun,
    prepareExecution: stageTranscript,
    resolveExecutionArgs: (ctx) => executionArgs(ctx, api.pluginConfig ?? {}),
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
    if (ctx.modelProviderId === provider.id) keepTranscript(event);
  });
}
