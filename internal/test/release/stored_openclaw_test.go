package release

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// pluginSettings is settings.json, from which the stored plugin's index.mjs
// builds its command lines.
type pluginSettings struct {
	Args     []string          `json:"args"`
	TurnArgs []string          `json:"turnArgs"`
	Env      map[string]string `json:"env"`
	// These came with 2b00d79.
	ImageArgs  []string `json:"imageArgs"`
	ImageModel string   `json:"imageModel"`
}

func (u *user) openClawPlugin() string {
	return filepath.Join(u.home, ".openclaw", "agy-wrap-plugin")
}

// forEachPlugin runs test for the plugin of each release, as a new user.
func forEachPlugin(t *testing.T, test func(t *testing.T, u *user, fixture string)) {
	t.Helper()
	for _, fixture := range []string{"stored/openclaw", pluginOf2b00d79} {
		t.Run(fixture, func(t *testing.T) {
			t.Parallel()
			test(t, newUser(t), fixture)
		})
	}
}

// startGateway gives the user a stored plugin, and the environment that the
// plugin and OpenClaw give to a turn.
func (u *user) startGateway(fixture string) pluginSettings {
	t := u.t
	t.Helper()
	u.unpack(fixture, u.wrapper)
	var settings pluginSettings
	decode(t, readFile(t, filepath.Join(u.openClawPlugin(), "settings.json")), &settings)
	for name, value := range settings.Env {
		u.setenv(name, value)
	}
	servers := filepath.Join(u.work, "gemini-settings.json")
	writeFile(t, servers, hostServers)
	u.setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", servers)
	u.setenv("OPENCLAW_CLI", "1")
	return settings
}

// A geminiEvent is a line of --dialect gemini, as far as OpenClaw reads it.
type geminiEvent struct {
	Type      string `json:"type"`
	SessionID string `json:"session_id"`
	Content   string `json:"content"`
	Status    string `json:"status"`
}

// A geminiTurn is what OpenClaw makes of a turn's events.
type geminiTurn struct {
	session, answer, status string
}

// turn runs one turn as the plugin does. It must exit with 0, even if it fails.
func (s pluginSettings) turn(u *user, prompt string, args ...string) geminiTurn {
	u.t.Helper()
	stdout := u.runWith(0, prompt, slices.Concat(s.Args, s.TurnArgs, args)...)
	var turn geminiTurn
	for line := range strings.Lines(stdout) {
		var event geminiEvent
		decode(u.t, line, &event)
		switch event.Type {
		case "init":
			turn.session = event.SessionID
		case "message":
			turn.answer += event.Content
		case "result":
			turn.status = event.Status
		}
	}
	return turn
}

func TestStoredOpenClawPluginRunsTurns(t *testing.T) {
	t.Parallel()
	forEachPlugin(t, func(t *testing.T, u *user, fixture string) {
		plugin := u.startGateway(fixture)
		writeFile(t, filepath.Join(u.work, "system.md"), "You are a gardener.")
		writeFile(t, filepath.Join(u.work, "leaf.png"), pngHeader)
		writeFile(t, filepath.Join(u.work, "messages.json"), `[
		{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "You said: Hello."},
		{"role": "user", "content": "Is it cold?"}, {"role": "assistant", "content": "Another provider says yes."}]`)
		everyTurn := strings.Fields("--model gemini-3.1-pro --system-file system.md --thinking medium --default-timeout 600s")

		first := plugin.turn(u, "Hello.", everyTurn...)
		wantEqual(t, "the status", first.status, "success")
		wantContains(t, "the answer", first.answer, "You said: Hello.")
		wantContains(t, "agy's prompt", u.recorded("prompt"), "You are a gardener.")
		wantContains(t, "the model's tools", u.recorded("tools"), "list_conversations")
		// The level goes up from medium only under the profile that the plugin's variables name.
		u.wantAgyArgs("--effort high", "--sandbox", "--print-timeout 10m0s")

		resume := []string{"--conversation", first.session, "--messages=messages.json", "--image", "leaf.png"}
		second := plugin.turn(u, "What leaf is this?", slices.Concat(resume, everyTurn)...)
		wantEqual(t, "the resumed session", second.session, first.session)
		wantContains(t, "the second prompt", u.recorded("prompt"), "Another provider says yes.", ".png", "What leaf is this?")
		wantLacks(t, "the second prompt", u.recorded("prompt"), "You are a gardener.", "Hello.")

		failed := plugin.turn(u, "sim: fail quota")
		wantEqual(t, "the status of a failed turn", failed.status, "error")
	})
}

