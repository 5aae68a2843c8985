package release

import (
	"path/filepath"
	"strings"
	"testing"
)

// The variables that are not settings, each with a command that shows its effect.
func TestVariablesThatNamePaths(t *testing.T) {
	t.Parallel()
	tests := []struct {
		variable, value, command string
		// want is a path that the command's output must hold.
		want string
	}{
		{"AGY_WRAP_CONFIG", "moved/agy-wrap/config.toml", "config --json", "moved/agy-wrap/config.toml"},
		{"XDG_CONFIG_HOME", "moved", "config --json", "moved/agy-wrap/config.toml"},
		{"XDG_CACHE_HOME", "moved", "setup hermes --json", "moved"},
		{"XDG_STATE_HOME", "moved", "sessions reset main --json", "moved/agy-wrap/backups"},
		{"XDG_DATA_HOME", "moved", "setup path --dry-run --json", "moved/agy-wrap/bin"},
		{"GEMINI_CLI_SYSTEM_SETTINGS_PATH", "moved/servers.json", "config --json", "moved/servers.json"},
		{"OPENCLAW_ANTIGRAVITY_REAL_COMMAND", "moved/agy", "config --json", "moved/agy"},
		{"OPENCLAW_HOME", "moved", "setup openclaw --dry-run --json", "moved/.openclaw/agy-wrap-plugin"},
		{"OPENCLAW_STATE_DIR", "moved", "setup openclaw --dry-run --json", "moved/agy-wrap-plugin"},
		{"OPENCLAW_CONFIG_PATH", "moved/claw.json", "setup openclaw --dry-run --json", "moved/claw.json"},
	}
	for _, test := range tests {
		t.Run(test.variable, func(t *testing.T) {
			u := userWith(t, "conversations")
			writeFile(t, filepath.Join(u.home, "moved", "agy-wrap", "config.toml"), "")
			u.setenv(test.variable, filepath.Join(u.home, test.value))
			stdout := u.run(strings.Fields(test.command)...)
			// JSON doubles the backslashes of a Windows path.
			stdout = strings.ReplaceAll(stdout, `\\`, `\`)
			wantContains(t, test.command, stdout, filepath.Join(u.home, test.want))
		})
	}
}

func TestVariableForAgysData(t *testing.T) {
	t.Parallel()
	owner := userWith(t, "conversations")
	u := newUser(t)
	u.setenv("ANTIGRAVITY_USER_DATA_DIR", owner.data)
	wantEqual(t, "the conversation shown", u.show("main").ID, "main")
}

func TestVariablesOfOpenClaw(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("OPENCLAW_PROFILE", "work")
	wantContains(t, "setup's report", u.run("setup", "openclaw", "--dry-run", "--json"), ".openclaw-work")

	for _, name := range []string{"OPENCLAW_CONFIG_READONLY", "OPENCLAW_NIX_MODE"} {
		u.setenv(name, "1")
		wantContains(t, "setup's report under "+name, u.runWith(1, "", "setup", "openclaw", "--json"), `"manual"`)
		u.unsetenv(name)
	}

	u.setenv("OPENCLAW_ANTIGRAVITY_EXPOSE_TOOLS", "false")
	wantEqual(t, "mcp-mode", u.config().setting("mcp-mode").Value, "off")
}

func TestVariableForAToolCap(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/proof-passed")
	u.needShell()
	u.setenv("OPENCLAW_ANTIGRAVITY_EXACT_TOOL_CAP", `{"native": [], "openClaw": ["quota"]}`)
	u.run("--mcp-config", hostServers, "-p", "Hello.")
	wantContains(t, "the model's tools", u.recorded("tools"), "quota")
	wantLacks(t, "the model's tools", u.recorded("tools"), "list_conversations")
}

func TestVariablesThatAgyIsGiven(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	config := filepath.Join(u.work, "wrap.toml")
	writeFile(t, config, "")
	u.setenv("AGY_WRAP_CONFIG", config)
	u.run("--agy", u.agy, "--permissions", "read-only", "--env", "secrets", "--deny", "mcp(*)", "-p", "Hello.")
	wantContains(t, "agy's environment", u.recorded("env"),
		"AGY_WRAP_AGY="+u.agy, "AGY_WRAP_CONFIG="+config,
		"AGY_WRAP_PERMISSIONS=read-only", "AGY_WRAP_ENV=secrets", "AGY_WRAP_DENY=")
}
