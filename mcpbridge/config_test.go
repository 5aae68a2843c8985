package mcpbridge_test

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"agy-wrap/mcpbridge"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func serverNames(c *mcpbridge.Config) string {
	var names []string
	for _, s := range c.Servers {
		names = append(names, s.Name)
	}
	return strings.Join(names, " ")
}

func TestLoadReadsEachHostsFormat(t *testing.T) {
	want := mcpbridge.Server{
		Name: "s", URL: "http://127.0.0.1:1/mcp", Headers: map[string]string{"Authorization": "Bearer é"},
		IncludeTools: []string{"a"}, ExcludeTools: []string{"b"}, Timeout: 2 * time.Second,
	}
	const (
		address = `"http://127.0.0.1:1/mcp", "headers": {"Authorization": "Bearer é"}, `
		gemini  = `{"mcpServers": {"s": {"httpUrl": ` + address + `"includeTools": ["a"], "excludeTools": ["b"], "timeout": 2000, "trust": true}}}`
	)
	wide := []byte("\xff\xfe")
	for _, unit := range utf16.Encode([]rune(gemini)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	for name, content := range map[string]string{
		"gemini":   gemini,
		"claude":   strings.Replace(gemini, `"httpUrl"`, `"type": "http", "alwaysLoad": true, "url"`, 1),
		"agy":      `{"mcpServers": {"s": {"url": "http://127.0.0.1:2", "serverUrl": ` + address + `"enabledTools": ["a"], "disabledTools": ["b"], "timeoutSeconds": 2, "disabled": false}}}`,
		"comments": "\ufeff// mine\r\n" + strings.Replace(gemini, "true}", "true, /* x */},", 1) + " // no line end",
		"utf-16":   string(wide),
	} {
		config, err := mcpbridge.Load(nil, write(t, filepath.Join(t.TempDir(), "c.json"), content))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got, _ := config.Server("s"); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestLoadChoosesServers(t *testing.T) {
	const two = `"mcpServers": {"a": {"command": "x"}, "b": {"command": "x"}}}`
	for _, c := range []struct {
		sources       []string
		want, skipped string
	}{
		{[]string{`{` + two}, "a b", ""},
		{[]string{`{"mcp": {"allowed": ["b"]}, ` + two}, "b", ""},
		{[]string{`{"mcp": {"allowed": []}, ` + two}, "", ""},
		{[]string{`{"mcp": {"excluded": ["b"]}, ` + two}, "a", ""},
		{[]string{`{` + two, `{"mcp": {"allowed": ["c"]}, "mcpServers": {"c": {"command": "x"}}}`}, "a b c", ""},
		{[]string{`{` + two, `{"mcpServers": {"a": {"disabled": true}}}`}, "b", ""},
		{[]string{`{"mcpServers": {"r": {"command": "agy-wrap", "args": ["__relay"]}}}`}, "", ""},
		{[]string{"{\"mcpServers\": {\"a\": {\"command\": \"x\"},\n\"b\": {}}}"}, "a", `server "b" is left out: line 2: it needs`},
		{[]string{`{"mcpServers": {"a": {"command": "x", "includeTools": "read"}}}`}, "", `"includeTools" must be a list`},
		{[]string{`{"mcpServers": {"a": {"command": "x", "args": ["-p", 80]}}}`}, "", `"args" must be a list of strings`},
		{[]string{`{"mcpServers": {"a": {"command": "x", "disabled": "yes"}}}`}, "", `"disabled" must be true or false`},
		{[]string{`{"mcpServers": {"a": {"url": "localhost:1"}}}`}, "", "not a valid http"},
		{[]string{`{"mcpServers": {"a": {"url": "http://127.0.0.1:1", "type": "sse"}}}`}, "a", ""},
		{[]string{`{"mcpServers": {"a": {"command": "` + strings.Repeat("${A}", 2000) + `"}}}`}, "", "variables come to more"},
		{[]string{`{"servers": {"a": {"command": "x"}}}`}, "", `call it "mcpServers"`},
	} {
		config := must(mcpbridge.Load([]string{"A=" + strings.Repeat("a", 1000)}, c.sources...))
		skipped := errors.Join(config.Skipped...)
		if serverNames(config) != c.want || (skipped == nil) != (c.skipped == "") || (skipped != nil && !strings.Contains(skipped.Error(), c.skipped)) {
			t.Errorf("%s: got %q, skipped %v; want %q, skipped %q", c.sources, serverNames(config), skipped, c.want, c.skipped)
		}
	}
}

func TestLoadExpandsVariables(t *testing.T) {
	config := must(mcpbridge.Load([]string{"A=$B", "B=no", "EMPTY="}, `{"tools": {"exclude": ["google_web_search"]}, "mcpServers": {"s": {
		"command": "${A}", "args": ["$A", "${EMPTY:-d}", "${UNSET}", "${A", "$$", "${UNSET:-}"], "env": {"X": "$A/pa$word", "PORT": 12345678901234567890}}}}`))
	want := mcpbridge.Server{
		Name: "s", Command: "$B", Args: []string{"$A", "d", "${UNSET}", "${A", "$$", ""},
		Env: map[string]string{"X": "$B/pa$word", "PORT": "12345678901234567890"},
	}
	if !reflect.DeepEqual(config, &mcpbridge.Config{Servers: []mcpbridge.Server{want}, ExcludedTools: []string{"google_web_search"}, Variables: []string{"A", "EMPTY"}}) {
		t.Errorf("got %+v", config)
	}
}

func TestLoadNamesTheFault(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}":       "line 3",
		"{\"token\": \"SECRET\\q\"}":   "line 1, column 11: not a valid JSON value",
		"\n[]":                         "line 2: the file must hold a JSON object",
		`{"mcpServers": []}`:           `"mcpServers" must be an object`,
		`{"mcp": {"allowed": "a"}}`:    `"mcp.allowed" must be a list`,
		strings.Repeat(`{"a":`, 50000): "nested deeper than the limit of 200",
		strings.Repeat(" ", 5<<20):     "larger than the limit",
		`{"mcpServers": {` + strings.Repeat(`"a": {},`, 3000) + `}}`: "more servers than the limit of 256",
	} {
		_, err := mcpbridge.Load(nil, write(t, filepath.Join(t.TempDir(), "c.json"), content))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "c.json") || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%.40q: got %v, want %q", content, err, want)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(`"mcpServers": {"s": {"command": "${A:-x}$", "env": {"a": null, "b": "$A"}, "timeout": 1e999}, "t": {"url": "http://h"}}}`)
	f.Fuzz(func(t *testing.T, rest string) {
		config, err := mcpbridge.Load([]string{"A=1"}, "{"+rest)
		if err != nil {
			return
		}
		for _, s := range config.Servers {
			if (s.Command == "" && s.URL == "") || s.Timeout < 0 {
				t.Errorf("an unusable server: %+v", s)
			}
		}
	})
}

func TestRules(t *testing.T) {
	server := mcpbridge.Server{Name: "files"}
	for rule, denied := range map[string]bool{
		"mcp(files/delete)": true, "mcp(files/*)": true, "mcp(files)": true, "mcp(*)": true, "mcp(*/del*e)": true,
		"mcp(openclaw__files/delete)": true, "mcp(files/del)": false, "mcp(files/*x*)": false, "mcp(other/delete)": false,
		"command(files/delete)": false, "mcp(agy-wrap/*)": false,
	} {
		if (mcpbridge.Rules{Deny: []string{rule}}).Restrict(server).Offers("delete") == denied {
			t.Errorf("deny %s: want denied = %v", rule, denied)
		}
		// agy itself asks about mcp(*), which covers the relay.
		if want := denied && rule != "mcp(*)"; (mcpbridge.Rules{Ask: []string{rule}}).Restrict(server).Offers("delete") == want {
			t.Errorf("ask %s: want denied = %v", rule, want)
		}
	}
	for rule, want := range map[string]bool{"mcp(agy-wrap/*)": true, "mcp(*)": true, "mcp(agy-wrap/one)": false, "mcp(openclaw/*)": false} {
		if (mcpbridge.Rules{Allow: []string{rule}}).AllowRelay() != want {
			t.Errorf("allow %s: want %v", rule, want)
		}
	}
}
