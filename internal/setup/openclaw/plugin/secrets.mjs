// Names the gateway's secret variables, of which not all look secret.
import { existsSync, readFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { parseEnv } from "node:util";
import { getRuntimeConfigSourceSnapshot } from "openclaw/plugin-sdk/runtime-config-snapshot";

const SECRET_KEY = /(?:token|secret|password|key|credentials?|authorization)$/i;

/**
 * entriesIn yields the members of a value, at every depth.
 * @param {unknown} value
 * @returns {Generator<[string, any]>}
 */
export function* entriesIn(value) {
  for (const entry of value && typeof value === "object" ? Object.entries(value) : []) {
    yield entry;
    yield* entriesIn(entry[1]);
  }
}

/**
 * secretsEnv returns the variable that names those which OpenClaw's config and its .env
 * define, and those from which the config takes a secret.
 * @param {import("./index.mjs").Api} api
 */
export function secretsEnv(api) {
  const config = api.runtime.config.current();
  const file = join(api.runtime.state.resolveStateDir(), ".env");
  const names = Object.keys({ ...config.env, ...config.env?.vars, ...(existsSync(file) && parseEnv(readFileSync(file, "utf8"))) });
  /** @type {unknown[]} */
  const secrets = [];
  for (const [key, value] of entriesIn([config, getRuntimeConfigSourceSnapshot()])) {
    if (value?.source === "env") names.push(value.id);
    if (key === "env" || key === "headers") secrets.push(...Object.values(value ?? {}));
    if (SECRET_KEY.test(key)) secrets.push(value);
  }
  // By now each ${NAME} in the config has become its value. A short one would match by chance.
  const holdsSecret = (/** @type {string} */ value) =>
    value.length >= 6 && secrets.some((secret) => typeof secret === "string" && (isAbsolute(value) ? secret === value : secret.includes(value)));
  const found = Object.entries(process.env).filter(([name, value = ""]) => names.includes(name) || holdsSecret(value));
  return { AGY_WRAP_HOST_SECRETS: found.map(([name]) => name).join(",") };
}
