// Describes images for models that read only text.
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import provider from "./provider.mjs";
import { secretsEnv } from "./secrets.mjs";

/**
 * @param {import("./index.mjs").Api} api
 * @param {import("./wrapper.mjs").Wrapper} wrapper
 */
export function registerImages(api, wrapper) {
  const { imageArgs, imageModel } = wrapper.settings;
  api.registerMediaUnderstandingProvider({
    id: provider.id,
    capabilities: ["image"],
    defaultModels: { image: imageModel },
    resolveAuth: () => ({ kind: "none", source: "agy's own sign-in" }),
    async describeImage({ buffer, prompt, model, timeoutMs, signal }) {
      const cwd = await mkdtemp(join(tmpdir(), "agy-wrap-image-"));
      try {
        await writeFile(join(cwd, "image"), buffer, { mode: 0o600 });
        const input = prompt?.trim() || "Describe the image.";
        const options = { input, cwd, signal, env: secretsEnv(api), timeout: timeoutMs };
        const { stdout } = await wrapper.run([...imageArgs, "--image=image", `--model=${model}`], options);
        return { text: stdout.trim(), model };
      } finally {
        await rm(cwd, { recursive: true, force: true });
      }
    },
  });
}
