//go:build unix

package e2e

import (
	"testing"

	"agy-wrap/internal/test/testkit"
)

func TestServeIsLeanButForItsWebTools(t *testing.T) {
	h := testkit.User(t)
	h.Env = h.Env.With("GEMINI_API_KEY", "test")
	host := startServe(t, h, "--lean", "--sign-in", "key", "serve", "--enable", "ask,web_search")
	if got := host.call("ask", serveArgs{"prompt": "sim: say lean", "session": "s"}).Answer; got != "lean" {
		t.Errorf("the answer is %q", got)
	}
	host.refuses("ask", serveArgs{"prompt": "sim: tool-start read_file {}; hang", "session": "s"}, "a lean agent has no tools")
	host.call("web_search", serveArgs{"query": "\nsim: tool search_web {\"query\":\"birds\"}"})
}
