// OpenClaw lists a provider's models as unavailable until it has a credential.
// agy signs in by itself, so this one is only a marker and is sent nowhere.
export default {
  id: "agy",
  label: "Antigravity",
  auth: [],
  resolveSyntheticAuth: () => ({ apiKey: "agy-signs-in-by-itself", source: "agy's own sign-in", mode: /** @type {const} */ ("oauth") }),
};