func TestStoredOpenClawPluginCapsTools(t *testing.T) {
	t.Parallel()
	forEachPlugin(t, func(t *testing.T, u *user, fixture string) {
		plugin := u.startGateway(fixture)
		u.needShell()
		if fixture != pluginOf2b00d79 {
			// ee2543e refuses a tool cap beside --gemini_dir, so this is a plugin without it.
			plugin.Args = nil
		}
		turn := plugin.turn(u, "Hello.", "--only-tools=list_conversations,quota")
		wantEqual(t, "the status", turn.status, "success")
		wantContains(t, "the model's tools", u.recorded("tools"), "list_conversations", "quota")
		wantLacks(t, "the model's tools", u.recorded("tools"), "read_conversation")
	})
}

func TestStoredOpenClawPluginRunsChatCommands(t *testing.T) {
	t.Parallel()
	forEachPlugin(t, func(t *testing.T, u *user, fixture string) {
		plugin := u.startGateway(fixture)
		id := plugin.turn(u, "Hello.").session
		sessions := func(args ...string) string {
			return u.run(slices.Concat(plugin.Args, []string{"sessions"}, args)...)
		}
		wantContains(t, "the list", sessions("list", "--limit=10"), id)
		sessions("status", "--", id)
		sessions("reset", "--", id)
		wantLacks(t, "the list after a reset", sessions("list", "--limit=10"), id)
	})
}

func TestStoredOpenClawPluginIsUpdated(t *testing.T) {
	t.Parallel()
	forEachPlugin(t, func(t *testing.T, u *user, fixture string) {
		oldBinary := filepath.Join(u.home, "old", "agy-wrap")
		u.unpack(fixture, oldBinary)
		var report struct {
			Action      string `json:"action"`
			Permissions string `json:"permissions"`
			ExactTools  bool   `json:"exact_tools"`
		}
		u.runJSON(&report, "setup", "openclaw", "--json")
		wantEqual(t, "action", report.Action, "update")
		wantEqual(t, "the permissions, which setup must keep", report.Permissions, "sandbox")
		wantEqual(t, "exact_tools", report.ExactTools, true)

		plugin := readTree(t, u.openClawPlugin())
		wantContains(t, "the plugin", plugin, u.wrapper)
		wantLacks(t, "the plugin", plugin, oldBinary)
	})
}

func TestStoredOpenClawPluginIsRemoved(t *testing.T) {
	t.Parallel()
	forEachPlugin(t, func(t *testing.T, u *user, fixture string) {
		u.unpack(fixture, u.wrapper)
		u.run("setup", "openclaw", "--remove")
		wantGone(t, u.openClawPlugin())
		config := readFile(t, filepath.Join(u.home, ".openclaw", "openclaw.json"))
		wantContains(t, "OpenClaw's config", config, `"gateway": {"mode": "local"}`)
		wantLacks(t, "OpenClaw's config", config, "agy-wrap")
	})
}

func TestStoredOpenClawPluginKeepsToAStricterConfig(t *testing.T) {
	t.Parallel()
	forEachPlugin(t, func(t *testing.T, u *user, fixture string) {
		plugin := u.startGateway(fixture)
		u.setenv("BOT_TOKEN", "made-up-bot")
		plugin.turn(u, "Hello.")
		u.wantAgyArgs("--sandbox")

		config := plugin.Env["AGY_WRAP_CONFIG"]
		writeFile(t, config, "permissions = \"read-only\"\nenv = \"secrets\"\n"+readFile(t, config))
		u.setenv("BOT_TOKEN", "made-up-later")
		plugin.turn(u, "Hello.")
		wantContains(t, "agy's settings", u.recorded("settings"), "command(*)", "write_file(*)")
		wantContains(t, "agy's environments", u.recorded("calls.jsonl"), "made-up-bot")
		wantLacks(t, "agy's environments", u.recorded("calls.jsonl"), "made-up-later")
	})
}
