package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

func TestServeGrantsOnlyThePagesHost(t *testing.T) {
	t.Parallel()
	page := serveArgs{"url": "https://203.0.113.7:8443/a"}
	serve := func(h *testkit.Home, flags ...string) []string {
		if err := os.MkdirAll(h.Data(), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(h.Data(), "settings.json"), []byte(`{"permissions":{"deny":["read_url(203.0.113.8)"]}}`), 0o600); err != nil {
			t.Fatal(err)
		}
		return append(flags, "serve", "--enable", "read_url")
	}

	h := testkit.User(t)
	h.Env = h.Env.With("AGY_WRAP_ALLOW", "command(ls)")
	host := startServe(t, h, serve(h)...)
	host.call("read_url", page)
	if args := h.Recorded("settings"); !strings.Contains(args, "command(ls)") || !strings.Contains(args, `"agentMode":""`) {
		t.Errorf("agy got %q", args)
	}
	host.call("read_url", serveArgs{"url": "http://[2001:db8::1]/"})
	host.refuses("read_url", serveArgs{"url": "https://203.0.113.8/"}, "deny rule")
	startServe(t, h, serve(h, "--allow", "read_url(docs.example)")...).refuses("read_url", page, "denied: ")

	host.refuses("read_url", serveArgs{"url": "https://*/"}, "nor a name")
	h.Env = h.Env.With("AGYSIM_SCRIPT", `tool read_url_content {"Url":"https://sub.203.0.113.7/"}`)
	startServe(t, h, serve(h)...).refuses("read_url", page, "another host")
	if args := h.Recorded("settings"); !strings.Contains(args, `read_url(regex:(?i)^(https?://)?\\[?203\\.0\\.113\\.7\\]?(:`) {
		t.Errorf("the rule is not for that host alone: %s", args)
	}

	// An agy without --settings is left to its own rules.
	h = testkit.User(t)
	h.Env = h.Env.With("AGYSIM_VERSION", "1.2.16")
	startServe(t, h, serve(h, "--permissions", "skip")...).call("read_url", page)
	startServe(t, h, serve(h)...).refuses("read_url", page, "denied: ")
}
