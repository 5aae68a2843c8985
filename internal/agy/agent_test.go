package agy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatAnAgentCanDo(t *testing.T) {
	// The limit falls right after the dashes of a key.
	cutKey := "name: a\n#" + strings.Repeat("x", maxFrontMatterBytes-len("---\nname: a\n#\n---")) + "\n---x: 1\nhooks: [h]"
	for front, want := range map[string]string{
		"name: a\ndescription: >-\n  hooks: none\ntools: []\nhooks: []\nplugins:\nmcpServers: {}": "",
		"commandExecutionPolicy: off\ninheritCustomizations: true\nagents: [helper]":              "",
		"commandExecutionPolicy: sandbox\ninheritMcp: false":                                      "",
		"commandExecutionPolicy: eager":                                                           "approves",
		"inheritCustomizations: false":                                                            "no hooks",
		"mcp_servers:\n  - command: x":                                                            "starts",
		`{"name":"a","Plugins":["p"]}`:                                                            "starts approves",
		`"\x68ooks": [h]`:                                                                         "starts approves",
		"hooks: [h]\nhooks: []":                                                                   "starts approves",
		"x: &h [h]\nhooks: *h":                                                                    "starts approves",
		"name: a\r\n---x: 1\r\nhooks: [h]":                                                        "starts approves",
		"--- \nhooks: [h]":                                                                        "starts approves",
		"agents: [../other.md]":                                                                   "starts approves",
		"<<: {hooks: [h]}":                                                                        "error",
		"description: use it: often":                                                              "",
		"description: use it: often\nhooks: [h]":                                                  "starts approves",
		"description: a: b\rhooks: [h]":                                                           "error",
		"name: use it: often":                                                                     "error",
		strings.Repeat("[", 60000):                                                                "error",
		cutKey:                                                                                    "error",
	} {
		root := t.TempDir()
		if err := os.Mkdir(filepath.Join(root, "agents"), 0o700); err != nil {
			t.Fatal(err)
		}
		body := strings.Repeat("A long prompt: hooks: x\n", 5000)
		if err := os.WriteFile(filepath.Join(root, "agents", "a.MD"), []byte("---\n"+front+"\n---\n"+body), 0o600); err != nil {
			t.Fatal(err)
		}
		a := AgentsIn(root)[0]
		var got []string
		for i, holds := range []bool{a.Err != nil, a.Starts != "", a.Approves != "", a.LeavesHooksOut} {
			if holds {
				got = append(got, []string{"error", "starts", "approves", "no hooks"}[i])
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%.60q: got %q (%v), want %q", front, got, a.Err, want)
		}
	}
}
