// Calls of the binary. No shell is involved, and users' text goes on stdin or after "--".
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";

const FORMAT = 1;

/** @typedef {"low" | "medium" | "high" | "xhigh" | "max"} Level */

export class Wrapper {
  /** @param {string} dir is the plugin's folder. */
  constructor(dir) {
    /** @type {{format: number, command: string, args: string[], turnArgs: string[], imageArgs: string[], imageModel: string, models: {id: string}[], names: Record<string, {family: string, level?: Level}>, env: Record<string, string>, permissions: string}} */
    this.settings = JSON.parse(readFileSync(join(dir, "settings.json"), "utf8"));
    if (this.settings.format !== FORMAT) {
      throw new Error(`settings.json has format ${this.settings.format}, not ${FORMAT}; run agy-wrap setup openclaw again`);
    }
  }

  /**
   * model parts a model's name from the level that it ends in, if any.
   * @param {string} name
   */
  model(name) {
    const { family = name, level } = this.settings.names[name] ?? {};
    return { family, level, withoutLevel: level ? name.slice(0, -`-${level}`.length) : name };
  }

  /**
   * run returns what the binary printed. If it fails, the error has its words.
   * @param {string[]} args
   * @param {{input?: string, cwd?: string, env?: Record<string, string>, timeout?: number, signal?: AbortSignal}} [options]
   * @returns {Promise<{stdout: string, stderr: string}>}
   */
  run(args, { input = "", timeout = 60_000, ...rest } = {}) {
    const { command, args: pinned, env } = this.settings;
    const options = { ...rest, timeout, env: { ...process.env, ...env, ...rest.env }, maxBuffer: 64 << 20, windowsHide: true };
    return new Promise((resolve, reject) => {
      const child = execFile(command, [...pinned, ...args], options, (error, stdout, stderr) =>
        error ? reject(new Error(stderr.trim() || error.message)) : resolve({ stdout, stderr }),
      );
      // If the binary ends before it has read, its exit status says why.
      child.stdin?.on("error", () => {}).end(input);
    });
  }

  /**
   * ask puts a question that the binary answers in OpenClaw's own shapes.
   * @param {"list" | "read" | "open" | "models" | "sign-in"} verb
   * @param {{id?: string, search?: string, limit?: number, cursor?: string}} [query]
   */
  async ask(verb, query = {}) {
    const { stdout } = await this.run(["__openclaw", verb], { input: JSON.stringify(query) });
    return JSON.parse(stdout);
  }
}
