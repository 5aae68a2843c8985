package policy

import (
	"strings"
	"testing"

	"agy-wrap/internal/agy"
)

func TestOnlyTheChecklistRunsBesideAHostsTools(t *testing.T) {
	watch, _ := Grant{HostTools: true}.Watch(nil, "")
	gate := Gate{Name: "gate", Folder: t.TempDir(), HostTools: true}
	for tool, allowed := range map[string]bool{"update_steps": true, "schedule": false} {
		if err := watch(&agy.Step{Type: agy.ToolStep, State: agy.Done, ToolName: tool}); (err == nil) != allowed {
			t.Errorf("the watch of %s: %v", tool, err)
		}
		call := `{"toolCall":{"name":"` + tool + `","args":{}}}`
		if d := gate.Decide(t.Context(), strings.NewReader(call)); (d.Decision == "allow") != allowed {
			t.Errorf("the hook on %s: %+v", tool, d)
		}
	}
}
