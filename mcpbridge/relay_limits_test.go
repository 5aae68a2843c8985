package mcpbridge_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"agy-wrap/mcpbridge"
)

func TestListsHaveLimits(t *testing.T) {
	t.Parallel()
	numbered := func(n int) string {
		tools := make([]string, n)
		for i := range tools {
			tools[i] = fmt.Sprintf(`{"name":"t%d"}`, i)
		}
		return strings.Join(tools, ",")
	}
	for want, tools := range map[string]string{
		"t9999":                   numbered(10000),
		"limit of 10000 tools":    numbered(10001),
		"limit of 2000000 values": strings.Repeat("0,", 2_000_000) + "0",
	} {
		contains(t, connectRaw(t, oldServer(t, tools, nil)).ask(callOf(1, "other")), want)
	}
}

type spaces struct{}

func (spaces) Read(p []byte) (int, error) { return copy(p, strings.Repeat(" ", len(p))), nil }

func TestAnEndlessMessageIsRefused(t *testing.T) {
	t.Parallel()
	a := connectRaw(t, oldServer(t, `{"name":"application/json"},{"name":"text/event-stream"}`, func(w http.ResponseWriter, _ *http.Request, m request) {
		if m.Method == "tools/call" {
			w.Header().Set("Content-Type", m.param("name"))
			fmt.Fprint(w, "id: 1\n\ndata: ")
			_, _ = io.Copy(w, spaces{})
		}
	}), stdioServer("local", "endless"))
	contains(t, a.ask(callOf(1, "old_application/json")), "67108864")
	contains(t, a.ask(callOf(1, "old_text/event-stream")), "limit of 64 MiB")
	contains(t, a.ask(callOf(1, "other")), `\"local\" is missing: a message is larger than the limit of 64 MiB`)
	contains(t, fmt.Sprint(mcpbridge.Relay{}.Serve(t.Context(), spaces{}, io.Discard)), "limit of 64 MiB")
}
