// Tells a chat that Google has blocked the account. Of a failure to sign in, OpenClaw
// says only that a token may have expired. A hook could reword that, but OpenClaw then
// stops showing any model's answer as it comes.
import provider from "./provider.mjs";

const BLOCKED =
  "[agy-wrap] Google has blocked agy's account under its terms, so this was not done. " +
  "Signing in again does not lift that. See https://antigravity.google/docs/faq, or choose another provider with /model.";

/**
 * hasFallback reports whether any agent falls back to a model that is not agy's.
 * @param {any} config
 */
function hasFallback({ agents }) {
  return [agents?.defaults, ...Object.values(agents?.entries ?? {})]
    .flatMap((agent) => agent?.model?.fallbacks ?? [])
    .some((model) => !model.startsWith(`${provider.id}/`));
}

/**
 * blockedReply turns the result of a blocked turn into a reply. It leaves all other lines
 * to OpenClaw, and that one too if a fallback can answer.
 * @param {import("./index.mjs").Api} api
 * @param {string} line
 */
export function blockedReply(api, line) {
  if (!line.startsWith('{"type":"result"') || JSON.parse(line).wrap?.cause !== "terms") return null;
  return hasFallback(api.runtime.config.current()) ? null : { kind: /** @type {const} */ ("result"), text: BLOCKED };
}
