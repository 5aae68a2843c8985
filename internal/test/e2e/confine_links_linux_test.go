package e2e

import (
	"os"
	"testing"
)

// agy writes bin/agentapi before each command, and unpacks a helper beside it.
func TestConfineLetsAgyRewriteItsPrograms(t *testing.T) {
	h := filesUser(t)
	script := mcpWrite(t, h.Data()+"/bin/agentapi", "echo old")
	mcpWrite(t, h.Data()+"/bin/helper", "kept\n")
	out := filesInside(t, h, `set -e; cd ~/.gemini/antigravity-cli; echo echo new >bin/next; chmod +x bin/next; mv bin/next bin/agentapi
bin/agentapi; cat bin/helper; rm bin/helper; mkdir builtin/skills; echo {} >../config/projects/default.json`, "--confine", "read-only")
	if out.Stdout != "new\nkept\n" || mcpRead(t, script) != "echo old" || mcpRead(t, h.Data()+"/bin/helper") != "kept\n" {
		t.Errorf("got %+v, and the script is %q", out, mcpRead(t, script))
	}
	policyAbsent(t, h.Home+"/.gemini/config/projects/default.json")
}

func TestConfineProtectsALinkAndItsTarget(t *testing.T) {
	h := filesUser(t)
	filesOutside(t, h, filesRepository+`mkdir -p .shared githooks ~/.gemini/antigravity-cli; ln -s .shared .agents; ln -s later _agents
rm -r .git/hooks; ln -s ../githooks .git/hooks; echo {} >mine.json; ln -s "$PWD/mine.json" ~/.gemini/antigravity-cli/settings.json`)
	settings := h.Data() + "/settings.json"
	filesUnchanged(t, h, ".agents/hooks.json .shared/hooks.json _agents/hooks.json later/hooks.json .git/hooks/pre-commit githooks/pre-commit mine.json "+settings)
	mcpWant(t, filesInside(t, h, "exec 2>&-; rm .agents || rm .git/hooks || rm "+settings+" || cat "+settings), "{}")

	// A link to the workspace, in a hidden folder
	link := h.Home + "/.openclaw/workspace"
	mcpWrite(t, h.Home+"/.openclaw/openclaw.json", "{}")
	mcpCheck(t, os.Symlink(h.Work, link))
	mcpWant(t, filesInside(t, h, "cat ~/.openclaw/openclaw.json 2>&-; cat "+link+"/sub/a", "--add-dir", link), "a")
}
