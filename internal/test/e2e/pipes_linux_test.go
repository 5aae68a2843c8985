package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"agy-wrap/internal/test/testkit"
)

func TestAPipedSchemaIsCheckedOnAFollowedTurn(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--lean", "--session=job"} {
		h := testkit.User(t)
		h.Env = h.Env.With("GEMINI_API_KEY", "test").With("AGY_WRAP_SIGN_IN", "key")
		pipe := filepath.Join(h.Work, "pipe")
		mcpCheck(t, syscall.Mkfifo(pipe, 0o600))
		go func() { _ = os.WriteFile(pipe, []byte(`{"type":"object","required":["b"]}`), 0o600) }()
		out, _ := h.Command(t.Context(), flag, "--output-format", "json", "--json-schema", pipe, "-p", `sim: finish {"a":1}`).Output()
		policyHas(t, string(out), `"status":"ERROR"`, "schema")
	}
}
