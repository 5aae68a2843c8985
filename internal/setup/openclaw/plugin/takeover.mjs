// Gives the chats of the older provider their conversations. OpenClaw keeps those
// bindings in a database of its own, which only the gateway may write.
import provider from "./provider.mjs";

const OLD = "google-antigravity-cli";

/** @typedef {NonNullable<ReturnType<import("./index.mjs").Api["runtime"]["agent"]["session"]["getSessionEntry"]>>} Chat */

/**
 * listedModel returns the changes that move a chat from a name such as gemini-3.1-pro-high
 * to its family and level, or null. OpenClaw knows the size of such a model only if its
 * config names it, and then the family may not be allowed.
 * @param {Chat} chat
 * @param {import("./wrapper.mjs").Wrapper} wrapper
 * @param {unknown} agents is that part of the config.
 */
function listedModel({ providerOverride, modelOverride: name, thinkingLevel }, wrapper, agents) {
  if (!name || (providerOverride !== OLD && providerOverride !== provider.id)) return null;
  const { family, level } = wrapper.model(name);
  if (!level || JSON.stringify(agents ?? {}).includes(`"${provider.id}/${name}"`)) return null;
  return { modelOverride: family, thinkingLevel: thinkingLevel ?? level };
}

/**
 * takenOver returns the changes to a chat, or null. The old binding stays, for a way back.
 * @param {Chat} chat
 * @param {ReturnType<typeof listedModel>} model
 */
function takenOver({ cliSessionBindings: bindings, providerOverride, agentRuntimeOverride }, model) {
  const sessionId = !bindings?.[provider.id] && bindings?.[OLD]?.sessionId;
  const patch = {
    ...(sessionId && { cliSessionBindings: { ...bindings, [provider.id]: { sessionId, forceReuse: true } } }),
    ...(providerOverride === OLD && { providerOverride: provider.id }),
    ...(agentRuntimeOverride === OLD && { agentRuntimeOverride: provider.id }),
    ...model,
  };
  return Object.keys(patch).length > 0 ? patch : null;
}

/**
 * @param {import("./index.mjs").Api} api
 * @param {import("./wrapper.mjs").Wrapper} wrapper
 */
export function registerTakeover(api, wrapper) {
  api.registerService({
    id: "agy-wrap-takeover",
    async start({ config, logger }) {
      if (config.plugins?.entries?.[OLD]?.enabled !== false) return;
      const sessions = api.runtime.agent.session;
      const update = (/** @type {Chat} */ chat) => takenOver(chat, listedModel(chat, wrapper, config.agents));
      const agents = Object.keys(config.agents?.entries ?? {});
      for (const agentId of agents.length > 0 ? agents : ["main"]) {
        const chats = sessions.listSessionEntries({ agentId }).filter(({ entry }) => update(entry));
        for (const { sessionKey } of chats) {
          await sessions.patchSessionEntry({ agentId, sessionKey, preserveActivity: true, update }).then(
            () => logger.info(`agy-wrap: took over ${sessionKey}`),
            (error) => logger.warn(`agy-wrap: cannot take over ${sessionKey}: ${error}`),
          );
        }
      }
    },
  });
}
