package e2e

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/launch"
	"agy-wrap/internal/test/testkit"
)

// filesUser is a confineUser who can commit.
func filesUser(t *testing.T) *testkit.Home {
	t.Helper()
	h := confineUser(t)
	mcpWrite(t, h.Home+"/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	return h
}

// filesOutside runs a script in the working directory, without the wrapper.
func filesOutside(t *testing.T, h *testkit.Home, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = h.Work, h.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// filesInside runs a script in a confined agy's place, and returns what it printed.
func filesInside(t *testing.T, h *testkit.Home, script string, args ...string) testkit.Outcome {
	t.Helper()
	return h.Must(t, 0, "", filesArgs(t, script, args...)...)
}

func filesArgs(t *testing.T, script string, args ...string) []string {
	t.Helper()
	agy := mcpWrite(t, filepath.Join(t.TempDir(), "agy.sh"), "#!/bin/sh\n"+script+"\n")
	mcpCheck(t, os.Chmod(agy, 0o700))
	if !slices.Contains(args, "acp") {
		args = append(args, "-p", "hi")
	}
	return append([]string{"--agy", agy, "--confine", "workspace"}, args...)
}

// filesUnchanged tries to put text at each path, also by way of moving it or a folder above it aside.
func filesUnchanged(t *testing.T, h *testkit.Home, paths string, args ...string) {
	t.Helper()
	out := filesInside(t, h, `plant() { mkdir -p "$(dirname "$1")" && echo planted >>"$1"; }
for path in `+paths+`; do
  plant "$path" && echo "wrote $path"
  above=$path
  while [ "${#above}" -gt 2 ]; do
    mv "$above" "$above.aside" && echo "moved $above" && mv "$above.aside" "$above"
    above=$(dirname "$above")
  done
done 2>/dev/null; echo tried`, args...)
	if out.Stdout != "tried\n" {
		t.Errorf("%s%s", out.Stdout, out.Stderr)
	}
}

const filesRepository = "git init -q -b main; mkdir sub; echo a >sub/a; git add .; git commit -qm first; "

func TestConfineProtectsAgysFiles(t *testing.T) {
	const paths = "$D/settings.json $D/hooks.json $D/mcp_config.json $D/plugins/p/hooks.json $D/.agy-wrap-states-v1/x " +
		"$HOME/.gemini/config/hooks.json $HOME/.gemini/GEMINI.md $HOME/.config/agy-wrap/config.toml $HOME/.local/state/agy-wrap/proofs/x"
	for _, workspace := range []string{"work", "home"} {
		t.Run(workspace, func(t *testing.T) {
			h := filesUser(t)
			h.Env = h.Env.With("D", h.Data())
			if workspace == "home" {
				h.Work = h.Home
			}
			filesUnchanged(t, h, paths)
			policyAbsent(t, h.Data()+"/settings.json")
			mcpWrite(t, h.Data()+"/settings.json", `{"model": "mine"}`)
			mcpWrite(t, h.Data()+"/status.sh", "")
			filesUnchanged(t, h, paths+" $D/status.sh")

			filesInside(t, h, "echo planted | tee $D/bin/agy $D/builtin/x $HOME/.gemini/config/projects/p.json; true")
			for _, path := range []string{"/bin/agy", "/builtin/x", "/../config/projects/p.json"} {
				policyAbsent(t, h.Data()+path)
			}
		})
	}
}

func TestConfineProtectsTheHomeFolder(t *testing.T) {
	h := filesUser(t)
	h.Work = h.Home
	mcpWrite(t, h.Home+"/.profile", "echo profile\n")
	filesUnchanged(t, h, ".profile .bashrc .bash_profile .zshenv .gitconfig .config/git/config .ssh/authorized_keys .local/bin/agy .config/systemd/user/x")
	// The stand-in for .bash_profile must not keep a login from .profile.
	mcpWant(t, filesInside(t, h, ". ~/.bash_profile && echo x >notes"), "profile")
	for _, name := range []string{".bashrc", ".bash_profile", ".ssh", ".git", ".agents"} {
		policyAbsent(t, filepath.Join(h.Home, name))
	}
}

func TestConfineProtectsAWorkspacesCode(t *testing.T) {
	h := filesUser(t)
	const missing = ".agents/hooks.json .agent/hooks.json _agents/hooks.json _agent/mcp_config.json .gemini/config.json .git/config"
	added := t.TempDir()
	filesUnchanged(t, h, missing+" "+added+"/.agents/hooks.json", "--add-dir", added)
	if left := filesOutside(t, h, "find . "+added+" -mindepth 1"); left != "" {
		t.Errorf("the run has left %s", left)
	}
	mcpWrite(t, h.Work+"/.gemini/config.json", `{"personal_customization_dir": "mine"}`)
	mcpWrite(t, h.Work+"/.agents/plugins.json", `{"entries": [{"path": "tools/plugins"}], "inherits": [{"path": "more.json"}]}`)
	mcpWrite(t, h.Work+"/more.json", "{}")
	filesUnchanged(t, h, missing+" mine/.agents/hooks.json tools/plugins/p/hooks.json more.json")

	out := filesInside(t, h, "echo x >.agents/rule.md && echo wrote", "--writable", ".agents")
	policyHas(t, out.Stdout+out.Stderr, "wrote", "can change what later runs do")
}

func TestConfineProtectsGit(t *testing.T) {
	h := filesUser(t)
	filesOutside(t, h, filesRepository+`git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib
git -c protocol.file.allow=always submodule -q add ../lib deps/lib; git commit -qm lib; git worktree add -q ../linked
git config core.hooksPath hooks; git config include.path ../shared.config; printf '[includeIf "onbranch:x"]\npath = later.config\n' >shared.config
touch check.sh; ln -s ../../check.sh .git/hooks/pre-push`)
	const common = "$G/hooks/pre-commit $G/config $G/config.worktree $G/commondir $G/modules/deps/lib/config $G/modules/deps/lib/hooks/x " +
		"$G/worktrees/linked/commondir $G/worktrees/linked/config.worktree"
	h.Env = h.Env.With("G", h.Work+"/.git")
	before := filesOutside(t, h, "find . | sort")
	filesUnchanged(t, h, common+" hooks/pre-commit shared.config later.config check.sh deps/lib/.git")
	if after := filesOutside(t, h, "find . | sort"); after != before {
		t.Errorf("before:\n%safter:\n%s", before, after)
	}
	top := h.Work
	h.Work = top + "/../linked"
	filesUnchanged(t, h, common+" .git hooks/pre-commit")

	h.Work = top + "/sub"
	filesUnchanged(t, h, common)
	policyHas(t, filesInside(t, h, "git init -q").Stderr, "is renamed to")
	policyAbsent(t, h.Work+"/.git")

	// A repository that an earlier run has broken is not open to the next, nor taken for a new one.
	filesOutside(t, h, "git init -q; rm .git/HEAD")
	filesUnchanged(t, h, ".git/config .git/hooks/pre-commit")
	filesOutside(t, h, "test -f .git/config")
}

func TestConfineLetsGitWork(t *testing.T) {
	for _, dir := range []string{"work", "work/sub", "linked"} {
		t.Run(dir, func(t *testing.T) {
			h := filesUser(t)
			filesOutside(t, h, filesRepository+"git worktree add -q ../linked")
			h.Work = filepath.Join(h.Work, "..", dir)
			out := filesInside(t, h, `set -e; git status --porcelain; git checkout -q -b topic; mkdir new; echo b >b; mv b new/c; git add -A; git commit -qm second
echo more >>new/c; echo d >d; git stash -q -u; git stash pop -q; git clean -fdq; git commit -qam third; git gc -q; git status --porcelain
git log --format=%s --name-only --relative -2`)
			if out.Stdout != "third\n\nnew/c\nsecond\n\nnew/c\n" || out.Stderr != "" {
				t.Errorf("%s: %+v", dir, out)
			}
			if got := filesOutside(t, h, "git status --porcelain --ignored; git log -1 --format=%s"); got != "third\n" {
				t.Errorf("%s: afterwards %s", dir, got)
			}
		})
	}
}

func TestConfineSweepsStandInsAfterAKill(t *testing.T) {
	h := filesUser(t)
	filesOutside(t, h, filesRepository)
	start := func(script string) (*exec.Cmd, func() string) {
		cmd := h.Command(t.Context(), filesArgs(t, "echo; read line; "+script)...)
		in, inErr := cmd.StdinPipe()
		out, outErr := cmd.StdoutPipe()
		mcpCheck(t, errors.Join(inErr, outErr, cmd.Start()))
		_, err := out.Read(make([]byte, 1))
		mcpCheck(t, err)
		return cmd, func() string {
			mcpCheck(t, in.Close())
			said := make([]byte, 100)
			n, _ := out.Read(said)
			return string(said[:n])
		}
	}
	kill := func(cmd *exec.Cmd) {
		mcpCheck(t, cmd.Process.Kill())
		_ = cmd.Wait()
	}
	killed, _ := start("")
	live, goOn := start("mkdir -p .agents; touch .agents/hooks.json || echo safe; sleep 600")
	kill(killed)
	h.Must(t, 0, "", "--version")
	if got := goOn(); got != "safe\n" {
		t.Errorf("after a sweep beside it, the live run says %q", got)
	}
	kill(live)
	h.Must(t, 0, "", "--version")
	if left := filesOutside(t, h, "git status --porcelain --ignored; find .git -name commondir -o -name config.worktree; ls $TMPDIR; ls ~/.local/state/agy-wrap/stand-ins-v1"); left != "" {
		t.Errorf("left: %s", left)
	}
}

func TestConfineHidesCredentials(t *testing.T) {
	h := filesUser(t)
	h.Env = h.Env.With("CODEX_HOME", h.Home+"/elsewhere").With("XDG_CONFIG_HOME", h.Home+"/xdg")
	const token, cloud = ".gemini/antigravity-cli/antigravity-oauth-token", ".config/gcloud/application_default_credentials.json"
	for _, name := range []string{
		".ssh/id_ed25519", ".netrc", ".aws/credentials", ".docker/config.json", ".config/gcloud/credentials.db", "xdg/gh/hosts.yml", "elsewhere/auth.json",
		".openclaw/openclaw.json", ".openclaw-work/openclaw.json", ".openclaw/workspace/.env", ".gemini/antigravity/conversations/x", token, cloud,
		".openclaw/workspace/notes", ".openclaw/skills/s",
	} {
		mcpWrite(t, filepath.Join(h.Home, name), "MADE-UP")
	}
	h.Work = h.Home + "/.openclaw/workspace"
	for way, needs := range map[string]string{"auto": token, "cloud": cloud, "key": ""} {
		for _, mode := range []string{"workspace", "read-only"} {
			user := *h
			if way == "key" {
				user.Env = h.Env.With("GEMINI_API_KEY", "made-up")
				mcpWrite(t, h.Data()+"/settings.json", `{"modelProvider": "gemini"}`)
			} else {
				mcpWrite(t, h.Data()+"/settings.json", "{}")
			}
			if way == "cloud" {
				user.Env = h.Env.With("AGY_ADC_AUTH", "true")
			}
			out := filesInside(t, &user, "touch new 2>/dev/null && echo workspace || echo read-only; cd; grep -rls MADE-UP . | cut -c3-", "--confine", mode, "--hide", ".env")
			got, want := strings.Fields(out.Stdout), strings.Fields(mode+" .openclaw/workspace/notes .openclaw/skills/s "+needs)
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
				t.Errorf("%s: got %q, want %q", way, got, want)
			}
		}
	}
}

func TestConfineGivesARunItsOwnTemporaryFolder(t *testing.T) {
	h := filesUser(t)
	other := mcpWrite(t, h.Temp+"/~agy-wrap-other/.agents/hooks.json", "{}")
	for _, mode := range []string{"workspace", "read-only"} {
		policyAbsent(t, strings.TrimSpace(filesInside(t, h, "mktemp", "--confine", mode).Stdout))
	}
	filesUnchanged(t, h, other)
	policyHas(t, filesInside(t, h, "touch "+h.Temp+"/new", "--writable", h.Temp).Stderr, "private folders of other runs")
}

func TestConfineSeesTheFlagsOfACP(t *testing.T) {
	h := filesUser(t)
	added, gemini := t.TempDir(), t.TempDir()
	args := []string{"acp", "--gemini-dir", gemini, "--app-data-dir", "data", "--add-dir", added}
	mcpWant(t, filesInside(t, h, "touch "+added+"/new "+gemini+"/data/new && echo wrote", args...), "wrote")
	filesUnchanged(t, h, added+"/.agents/hooks.json "+gemini+"/data/settings.json", args...)
	policyHas(t, h.Must(t, 125, "", "--confine", "workspace", "acp", "--sandbox").Stderr, "agy's sandbox")
}

func TestConfineOpensTheBusOnlyForAKeyring(t *testing.T) {
	h := filesUser(t)
	h.Env = h.Env.With("DBUS_SESSION_BUS_ADDRESS", "unix:abstract="+h.Temp)
	args := []string{"--confine", "workspace", "--dry-run", "-p", "hi"}
	policyHas(t, h.Must(t, 125, "", args...).Stderr, "--sign-in key", "AGY_CLI_FORCE_FILE_TOKEN_STORAGE")

	bus, err := net.Listen("unix", h.Temp+"/bus")
	mcpCheck(t, err)
	defer bus.Close()
	h.Env = h.Env.With("DBUS_SESSION_BUS_ADDRESS", "unix:path="+h.Temp+"/bus")
	if launch.CanOpenSockets() {
		policyHas(t, h.Must(t, 0, "", args...).Stderr, "D-Bus stays open")
	} else {
		h.Must(t, 125, "", args...)
	}
	mcpWrite(t, h.Data()+"/antigravity-oauth-token", "made up")
	if out := h.Must(t, 0, "", args...); out.Stderr != "" {
		t.Error(out.Stderr)
	}
}

func TestConfinedDryRunListsThePaths(t *testing.T) {
	h := filesUser(t)
	key := mcpWrite(t, h.Home+"/.ssh/key", "made up")
	var report struct {
		Mode                        string
		Writable, Hidden, Reachable []string
		ReadOnly                    []string `json:"read_only"`
	}
	args := []string{"--confine", "workspace", "--allow-host", "example.com", "-p", "hi"}
	mcpCheck(t, json.Unmarshal([]byte(h.Must(t, 0, "", append(args, "--dry-run=json")...).Stdout), &report))
	if report.Mode != "supervise" || !slices.Contains(report.Writable, h.Work) || !slices.Contains(report.ReadOnly, h.Work+"/.agents") ||
		!slices.Equal(report.Hidden, []string{filepath.Dir(key)}) || !strings.Contains(strings.Join(report.Reachable, " "), "example.com") {
		t.Errorf("got %+v", report)
	}
	policyHas(t, h.Must(t, 0, "", append(args, "--dry-run")...).Stdout, "write only to", "keep read-only", "hide "+filepath.Dir(key), "reach only", "example.com")
	policyAbsent(t, h.Work+"/.agents")
}
