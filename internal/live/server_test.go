package live

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"agy-wrap/internal/environ"
)

func TestTheServerHearsOnlyItsOwnRun(t *testing.T) {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + allowedTool + `"}}`
	home := t.TempDir()
	s, err := startServer(Lab{Env: environ.Env{"HOME=" + home, "USERPROFILE=" + home}})
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	for _, authorization := range []string{"", "Bearer wrong", s.authorization} {
		r := httptest.NewRequest(http.MethodPost, "http://127.0.0.1/mcp", strings.NewReader(call))
		r.Header.Set("Authorization", authorization)
		r.Header.Set("Content-Type", "application/json")
		r.Header.Set("Accept", "application/json, text/event-stream")
		s.ServeHTTP(httptest.NewRecorder(), r)
		if s.called(allowedTool) != (authorization == s.authorization) {
			t.Errorf("with %q the call counts: %t", authorization, s.called(allowedTool))
		}
	}
}
