package policy

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestCheckServerOverHTTP(t *testing.T) {
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + allowedTool + `"}}`
	s, err := startCheckServer()
	if err != nil {
		t.Fatal(err)
	}
	defer s.close()
	for _, c := range []struct {
		header, value, body string
		status              int
	}{
		{"Authorization", "Bearer wrong", call, http.StatusUnauthorized},
		{"Origin", "https://example.com", call, http.StatusForbidden},
		{"X-Size", "large", call + strings.Repeat(" ", 1<<20), http.StatusRequestEntityTooLarge},
		{"Mcp-Protocol-Version", "2026-07-28", call, http.StatusOK}, // As agy sends it.
	} {
		r := httptest.NewRequest(http.MethodPost, s.URL, strings.NewReader(c.body))
		r.Header.Set("Authorization", s.Headers["Authorization"])
		r.Header.Set("Content-Type", "application/json")
		r.Header.Set("Accept", "application/json, text/event-stream")
		r.Header.Set(c.header, c.value)
		w := httptest.NewRecorder()
		s.ServeHTTP(w, r)
		if w.Code != c.status || s.called(allowedTool) != (c.status == http.StatusOK) {
			t.Errorf("%s: %s gave %d %s", c.header, c.value, w.Code, w.Body)
		}
	}
}
