package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/test/testkit"
)

// underHermes returns what Hermes's plugin hands on of env: no name that looks secret
// or, if strict, next to none at all, unless its list has them.
func underHermes(env environ.Env, strict bool) (child environ.Env) {
	listed := strings.Split(env.Get("ANTIGRAVITY_ENV_PASSTHROUGH"), ",")
	for _, pair := range env {
		name, _, _ := strings.Cut(pair, "=")
		secret := slices.ContainsFunc([]string{"TOKEN", "API_KEY", "CREDENTIAL", "AUTH"}, func(word string) bool { return strings.Contains(name, word) })
		ours := strings.HasPrefix(name, "AGY_") || strings.HasPrefix(name, "XDG_")
		if removed := secret || (strict && ours); !removed || slices.Contains(listed, name) {
			child = append(child, pair)
		}
	}
	return child
}

func TestHermesSignsInAsPrinted(t *testing.T) {
	credentials := filepath.Join(t.TempDir(), "credentials.json")
	if err := os.WriteFile(credentials, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ way, variable, value string }{
		{"key", "GEMINI_API_KEY", "made-up-key"},
		{"cloud", "GOOGLE_APPLICATION_CREDENTIALS", credentials},
		{"cloud", "AGY_ADC_AUTH", "true"},
	} {
		t.Run(c.variable, func(t *testing.T) {
			h := testkit.User(t)
			hermes := h.Env.With("OWN_TOKEN", "kept")
			if c.way == "key" {
				hermes = hermes.With(c.variable, c.value)
			}
			h.Env = h.Env.With(c.variable, c.value).With("ANTIGRAVITY_ENV_PASSTHROUGH", "OWN_TOKEN, OTHER")
			printed := h.Must(t, 0, "", "setup", "hermes", "--sign-in", c.way).Stdout
			if !strings.Contains(printed, "demands an account's token") || strings.Contains(printed, "made-up-key") {
				t.Errorf("setup printed\n%s", printed)
			}
			for line := range strings.Lines(printed) {
				if name, value, _ := strings.Cut(line, "="); !strings.HasPrefix(line, "#") {
					hermes = hermes.With(name, strings.ReplaceAll(strings.Trim(value, "'\n"), `\\`, `\`))
				}
			}
			for _, strict := range []bool{false, true} {
				home := t.TempDir()
				h.Env = underHermes(hermes, strict).With("HOME", home).With("USERPROFILE", home)
				h.Must(t, 0, "Hello.", "--output-format", "stream-json", "--disable-slash-commands")
				if way := strings.TrimSpace(h.Recorded("signin")); way != c.way || h.Env.Get("OWN_TOKEN") == "" {
					t.Errorf("strict %v: agy signed in by %q, after\n%s", strict, way, printed)
				}
			}
		})
	}
}
