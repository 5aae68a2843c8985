// Gives the chats of the older provider their conversations. OpenClaw keeps those
// bindings in a database of its own, which only the gateway may write.
import provider from "./provider.mjs";

const OLD = "google-antigravity-cli";

/**
 * takenOver returns the changes to a chat, or null. The old binding stays, for a way back.
 * @param {NonNullable<ReturnType<import("./index.mjs").Api["runtime"]["agent"]["session"]["getSessionEntry"]>>} entry
 */
function takenOver({ cliSessionBindings: bindings, providerOverride, agentRuntimeOverride }) {
  const sessionId = !bindings?.[provider.id] && bindings?.[OLD]?.sessionId;
  const patch = {
    ...(sessionId && { cliSessionBindings: { ...bindings, [provider.id]: { sessionId, forceReuse: true } } }),
    ...(providerOverride === OLD && { providerOverride: provider.id }),
    ...(agentRuntimeOverride === OLD && { agentRuntimeOverride: provider.id }),
  };
  return Object.keys(patch).length > 0 ? patch : null;
}

/** @param {import("./index.mjs").Api} api */
export function registerTakeover(api) {
  api.registerService({
    id: "agy-wrap-takeover",
    async start({ config, logger }) {
      if (config.plugins?.entries?.[OLD]?.enabled !== false) return;
      const sessions = api.runtime.agent.session;
      const agents = Object.keys(config.agents?.entries ?? {});
      for (const agentId of agents.length > 0 ? agents : ["main"]) {
        const chats = sessions.listSessionEntries({ agentId }).filter(({ entry }) => takenOver(entry));
        for (const { sessionKey } of chats) {
          await sessions.patchSessionEntry({ agentId, sessionKey, preserveActivity: true, update: takenOver }).then(
            () => logger.info(`agy-wrap: took over ${sessionKey}`),
            (error) => logger.warn(`agy-wrap: cannot take over ${sessionKey}: ${error}`),
          );
        }
      }
    },
  });
}
