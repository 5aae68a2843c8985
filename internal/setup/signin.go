package setup

import (
	"os"
	"path/filepath"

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

// HermesSignIn returns what else Hermes needs for a way that the setting sign-in has
// chosen. Hermes moves HOME, and removes variables whose names look secret.
func HermesSignIn(way config.SignIn, env environ.Env) (variables []Variable, advice []string) {
	passes := func(names string) []string {
		return []string{"Hermes removes " + names + " unless ANTIGRAVITY_ENV_PASSTHROUGH lists it: add it there."}
	}
	switch way {
	case config.Key:
		return nil, passes(config.KeyVariable)
	case config.Cloud:
		file, _ := filepath.Abs(policy.CloudCredentials(env)) // Stat refuses the "" of a failure.
		if _, err := os.Stat(file); err != nil {
			return nil, append(passes(config.CredentialsVariable), "The same goes for "+config.CloudVariable+".")
		}
		return []Variable{{config.CredentialsVariable, file}}, passes(config.CredentialsVariable)
	default:
		return nil, nil
	}
}
