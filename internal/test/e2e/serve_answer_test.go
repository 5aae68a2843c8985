package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"agy-wrap/internal/test/testkit"
)

func TestServeGivesThisTurnsWholeAnswer(t *testing.T) {
	t.Parallel()
	h := testkit.User(t)
	service := filepath.Join(h.Work, "service")
	for path, content := range map[string]string{
		service:                        "next: tool search_web {}; say 1. Dig.; fail http 429\nnext: say 2. Sow.\n",
		filepath.Join(h.Work, "a.png"): "\x89PNG\r\n\x1a\n",
	} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	h.Env = h.Env.With("AGYSIM_SERVICE", service)
	host := startServe(t, h, "--model", "flash", "--fallback-model", "sonnet", "serve", "--enable", "ask,describe_image")

	if got := host.call("ask", serveArgs{"prompt": "Plan."}); got.Answer != "1. Dig.\n2. Sow." {
		t.Errorf("after a fallback: %+v", got)
	}
	host.call("ask", serveArgs{"prompt": `sim: finish {"beds":2}`, "session": "s"})
	if got := host.call("ask", serveArgs{"prompt": "sim: say Sow in May.", "session": "s"}); got.Answer != "Sow in May." {
		t.Errorf("after structured output: %+v", got)
	}
	host.refuses("describe_image", serveArgs{"path": "a.png", "question": "sim: skip-files"}, "without opening the attached image-1.png")
}
