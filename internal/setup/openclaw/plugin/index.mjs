// The OpenClaw plugin of agy-wrap. `agy-wrap setup openclaw` writes this folder and
// overwrites any edit. It only passes on what OpenClaw knows: the binary decides.
import { registerBackend } from "./backend.mjs";
import { registerCommand } from "./command.mjs";
import { registerImages } from "./images.mjs";
import { registerModels } from "./models.mjs";
import { registerSidebar } from "./sidebar.mjs";
import { registerTakeover } from "./takeover.mjs";
import { registerTools } from "./tools.mjs";
import { Wrapper } from "./wrapper.mjs";

/** @typedef {import("openclaw/plugin-sdk/plugin-entry").OpenClawPluginApi} Api */

export default {
  id: "agy-wrap",
  /** @param {Api} api */
  register(api) {
    const wrapper = new Wrapper(api.rootDir ?? import.meta.dirname);
    registerBackend(api, wrapper);
    registerModels(api, wrapper);
    registerImages(api, wrapper);
    registerCommand(api, wrapper);
    registerTools(api, wrapper);
    registerSidebar(api, wrapper);
    registerTakeover(api, wrapper);
  },
};
