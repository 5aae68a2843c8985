package mcpbridge_test

import (
	"errors"
	"net/http"
	"testing"

	"agy-wrap/mcpbridge"
)

func TestARefusedTokenIsDownInAnySpellingOfItsHeader(t *testing.T) {
	t.Parallel()
	address := serveHTTP(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	// Without a token in the config, agy may have one of its own.
	for header, down := range map[string]bool{"Authorization": true, "authorization": true, "AUTHORIZATION": true, "X-Trace": false} {
		server := mcpbridge.Server{Name: "s", URL: address, Headers: map[string]string{header: "Bearer lapsed"}}
		_, err := mcpbridge.Relay{}.Check(t.Context(), server)
		if err == nil || errors.Is(err, mcpbridge.ErrDown) != down {
			t.Errorf("with %s: %v; want ErrDown to match: %v", header, err, down)
		}
	}
}
