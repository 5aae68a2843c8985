// Hands a run the chat's transcript, in a file, and marks the run's answer in it.
import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import provider from "./provider.mjs";

const MESSAGES = "--messages=";
const ANSWER_KEY = "cli-assistant:";
// With the wrapper's own remarks, an answer would not be the one that agy has stored.
const REMARKS = /(?:(?:^|\n\n)\[agy-wrap\] .*)+$/;

// OpenClaw shows a run's transcript to one callback and has another prepare the
// run, and tells them nothing by which to pair up. Both are called in the async
// context in which it resolved the backend, so that context carries the run.
// It is global because OpenClaw may load this module more than once.
/** @typedef {{file: string, messages?: unknown[], chat?: import("./sender.mjs").Chat, senderIsOwner?: boolean}} Run */
/** @type {AsyncLocalStorage<Run>} */
const runs = (/** @type {any} */ (globalThis)[Symbol.for("agy-wrap.runs")] ??= new AsyncLocalStorage());
// Once prepared, a run is known by its id to hooks, and by its file in the arguments.
/** @type {Set<Run>} */
const prepared = (/** @type {any} */ (globalThis)[Symbol.for("agy-wrap.prepared")] ??= new Set());

/** @param {string | undefined} id */
export function runsWithId(id) {
  return [...prepared].filter(({ chat }) => id && chat?.runId === id);
}

/** @param {readonly string[]} args */
export function runWithArgs(args) {
  return [...prepared].find(({ file }) => args.includes(MESSAGES + file));
}

/**
 * beginRun names the file for the run that is being prepared. By the process id in
 * it, agy-wrap can sweep the file if this gateway is killed.
 * @template {{args?: string[], resumeArgs?: string[]}} Config
 * @param {Config} config
 */
export function beginRun(config) {
  const file = join(tmpdir(), `agy-wrap-messages-${process.pid}.${randomUUID()}.json`);
  runs.enterWith({ file });
  const { args = [], resumeArgs = [] } = config;
  return { ...config, args: [...args, MESSAGES + file], resumeArgs: [...resumeArgs, MESSAGES + file] };
}

/**
 * keepTranscript notes what was said before this turn, as OpenAI spells it.
 * @param {{prompt: string, messages: any[]}} event
 * @param {Run["chat"]} chat
 */
export function keepTranscript({ prompt, messages }, chat) {
  const run = runs.getStore();
  if (!run) return;
  run.chat = chat;
  const said = messages
    .filter((message) => message?.role === "user" || message?.role === "assistant")
    .map(({ role, content }) => ({ role, content: role === "user" ? textOf(content) : textOf(content).replace(REMARKS, "") }));
  const last = said.at(-1);
  if (last?.role === "user" && isInHand(last.content, prompt)) said.pop();
  run.messages = said.filter(({ content }) => content.trim() !== "");
}

/** @param {unknown} content */
function textOf(content) {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.filter((part) => part?.type === "text").map((part) => part.text).join("\n");
}

/**
 * isInHand reports whether the last stored message is the one that prompt holds. A
 * channel has stored that by now. Over HTTP the last is one whose turn failed.
 * @param {string} message
 * @param {string} prompt
 */
function isInHand(message, prompt) {
  const ending = "\n" + prompt.trim();
  return prompt.includes("⟦openclaw:ctx⟧") || ["\n", "] "].some((before) => ending.endsWith(before + message.trim()));
}

/** stageTranscript writes the file, for our user alone and until the run ends. */
export async function stageTranscript() {
  const run = runs.getStore();
  if (!run) return undefined;
  prepared.add(run);
  const remove = () => rm(run.file, { force: true });
  const cleanup = () => {
    prepared.delete(run);
    return remove();
  };
  if (!run.messages?.length) return { cleanup };
  try {
    await writeFile(run.file, JSON.stringify(run.messages), { mode: 0o600, flag: "wx" });
  } catch (error) {
    // A turn without the transcript is better than none.
    console.warn(`agy-wrap: cannot pass on the transcript: ${error}`);
    await remove().catch(() => {});
  }
  return { cleanup };
}

/** @param {readonly string[]} args */
export function withoutUnstaged(args) {
  return args.filter((arg) => !arg.startsWith(MESSAGES) || existsSync(arg.slice(MESSAGES.length)));
}

/**
 * nameRun gives an answer of agy's the id of its run, as OpenClaw does for an API's.
 * Without it OpenClaw cannot find a subagent's answer, and passes on only the first 4 kB.
 * @param {any} message
 */
export function nameRun(message) {
  const { role, provider: from, idempotencyKey: key, __openclaw: facts } = message;
  if (role !== "assistant" || from !== provider.id || !key?.startsWith(ANSWER_KEY)) return undefined;
  return { message: { ...message, __openclaw: { runId: key.slice(ANSWER_KEY.length), ...facts } } };
}
