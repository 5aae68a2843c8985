package effort_test

import (
	"testing"

	"agy-wrap/effort"
)

func TestRowsAndMissingLevels(t *testing.T) {
	list := []effort.Model{{ID: "nova-2-low", Label: "Nova 2 (Low)"}, {ID: "plain", Label: "Plain 1"}, {ID: "gemini-9-flash-low"}}
	for _, c := range []struct {
		name, want string
		warns      bool
	}{
		{"nova-2-low\tNova 2 (Low)", "nova-2-low", false},
		{"nova-2-low\tNova 2 (Low)\r\n", "nova-2-low", false},
		{"nova-2-low    Nova 2 (Low)", "nova-2-low", false},
		{"plain\t", "plain", false},
		{"Nova  2 (Low)", "nova-2-low", false},
		{"Nova 2 (Low)", "Nova 2 (Low)", false},
		{"nova-2-high", "nova-2-low", true},
		{"nova-2-high\tNova 2 (High)", "nova-2-low", true},
		{"Nova 2 (High)", "nova-2-low", true},
		{"flash-high", "gemini-9-flash-low", true},
		{"mine", "nova-2-low", true},
		{"plain-high", "plain", true},
	} {
		agy := fake{cached: list, fresh: true, version: "1.5.19"}
		got, err := effort.Resolve(effort.Request{Model: c.name, Aliases: map[string]string{"mine": "nova-2-high"}}, agy.agy())
		if err != nil || got.Model != c.want || (got.Warning != "") != c.warns {
			t.Errorf("%q: got %+v, %v", c.name, got, err)
		}
	}
}
