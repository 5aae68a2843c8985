// The live list of models, and the entry in the sign-in wizard.
import provider from "./provider.mjs";

const LEVELS = /** @type {const} */ (["off", "minimal", "low", "medium", "high"]);
const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/**
 * @param {import("./index.mjs").Api} api
 * @param {import("./wrapper.mjs").Wrapper} wrapper
 */
export function registerModels(api, wrapper) {
  api.registerProvider({
    ...provider,
    auth: [{ id: "agy", label: "agy's own sign-in", kind: "custom", run: async () => ({ profiles: [], ...(await wrapper.ask("sign-in")) }) }],
    catalog: { order: "simple", run: async () => ({ provider: await wrapper.ask("models") }) },
    // A gateway asks this of its configured models when it starts, and /status keeps that limit.
    // A name that is neither listed nor configured shows OpenClaw's default of 200k.
    // The binary judges a name that setup did not list when a turn comes.
    resolveDynamicModel: ({ modelId }) => ({
      name: modelId, provider: provider.id, api: "openai-completions", baseUrl: "agy:cli",
      reasoning: true, input: ["text", "image"], cost, contextWindow: 200_000, maxTokens: 32_000,
      ...wrapper.settings.models.find((model) => model.id === wrapper.model(modelId).family),
      id: modelId,
    }),
    resolveThinkingProfile({ modelId }) {
      const { level } = wrapper.model(modelId);
      return level && { levels: [...new Set([...LEVELS, level])].map((id) => ({ id })), defaultLevel: level };
    },
  });
}
