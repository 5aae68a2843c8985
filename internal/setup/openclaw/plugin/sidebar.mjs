// agy's conversations in the sidebar. They hold all that this user did with agy, so
// only a client with operator.admin sees them.
import { getPluginRuntimeGatewayRequestScope } from "openclaw/plugin-sdk/plugin-runtime";
import provider from "./provider.mjs";

const hostId = "gateway:local";

function byOwner() {
  return getPluginRuntimeGatewayRequestScope()?.client?.connect?.scopes?.includes("operator.admin") === true;
}

/**
 * @param {import("./index.mjs").Api} api
 * @param {import("./wrapper.mjs").Wrapper} wrapper
 */
export function registerSidebar(api, wrapper) {
  if (/** @type {any} */ (api.pluginConfig)?.sessionCatalog?.enabled === false) return;

  /** @type {typeof wrapper.ask} */
  async function ask(verb, query) {
    if (!byOwner()) throw new Error("agy's conversations are for clients with operator.admin");
    return wrapper.ask(verb, query);
  }

  /** @type {Omit<Parameters<typeof api.registerSessionCatalog>[0], "id" | "label">} */
  const catalog = {
    supportsProcessHomeIsolation: true,
    async list({ search, limitPerHost, cursors, hostIds }) {
      if (!byOwner() || hostIds?.includes(hostId) === false) return [];
      const page = await ask("list", { search, limit: limitPerHost, cursor: cursors?.[hostId] });
      return [{ hostId, label: "This gateway", kind: "gateway", connected: true, ...page }];
    },
    read: async ({ threadId, limit, cursor }) => ({ hostId, ...(await ask("read", { id: threadId, limit, cursor })) }),
  };

  // A catalog that has both actions offers only Copy.
  api.registerSessionCatalog({
    ...catalog,
    id: "agy",
    label: "Antigravity",
    async continueSession({ threadId, agentId }) {
      const { id, model } = await ask("open", { id: threadId });
      const sessions = api.runtime.agent.session;
      const key = `plugin:agy-wrap:${id}`;
      const opened = sessions.listSessionEntries({ agentId }).find(({ sessionKey }) => sessionKey.endsWith(`:${key}`));
      if (opened) return { sessionKey: opened.sessionKey };
      const created = await sessions.createSessionEntry({
        cfg: /** @type {typeof api.config} */ (api.runtime.config.current()),
        key,
        agentId,
        initialEntry: { cliBackendId: provider.id, model, modelSelectionLocked: true, cliSessionBinding: { sessionId: id, forceReuse: true } },
      });
      return { sessionKey: created.key };
    },
  });
  api.registerSessionCatalog({
    ...catalog,
    id: "agy-copy",
    label: "Antigravity (copy)",
    async copyToGatewaySession({ threadId }) {
      const { name, model } = await ask("open", { id: threadId });
      return { displayName: name, preferredModel: `${provider.id}/${model}` };
    },
  });
}
