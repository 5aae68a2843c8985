// Tells the binary what OpenClaw lets a turn's sender do. In doubt, that is less.
import { createOpenClawCodingTools } from "openclaw/plugin-sdk/agent-harness";
// @ts-expect-error OpenClaw ships no types for it.
import { loadExecApprovals, resolveExecApprovalsFromFile } from "openclaw/plugin-sdk/exec-approvals-runtime";
// @ts-expect-error Likewise.
import { resolveSandboxRuntimeStatus } from "openclaw/plugin-sdk/sandbox";
import { entriesIn } from "./secrets.mjs";

/** @typedef {import("./index.mjs").Api} Api */
/** @typedef {{runId?: string, agentId?: string, sessionKey?: string, workspaceDir?: string, modelProviderId?: string, modelId?: string, channel?: string, messageProvider?: string, accountId?: string, senderId?: string, inputProvenance?: {kind: string}}} Chat */

// The sessions whose latest turn another session started. OpenClaw may load this module more than once.
/** @type {Set<string | undefined>} */
const relayed = (/** @type {any} */ (globalThis)[Symbol.for("agy-wrap.relayed")] ??= new Set());

/** @param {Chat} chat is at the start of a turn, on any provider. */
export function noteOrigin({ sessionKey, inputProvenance }) {
  if (inputProvenance?.kind === "inter_session") relayed.add(sessionKey);
  else relayed.delete(sessionKey);
}

/**
 * @param {Api} api
 * @param {Chat} chat
 * @returns {any}
 */
function sessionOf(api, { agentId, sessionKey }) {
  return (sessionKey && api.runtime.agent.session.getSessionEntry({ agentId, sessionKey })) || {};
}

/**
 * isOwner narrows OpenClaw's word, which also covers turns that its tools start for a guest.
 * @param {Api} api
 * @param {Chat} chat
 * @param {boolean | undefined} senderIsOwner
 */
export function isOwner(api, chat, senderIsOwner) {
  return senderIsOwner === true && !relayed.has(chat.sessionKey) && !chat.sessionKey?.includes(":subagent:") && !sessionOf(api, chat).spawnedBy;
}

/**
 * possibleNames returns each name that a policy by sender might know this one by. A plugin
 * is told only the id.
 * @param {unknown} config
 */
function possibleNames(config) {
  const fields = { username: "senderUsername", name: "senderName", e164: "senderE164" };
  const keys = [...entriesIn(config)].flatMap(([key, value]) => (key === "toolsBySender" ? Object.keys(value ?? {}) : []));
  return [...new Set(keys)].flatMap((key) =>
    Object.entries(fields)
      .filter(([type]) => key.trim().toLowerCase().startsWith(`${type}:`))
      .map(([, field]) => ({ [field]: key.slice(key.indexOf(":") + 1) })),
  );
}

/**
 * allowedTools returns the names of the core tools that OpenClaw would give another provider.
 * @param {any} config
 * @param {Chat} chat
 * @param {any} session
 * @param {boolean} senderIsOwner
 */
function allowedTools(config, chat, session, senderIsOwner) {
  const { agentId, sessionKey, workspaceDir, modelId, senderId } = chat;
  const options = {
    config, agentId, sessionKey, workspaceDir, modelId, senderId, senderIsOwner,
    modelProvider: chat.modelProviderId, messageProvider: chat.messageProvider ?? chat.channel, agentAccountId: chat.accountId,
    groupId: session.groupId, groupChannel: session.groupChannel, groupSpace: session.space, spawnedBy: session.spawnedBy,
    toolConstructionPlan: { includeBaseCodingTools: true, includeShellTools: true, includeOpenClawTools: true, includeChannelTools: false, includePluginTools: false },
  };
  return [{}, ...(senderId ? possibleNames(config) : [])]
    .map((name) => new Set(createOpenClawCodingTools({ ...options, ...name }).map((tool) => tool.name)))
    .reduce((all, some) => new Set([...all].filter((name) => some.has(name))));
}

/**
 * runsUnasked reports whether a layer of exec settings lets any command run on the gateway.
 * @param {{host?: string, mode?: string, security?: string, ask?: string}} [layer]
 */
function runsUnasked({ host = "auto", mode = "full", security = "full", ask = "off" } = {}) {
  return ["auto", "gateway"].includes(host) && mode === "full" && security === "full" && ask === "off";
}

/**
 * senderTools returns the words of --sender-tools.
 * @param {Api} api
 * @param {any} config
 * @param {import("./transcript.mjs").Run} [run]
 */
export function senderTools(api, config, run) {
  const chat = run?.chat;
  if (!chat?.sessionKey || !chat.agentId || !config) return [];
  const { agentId, sessionKey } = chat;
  const sandbox = resolveSandboxRuntimeStatus({ cfg: config, sessionKey, agentId });
  // A channel's chat is sandboxed even where it shares the main session.
  if (sandbox.sandboxed || (sandbox.mode !== "off" && chat.senderId)) return [];

  const session = sessionOf(api, chat);
  const owner = isOwner(api, chat, run?.senderIsOwner);
  const allowed = allowedTools(config, chat, session, owner);
  const agent = config.agents?.entries?.[agentId]?.tools;
  const mode = session.permissionMode ?? "full";
  const mayExec = () => [
    { ...config.tools?.exec, ...agent?.exec },
    { host: session.execHost, security: session.execSecurity, ask: session.execAsk },
    resolveExecApprovalsFromFile({ file: loadExecApprovals(), agentId, overrides: { security: "full", ask: "off" } }).agent,
  ].every(runsUnasked);
  const may = {
    read: allowed.has("read"),
    web_search: allowed.has("web_search"),
    web_fetch: owner && allowed.has("web_fetch"),
    write: owner && allowed.has("write") && mode !== "read-only",
    anywhere: owner && mode === "full" && !(agent?.fs?.workspaceOnly ?? config.tools?.fs?.workspaceOnly),
    exec: owner && allowed.has("exec") && mode === "full" && mayExec(),
  };
  return Object.entries(may).flatMap(([word, given]) => (given ? [word] : []));
}
