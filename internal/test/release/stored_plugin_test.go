package release

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agy-wrap/internal/test/testkit"
)

// These tests make the calls that only the plugin of 2b00d79 makes.
const pluginOf2b00d79 = "stored/2b00d79/openclaw"

// ask puts a question as the plugin's wrapper.mjs does.
func (s pluginSettings) ask(u *user, verb, query string) string {
	u.t.Helper()
	return u.runWith(0, query, slices.Concat(s.Args, []string{"__openclaw", verb})...)
}

func TestStoredOpenClawPluginGetsItsAnswers(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	plugin := u.startGateway(pluginOf2b00d79)
	plugin.turn(u, "Hello, shed.")
	id := plugin.turn(u, "Hello, garden.").session
	queries := map[string]string{
		"list":    `{"search": "hello", "limit": 1}`,
		"read":    `{"id": "` + id + `", "limit": 1}`,
		"open":    `{"id": "` + id + `"}`,
		"models":  `{}`,
		"sign-in": `{}`,
	}
	for verb, query := range queries {
		wantOutput(t, shapeOf(t, plugin.ask(u, verb, query), ""), releasedShape(t, "the plugin's "+verb))
	}
	wantContains(t, "the conversation", plugin.ask(u, "read", queries["open"]), "You said: Hello, garden.")
}

func TestStoredOpenClawPluginDescribesImages(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	plugin := u.startGateway(pluginOf2b00d79)
	writeFile(t, filepath.Join(u.work, "image"), pngHeader)
	args := slices.Concat(plugin.Args, plugin.ImageArgs, []string{"--image=image", "--model=" + plugin.ImageModel})
	wantContains(t, "the description", u.runWith(0, "Describe the image.", args...), "Describe the image.")
	wantContains(t, "agy's prompt", u.recorded("prompt"), ".png")
}

func TestStoredOpenClawPluginCompacts(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	plugin := u.startGateway(pluginOf2b00d79)
	id := plugin.turn(u, "Hello.", "--mcp-mode=off", "--max-resume-bytes=0").session
	stdout := u.runWith(0, "/compact", slices.Concat(plugin.Args, plugin.TurnArgs, []string{"--conversation", id})...)
	lines := strings.Split(strings.TrimSpace(stdout), "\n")
	var result struct{ Wrap struct{ Compacted bool } }
	decode(t, lines[len(lines)-1], &result)
	wantEqual(t, "wrap.compacted", result.Wrap.Compacted, true)
}

func TestStoredPluginsCappedTurnsOutliveAnUpdate(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.needShell()
	own := filepath.Join(u.temp, filepath.Base(u.agy))
	check(t, testkit.CopyProgram(u.agy, own))
	u.agy = own
	plugin := u.startGateway(pluginOf2b00d79)
	// agy updates itself.
	check(t, os.Chtimes(own, time.Time{}, time.Unix(1e9, 0)))
	wantContains(t, "the answer", plugin.turn(u, "Hello.", "--only-tools=", "--ephemeral").answer, "You said: Hello.")
}
