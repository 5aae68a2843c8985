// The tools by which an owner's agent lists, reads and resets agy's conversations.
import { isOwner } from "./sender.mjs";

const conversationId = { type: "string", minLength: 1, description: "An id from antigravity_conversations_list" };
const cursor = { type: "string", description: "The nextCursor of the page before" };
const limit = { type: "integer", minimum: 1, maximum: 500 };

/**
 * @param {string} name
 * @param {string} description
 * @param {Record<string, object>} properties
 * @param {(params: any) => Promise<unknown>} answer
 */
function tool(name, description, properties, answer) {
  const required = "conversationId" in properties ? ["conversationId"] : [];
  return {
    name,
    label: name,
    description,
    parameters: { type: "object", properties, required, additionalProperties: false },
    /** @type {(id: string, params: unknown) => Promise<{content: {type: "text", text: string}[], details: unknown}>} */
    async execute(_id, params) {
      const details = await answer(params);
      return { content: [{ type: "text", text: JSON.stringify(details) }], details };
    },
  };
}

/**
 * @param {import("./index.mjs").Api} api
 * @param {import("./wrapper.mjs").Wrapper} wrapper
 */
export function registerTools(api, wrapper) {
  const search = { type: "string", description: "Text in the title, id or workspace" };
  const tools = [
    tool("antigravity_conversations_list", "List agy's conversations, newest first.", { search, limit, cursor },
      (p) => wrapper.ask("list", { search: p.search, limit: p.limit, cursor: p.cursor })),
    tool("antigravity_conversation_read", "Read a conversation of agy's, newest item first.", { conversationId, limit, cursor },
      (p) => wrapper.ask("read", { id: p.conversationId, limit: p.limit, cursor: p.cursor })),
    tool("antigravity_reset_binding", "Move a conversation of agy's to a backup, so that its chat starts a new one.", { conversationId },
      async (p) => JSON.parse((await wrapper.run(["sessions", "reset", "--json", "--", p.conversationId])).stdout)),
  ];
  api.registerTool((ctx) => (isOwner(api, ctx, ctx.senderIsOwner) ? tools : null), { names: tools.map(({ name }) => name) });
}
