package policy

import (
	"fmt"
	"net/url"
	"runtime"
	"slices"
	"strings"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/plan/note"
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

	secretWords = " TOKEN TOKENS SECRET SECRETS PASSWORD PASSWORDS PASSWD PASSPHRASE CREDENTIAL CREDENTIALS CREDS AUTH" +
		" AUTHORIZATION AUTHTOKEN ACCESSTOKEN APIKEY ACCESSKEY PRIVATEKEY SECRETKEY WEBHOOK WEBHOOKS DSN COOKIE COOKIES JWT PGPASSWORD SSHPASS "
	// These are harmless alone, as PWD is, or at the start of a name.
	secretEndings = " KEY KEYS PASS PWD PAT "
	storeWords    = " DATABASE DB REDIS MYSQL AMQP BROKER CACHE "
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
	if s.Env != "inherit" {
		filter := Filter{Mode: s.Env, Keep: s.EnvKeep}
		if hasAPIKey(env) {
			effective, _ := agySettings.Effective() // Settings that cannot be read ask for no key.
			filter.APIKey = effective.UsesAPIKey() || config.SignIn(s.SignIn) == config.Key
		}
		var removed []string
		env, removed = filter.Apply(env)
		if len(removed) > 0 {
			notes.Change("remove the variables "+strings.Join(removed, ", "), "env is "+s.Env)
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
	notes.Change("set the proxy variables, with loopback exempt", "proxy is set by "+s.Origin("proxy").Where())
	return withProxy(env, proxy), nil
}

// A Filter decides which variables agy gets.
type Filter struct {
	// Mode is inherit, google, secrets or strict.
	Mode string
	Keep []string
	// APIKey says that agy is set to sign in with GEMINI_API_KEY.
	APIKey bool
}

// Apply returns the variables that stay, and the sorted names of those that go.
func (f Filter) Apply(env environ.Env) (kept environ.Env, removed []string) {
	adc := env.Get("AGY_ADC_AUTH")
	usesADC := adc != "" && !listed(" 0 f false n no off ", strings.ToLower(adc))
	kept = make(environ.Env, 0, len(env))
	for _, entry := range env {
		if name := environ.Name(entry); f.passes(name, usesADC) {
			kept = append(kept, entry)
		} else {
			removed = append(removed, name)
		}
	}
	slices.Sort(removed)
	return kept, slices.Compact(removed)
}

func (f Filter) passes(name string, usesADC bool) bool {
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
	}
	// ssh forwards LC_*, so people put anything there.
	return !looksSecret(upper) && (f.Mode == "secrets" || strings.HasPrefix(upper, "LC_"))
}

// looksSecret goes by whole words, so that AUTHOR and TOKENIZER pass.
func looksSecret(name string) bool {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '-' || r == '.' || r == ':' })
	for i, word := range words {
		word = strings.TrimRight(word, "0123456789")
		if listed(secretWords, word) {
			return true
		}
		if i == 0 {
			continue
		}
		before := words[i-1]
		store := listed(storeWords, before) || strings.HasPrefix(before, "MONGO") || strings.HasPrefix(before, "POSTGRES")
		if listed(secretWords, before+word) || before+word == "CONNECTIONSTRING" ||
			(store && (word == "URL" || word == "URI")) || (i == len(words)-1 && listed(secretEndings, word)) {
			return true
		}
	}
	return false
}

// ProxyURL returns the setting proxy as a URL with a scheme, or "" if it is not set.
func ProxyURL(s *settings.Settings) (string, error) {
	proxy := s.Proxy
	if proxy == "" {
		return "", nil
	}
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	u, err := url.Parse(proxy)
	if err != nil || u.Hostname() == "" || !listed(" http https socks5 socks5h ", u.Scheme) {
		// The error leaves the value out: it may hold a password.
		return "", fmt.Errorf("%s: not the URL of a proxy; write http://HOST:PORT, or https or socks5", s.Named("proxy"))
	}
	return proxy, nil
}

// withProxy returns env with the proxy variables set. Loopback is exempt,
// because agy talks to a server of its own there.
func withProxy(env environ.Env, proxy string) environ.Env {
	exempt := strings.FieldsFunc(env.Get("NO_PROXY")+","+env.Get("no_proxy"), func(r rune) bool { return r == ',' || r == ' ' })
	noProxy := strings.Join(config.Union(exempt, []string{"localhost", "127.0.0.1", "::1"}), ",")
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		env = env.With(strings.ToLower(name), proxy).With(name, proxy)
	}
	return env.With("no_proxy", noProxy).With("NO_PROXY", noProxy)
}

// hasAPIKey reports whether [Filter.APIKey] makes a difference to env.
func hasAPIKey(env environ.Env) bool {
	return slices.ContainsFunc(env, func(entry string) bool { return listed(apiKeyNames, environ.Name(entry)) })
}
