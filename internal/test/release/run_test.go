package release

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// The flags of a run that are not settings, and that agy would not take as they are.
func TestRunFlags(t *testing.T) {
	t.Parallel()
	tests := []struct {
		flags, wantArgs string
	}{
		{"-r main", "--conversation main"},
		{"--resume main", "--conversation main"},
		{"--print-timeout 90", "--print-timeout 90s"},
		{"--model gemini-3.1-pro --effort none", "--effort low"},
		{"--model gemini-3.1-pro --effort ultra", "--effort high"},
		{"--dialect gemini -m gemini-3.1-pro-low", "--model gemini-3.1-pro-low"},
		{"--dialect gemini -o stream-json", "--output-format stream-json"},
		{"--dialect gemini --include-directories .,..", "--add-dir . --add-dir .."},
		{"--dialect gemini --sandbox=none --yolo", "--dangerously-skip-permissions"},
		{"--dialect gemini -y", "--dangerously-skip-permissions"},
		{"--dialect gemini --approval-mode yolo", "--dangerously-skip-permissions"},
		{"--dialect gemini --approval-mode auto_edit", "--mode accept-edits"},
		{"--dialect gemini --approval-mode plan", "--mode plan"},
		{"--dialect gemini --approval-mode default", "-p Hello."},
	}
	for _, test := range tests {
		t.Run(test.flags, func(t *testing.T) {
			t.Parallel()
			u := userWith(t, "conversations")
			u.run(strings.Fields(test.flags + " -p Hello.")...)
			u.wantAgyArgs(test.wantArgs)
		})
	}
}

func TestRunContinuesTheLatest(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("-p", "Hello.")
	id := u.recorded("conversation")
	for _, flags := range []string{"-c", "--continue", "--dialect gemini --resume latest"} {
		u.run(strings.Fields(flags + " -p Again.")...)
		u.wantConversation(id)
	}
}

func TestRunTakesBuiltInAliases(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for alias := range strings.FieldsSeq("flash pro sonnet opus gpt gemini-flash gemini-pro claude-sonnet claude-opus gpt-oss flash-high") {
		// The fake agy refuses a model that it does not list.
		u.run("--model", alias, "-p", "Hello.")
	}
}

func TestRunTakesPromptsFromFiles(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	writeFile(t, filepath.Join(u.work, "ask.txt"), "From a file.")
	u.run("--prompt-file", "ask.txt")
	wantEqual(t, "the prompt of --prompt-file", u.recorded("prompt"), "From a file.")
	u.runWith(0, "From stdin.", "-p", "-")
	wantEqual(t, "the prompt of -p -", u.recorded("prompt"), "From stdin.")
	u.runWith(0, "A diff.", "-p", "Review.", "--stdin")
	wantContains(t, "the prompt of --stdin", u.recorded("prompt"), "Review.", "A diff.")
}

func TestRunAsksTheApprovalProgram(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its approval command is for sh")
	}
	t.Parallel()
	u := userWith(t, "stored/proof-passed")
	u.needShell()
	u.setenv("AGYSIM_SCRIPT", `tool run_command {"CommandLine":"mkdir made"}`)
	u.run("--permissions", "skip", "--approve", "cat > call.json; exit 1", "-p", "Hello.")
	wantGone(t, filepath.Join(u.work, "made"))

	var call struct {
		ConversationID string `json:"conversationId"`
		ToolCall       struct {
			Name string            `json:"name"`
			Args map[string]string `json:"args"`
		} `json:"toolCall"`
	}
	decode(t, readFile(t, filepath.Join(u.work, "call.json")), &call)
	u.wantConversation(call.ConversationID)
	wantEqual(t, "toolCall.name", call.ToolCall.Name, "run_command")
	wantEqual(t, "toolCall.args.CommandLine", call.ToolCall.Args["CommandLine"], "mkdir made")
}
