// The chat command /antigravity.
import provider from "./provider.mjs";

const USAGE = "Usage: /antigravity list [COUNT] | status [ID] | reset [ID]\nWithout an id, this chat's conversation is meant.";

/**
 * boundConversation returns the id of a chat's conversation, if it has one.
 * @param {import("./index.mjs").Api} api
 * @param {{agentId?: string, sessionKey?: string}} chat
 */
function boundConversation(api, { agentId, sessionKey }) {
  return sessionKey && api.runtime.agent.session.getSessionEntry({ agentId, sessionKey })?.cliSessionBindings?.[provider.id]?.sessionId;
}

/**
 * @param {import("./index.mjs").Api} api
 * @param {import("./wrapper.mjs").Wrapper} wrapper
 */
export function registerCommand(api, wrapper) {
  /** @param {string[]} args */
  async function sessions(...args) {
    const said = await wrapper.run(["sessions", ...args]).then(({ stdout, stderr }) => stdout + stderr, (error) => error.message);
    return { text: "```\n" + (said.trimEnd() || "Done.").replaceAll("```", "`\u200b``") + "\n```" };
  }
  api.registerCommand({
    name: "antigravity",
    description: "List, measure or reset agy's conversations",
    acceptsArgs: true,
    // In a chat only an owner has this scope.
    requiredScopes: ["operator.admin"],
    handler(ctx) {
      const [verb, value, ...extra] = (ctx.args ?? "").trim().split(/\s+/);
      if (extra.length > 0 || !["list", "status", "reset"].includes(verb)) return { text: USAGE };
      if (verb === "list") return sessions("list", `--limit=${value ?? 10}`);
      const id = value ?? boundConversation(api, ctx);
      return id ? sessions(verb, "--", id) : { text: "This chat has no agy conversation yet." };
    },
  });
}
