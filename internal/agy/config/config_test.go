package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheFlagGoesOverTheSavedSettings(t *testing.T) {
	file := filepath.Join(t.TempDir(), "settings.json")
	if err := os.WriteFile(file, []byte("\ufeff{\r\n\"model\": \"M (Low)\", \"disableSlashCommands\": true,} // mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	for flag, want := range map[string]string{"": "M (Low)", `{"model":"n"}`: "n", `{"model":3}`: "M (Low)", strings.Repeat("[", 1<<20): "M (Low)"} {
		got, _ := NewReader(file, flag).Effective()
		if got.Model != want || !got.SlashCommandsOff() {
			t.Errorf("under %.20q: %+v", flag, got)
		}
	}
	got, err := NewReader("", file).Effective()
	if err != nil || got.Model != "M (Low)" {
		t.Errorf("from a file: %+v, %v", got, err)
	}
}

func TestKeysAreReadInEverySpellingThatAgyMayTake(t *testing.T) {
	got, err := Load(`/* mine */ {"Permissions":{"Deny":["mcp(host/x)"]},"agent_mode":"plan"}`)
	if err != nil || !slices.Equal(got.Deny, []string{"mcp(host/x)"}) || !got.Plans() {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := Load(`{"agentMode":"","AgentMode":"auto"}`); err == nil {
		t.Error("two spellings of one key were accepted")
	}
}

// FuzzSettings checks that no deny rule is lost on the way to --settings.
func FuzzSettings(f *testing.F) {
	for _, seed := range []string{"}", `"Permissions":{"deny":["command(<a>)",],"x":1}} // c`, `"agent_mode":"auto"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		saved, err := Load("{" + rest)
		if err != nil {
			return
		}
		more := []string{"write_file(*)", "command(*)"}
		inline := Settings{}.WithRules(saved, Rules{Deny: more}).Inline()
		sent, err := Load(inline)
		if err != nil || !slices.Equal(sent.Deny, Union(saved.Deny, more)) {
			t.Fatalf("{%s became %s: %v", rest, inline, err)
		}
	})
}
