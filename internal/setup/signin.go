package setup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/policy"
)

// SignInAdvice returns the lines that a setup prints for a host that will sign in this
// way, which is "" if it is not known. how is the command that moves the host to a key.
func SignInAdvice(way config.SignIn, how string) []string {
	var needs string
	switch way {
	case config.Key:
		needs = config.KeyVariable
	case config.Cloud:
		needs = "Google's default credentials"
	case config.Gateway:
		needs = "the AGY_LLM_GATEWAY_ variables"
	default:
		return []string{
			"Google's FAQ, as others quote it, says that consumer plans do not cover running agy from another",
			"agent or application, and that an account can be suspended for it: https://antigravity.google/docs/faq",
			"It recommends an API key for that. To use one, put " + config.KeyVariable + " in the host's environment and",
			how,
			"Note that --only-tools and serve's web tools replace agy's default instructions.",
		}
	}
	return []string{"agy signs in with " + way.Describe() + ", so the host must have " + needs + " and hand that on.", "Setup stores no credential."}
}

// passthroughVariable lists the variables that Hermes hands on, whatever their names.
const passthroughVariable = "ANTIGRAVITY_ENV_PASSTHROUGH"

// HermesSignIn returns Hermes's variables with those added that it needs for a way that
// the setting sign-in has chosen. Hermes moves HOME, and removes variables whose names
// look secret.
func HermesSignIn(variables []Variable, way config.SignIn, env environ.Env) (all []Variable, advice []string) {
	all = slices.Clone(variables)
	var secret []string
	switch way {
	case config.Key:
		secret = []string{config.KeyVariable}
	case config.Cloud:
		secret = []string{config.CredentialsVariable, config.CloudVariable}
		file, _ := filepath.Abs(policy.CloudCredentials(env))
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			all = append(all, Variable{config.CredentialsVariable, file})
		} else if env.Get(config.CloudVariable) == "true" {
			all = append(all, Variable{config.CloudVariable, "true"})
		}
	default:
		return all, nil
	}
	names := append(strings.Fields(strings.ReplaceAll(env.Get(passthroughVariable), ",", " ")), secret...)
	for _, v := range all {
		names = append(names, v.Name) // Under ANTIGRAVITY_ENV_STRICT, Hermes removes these too.
	}
	slices.Sort(names)
	return append(all, Variable{passthroughVariable, strings.Join(slices.Compact(names), ",")}), []string{
		"Hermes removes " + secret[0] + " unless " + passthroughVariable + " lists it. If you have such a list, join the two.",
		"Hermes's plugin also demands an account's token, so agy must stay signed in to one. Turns do not use it.",
	}
}
