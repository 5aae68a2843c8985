package release

import (
	"bufio"
	"strings"
	"testing"
)

// commandLines has every command with each of its flags and choices, except
// those that TestJSONFields, TestFollow and the tests of ask and serve run.
const commandLines = `
sessions
sessions -n 1 --json
sessions list --limit 0 --subagents --workspace . --since 2026-05-01T14:30 --before 90m
sessions list -n 1 -w . --since 2026-05-01 --before 12h
sessions list --since 2w --before 7d
sessions --root ~/.gemini/antigravity-cli list
sessions show
sessions show mai --thinking --raw --full --tail 2
sessions show last --root ~/.gemini/antigravity-cli
sessions search the files --in main --limit 1 --workspace . --since 2w --before 7d
sessions search files -n 1 -w . --role user,assistant,thinking,tool,error,notice,compaction
sessions export
sessions export main --format markdown --thinking
sessions status
sessions status --all -n 1
sessions usage
sessions usage main --by conversation --workspace . --since 2w --before 7d
sessions usage -w .
sessions tasks
sessions artifacts
sessions subagents
sessions reset last
sessions restore
sessions prune --before 30d
sessions prune --before 30d --yes
sessions names
families
families --refresh
quota
quota --group gemini --min 5 --refresh
quota --min 0%
doctor
doctor --live --dry-run
config
version
completion bash
completion zsh
completion fish
completion man
serve
serve --enable ask,describe_image,web_search,read_url,reset
setup openclaw --dry-run --permissions skip
setup openclaw --dry-run --permissions sandbox
setup openclaw --dry-run --permissions settings
setup openclaw --dry-run --permissions read-only
setup openclaw --dry-run --sign-in key
setup openclaw --dry-run --live
setup openclaw --live=false
setup openclaw --remove
setup hermes --dry-run
setup hermes --format sh
setup hermes --format fish
setup hermes --format powershell
setup hermes --format dotenv
setup pi --dry-run
setup pi --format sh
setup pi --format fish
setup pi --format powershell
setup pi --format dotenv
setup path --dry-run --format sh
setup path --dry-run --format fish
setup path --dry-run --format powershell
setup path --remove
setup mcp --dry-run
setup mcp --remove
setup context-guard --context-warn 50 --context-urgent 60
setup context-guard --dry-run
setup context-guard --remove
help sessions show
sessions --help
setup openclaw -h
`

// A flag or a choice that is gone exits 2. A command that is gone would be
// handed to agy.
func TestCommands(t *testing.T) {
	t.Parallel()
	for line := range strings.SplitSeq(strings.TrimSpace(commandLines), "\n") {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			u := userWith(t, "conversations")
			args := strings.Fields(line)
			u.run(args...)
			firstOfAgy, _, _ := strings.Cut(u.recorded("args"), "\n")
			if firstOfAgy == args[0] {
				t.Error("the command went to agy")
			}
		})
	}
}

func TestVersionFlagIsAgys(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("AGYSIM_VERSION", "1.2.16")
	wantEqual(t, "--version", u.run("--version"), "1.2.16\n")
}

func TestFollow(t *testing.T) {
	t.Parallel()
	u := userWith(t, "conversations")
	for _, flag := range []string{"-f", "--follow"} {
		cmd := u.command("sessions", "show", "main", "--json", flag)
		cmd.Stderr = t.Output()
		stdout, err := cmd.StdoutPipe()
		check(t, err)
		check(t, cmd.Start())
		// The command runs until it is stopped. If it fails, the line is empty.
		line, _ := bufio.NewReader(stdout).ReadString('\n')
		_ = cmd.Process.Kill()
		_ = cmd.Wait()

		var item shownItem
		decode(t, line, &item)
		wantEqual(t, "the first item of "+flag, item, shownItem{Role: "user", Text: "List the files."})
	}
}

// A completion script that a user has saved makes these calls.
func TestSavedCompletionScripts(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	calls := [][]string{
		{"__complete", "bash", "agy-wrap sessi", "sessi"},
		{"__complete", "zsh", "sessi"},
		{"__complete", "fish", "sessi"},
	}
	for _, args := range calls {
		wantContains(t, "the reply to "+args[1], u.run(args...), "words\nsessions")
	}
}
