package policy

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy/egress"
	"agy-wrap/internal/settings"
)

// UpdateVariable stops agy's updater, but only with the exact value "true".
const UpdateVariable = "AGY_CLI_DISABLE_AUTO_UPDATE"

// Lists of variables, with a blank on both sides of each name.
const (
	googleNames = " GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_GENAI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY" +
		" GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_PROJECT_ID GOOGLE_CLOUD_QUOTA_PROJECT" +
		" GCLOUD_PROJECT CLOUDSDK_CORE_PROJECT "

	apiKeyNames = " GEMINI_API_KEY GOOGLE_GEMINI_BASE_URL "
	adcNames    = " AGY_ADC_AUTH GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_PROJECT_ID" +
		" GOOGLE_CLOUD_QUOTA_PROJECT GOOGLE_CLOUD_LOCATION CLOUDSDK_CONFIG "

	baselineNames = " PATH HOME USER LOGNAME SHELL LANG LANGUAGE TZ TERM COLORTERM NO_COLOR TMPDIR TEMP TMP" +
		" HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR" +
		// The keyring, and what tells agy whether to use it.
		" DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR GNOME_KEYRING_CONTROL AGY_CLI_FORCE_FILE_TOKEN_STORAGE" +
		" SSH_CONNECTION SSH_CLIENT SSH_TTY SSH_AUTH_SOCK " +
		UpdateVariable + " AGY_CLI_MODEL_API_MAX_RETRIES ANTIGRAVITY_USER_DATA_DIR" +
		// What a wrapper inside this run needs to find its settings.
		" XDG_CONFIG_HOME XDG_CACHE_HOME XDG_STATE_HOME XDG_DATA_HOME " +
		settings.ToolCapVariable + " " + settings.RealCommandVariable +
		" SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT USERPROFILE USERNAME HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA "
)

// keptPrefixes start the names that stay in every mode.
func keptPrefixes() []string {
	return []string{
		"AGY_WRAP_",
		"AGY_LLM_GATEWAY_",           // Without these, prompts would go round a company's gateway.
		"CC_CONNECT_AGY_PERMISSION_", // Without these, cc-connect's hook denies every tool.
	}
}

func listed(list, name string) bool {
	return name != "" && !strings.Contains(name, " ") && strings.Contains(list, " "+name+" ")
}

// Environment applies the settings sign-in, env, env-keep and proxy to agy's environment.
// Beside an error it returns the environment without the proxy.
func Environment(s *settings.Settings, env environ.Env, agySettings *config.Reader, notes *note.List) (environ.Env, error) {
	env = signInEnv(s, env, agySettings)
	if mode, by := envMode(s); mode != "inherit" {
		filter := Filter{Mode: mode, Keep: settings.EnvKeep.In(s), Secrets: strings.Split(env.Get(SecretsVariable), ",")}
		if hasAPIKey(env) {
			effective, _ := agySettings.Effective() // Settings that cannot be read ask for no key.
			filter.APIKey = effective.UsesAPIKey() || config.SignIn(settings.SignIn.In(s)) == config.Key
		}
		var removed []string
		env, removed = filter.Apply(env)
		if len(removed) > 0 {
			notes.Change("remove the variables "+strings.Join(removed, ", "), by.Name+" is "+by.In(s))
		}
	}
	value := env.Get(UpdateVariable)
	on, _ := settings.ParseBool(value)
	if on && value != "true" {
		env = env.With(UpdateVariable, "true")
		notes.Change("set "+UpdateVariable+" to true", "agy knows no other word for it")
	}
	proxy, err := ProxyURL(s)
	if err != nil || proxy == "" {
		return env, err
	}
	if settings.Proxy.Origin(s).Source < settings.Variable && launch.InSandbox() {
		notes.Change("leave "+settings.Proxy.Named(s)+" aside", "the confined run around this one has the only proxy within reach")
		return env, nil
	}
	notes.Change("set the proxy variables, with loopback exempt", "proxy is set by "+settings.Proxy.Origin(s).Where())
	return env.WithProxy(proxy), nil
}

// envMode returns the mode of the filter, and the setting that chooses it. A confined run
// goes without secrets unless env is given.
func envMode(s *settings.Settings) (mode string, by settings.Key[string]) {
	if settings.Confine.In(s) != "off" && !settings.Env.Given(s) {
		return "secrets", settings.Confine
	}
	return settings.Env.In(s), settings.Env
}

// A Filter decides which variables agy gets.
type Filter struct {
	// Mode is inherit, google, secrets or strict.
	Mode string
	Keep []string
	// Secrets are secret whatever their names look like.
	Secrets []string
	// APIKey says that agy is set to sign in with GEMINI_API_KEY.
	APIKey bool
}

// Apply returns the variables that stay, and the sorted names of those that go.
func (f Filter) Apply(env environ.Env) (kept environ.Env, removed []string) {
	adc := env.Get("AGY_ADC_AUTH")
	usesADC := adc != "" && !listed(" 0 f false n no off ", strings.ToLower(adc))
	kept = make(environ.Env, 0, len(env))
	for _, entry := range env {
		if name := environ.Name(entry); f.passes(name, strings.TrimPrefix(entry, name+"="), usesADC) {
			kept = append(kept, entry)
		} else {
			removed = append(removed, name)
		}
	}
	slices.Sort(removed)
	return kept, slices.Compact(removed)
}

func (f Filter) passes(name, value string, usesADC bool) bool {
	upper := strings.ToUpper(name)
	switch {
	case f.Mode == "inherit",
		slices.ContainsFunc(f.Keep, func(keep string) bool {
			return keep == name || (runtime.GOOS == "windows" && strings.EqualFold(keep, name))
		}),
		listed(baselineNames, upper),
		slices.ContainsFunc(keptPrefixes(), func(prefix string) bool { return strings.HasPrefix(upper, prefix) }),
		f.APIKey && listed(apiKeyNames, upper), usesADC && listed(adcNames, upper):
		return true
	case listed(googleNames, upper):
		return false
	case f.Mode == "google":
		return true
	case slices.Contains(f.Secrets, name):
		return false
	}
	// ssh forwards LC_*, so people put anything there.
	return (f.Mode == "secrets" || strings.HasPrefix(upper, "LC_")) && !looksSecret(upper) && !holdsSecret(value)
}

// ProxyURL returns the setting proxy as a URL with a scheme, or "" if it is not set.
func ProxyURL(s *settings.Settings) (string, error) {
	proxy := settings.Proxy.In(s)
	if proxy == "" {
		return "", nil
	}
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	if _, err := egress.ParseProxy(proxy); err != nil {
		return "", fmt.Errorf("%s: %w", settings.Proxy.Named(s), err)
	}
	return proxy, nil
}

// hasAPIKey reports whether [Filter.APIKey] makes a difference to env.
func hasAPIKey(env environ.Env) bool {
	return slices.ContainsFunc(env, func(entry string) bool { return listed(apiKeyNames, environ.Name(entry)) })
}
