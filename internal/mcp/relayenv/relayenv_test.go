package relayenv

import (
	"reflect"
	"strings"
	"testing"
)

func FuzzRoundTrip(f *testing.F) {
	f.Add("/tmp/caf\xe9/a&b=c;d.json", `{"mcpServers":{"a+b":{}}}`, "mcp(a/%41)")
	f.Fuzz(func(t *testing.T, path, inline, rule string) {
		want := Run{Configs: []string{path, inline}, Variables: []string{inline}, Dir: path, Settings: path, Deny: []string{rule}, Ask: []string{rule, ""}}
		value, err := want.Encode()
		if err != nil {
			t.Skip(err)
		}
		if got, err := Decode(value); err != nil || !reflect.DeepEqual(got, want) || strings.Contains(value, "\x00") {
			t.Errorf("got %#v (%v) from %q, want %#v", got, err, value, want)
		}
	})
}

func TestRefusals(t *testing.T) {
	if _, err := (Run{Configs: []string{strings.Repeat("x", 200000)}}).Encode(); err == nil || !strings.Contains(err.Error(), "regular file") {
		t.Errorf("a config too large for a variable: %v", err)
	}
	for _, value := range []string{"v=2&config=/a", "/a/path", "%"} {
		if run, err := Decode(value); err == nil {
			t.Errorf("%q was read as %#v", value, run)
		}
	}
}
