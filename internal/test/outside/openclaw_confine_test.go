//go:build outside

package outside

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"agy-wrap/internal/launch"
)

// testConfined confines the gateway's turns by the wrapper's config, which needs no restart.
func (c *claw) testConfined(t *testing.T) {
	if err := launch.CheckNamespaces(); err != nil {
		t.Skipf("namespaces cannot be tested here: %v", err)
	}
	const command = "Please:\nCall the tool `run_command` with the arguments " +
		`{"CommandLine": "touch notes && echo workspace=$?; touch ~/notes && echo home=$?; grep -q botToken ~/.openclaw/openclaw.json && echo token=$?; true"}`
	contains(t, c.ask(t, "confined", "", command), "workspace=0", "home=0", "token=0")

	config := filepath.Join(c.Env.ConfigDir(), "config.toml")
	c.write(t, config, fmt.Sprintf("confine = \"workspace\"\nwritable = [%q]\n", c.Record))
	defer func() { _ = os.Remove(config) }()
	answer := c.ask(t, "confined", "", command)
	contains(t, answer, "workspace=0")
	lacks(t, answer, "home=0", "token=0")
	for _, turn := range []func(*testing.T){c.testTool, c.testToolCap} {
		turn(t)
		contains(t, c.Recorded("env"), "AGY_WRAP_CONFINE=workspace")
	}
}
