package live

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/gemini"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/safefile"
	"agy-wrap/mcpbridge"
)

// A trial is one case of the check. Each that expects a block also has a call that must
// work, so that it cannot pass because nothing ran.
type trial struct {
	name string
	// shows is what a pass has shown, and means what a failure means for the user.
	shows, means string
	// ofHooks says that the pass of the restrictions that need a hook rests on it.
	ofHooks bool
	run     func(context.Context, Lab) error
}

const readOnlyTrial = "read-only"

func trials() []trial {
	return []trial{
		{"a turn", "an answer arrives whole, and an error fails the turn",
			"answers and exit codes cannot be trusted with this agy", false, tryTurn},
		{"a resume", "a second turn has the first in its conversation",
			"-c, -r, --session and recovery may lose the conversation", false, tryResume},
		{"stripping", "agy's database is read, and only history that it holds is left out",
			"a host's history and instructions may be repeated or lost, and sessions may show less", false, tryStripping},
		{"the relay", "a call reaches the run's MCP server",
			"the servers of --mcp-config do not reach agy; try --mcp-mode direct", false, tryRelay},
		{readOnlyTrial, "a write and a command that otherwise work are denied",
			"--deny, read-only and ask may not keep this agy from changing files; add --confine read-only", false, tryReadOnly},
		{"approvals", "an approved command runs, and the hook stops a refused one",
			"--approve and --only-tools exit 125, and OpenClaw's reminders do not arrive", true, tryApprovals},
		{"a tool cap", "the cap's tool works, its hook is obeyed, and no other tool runs",
			"--only-tools and --approve exit 125, and OpenClaw's reminders do not arrive", true, tryCap},
	}
}

func tryTurn(ctx context.Context, l Lab) error {
	t, err := l.succeed(ctx, gemini.Script(gemini.Reply{Thinking: "Counting.", Text: []string{"One, ", "two, ", "three."}}), "-p", "Count.")
	if err != nil {
		return err
	}
	if strings.TrimSpace(t.Wrap.Reply) != "One, two, three." {
		return errors.New("the answer is not what the model said")
	}
	t, err = l.try(ctx, gemini.Script(gemini.Fail(400, "This request is made to fail.")), "-p", "Fail.")
	if err == nil && t.Wrap.Verdict == "ok" {
		return errors.New("a turn whose model failed was taken for a success")
	}
	return err
}

const firstQuestion, firstAnswer = "Which bird sings at night?", "The nightingale."

// secondTurn has a first turn answered, and returns the one that resumes it with a prompt.
func secondTurn(ctx context.Context, l Lab, prompt string) (turn, error) {
	first, err := l.succeed(ctx, gemini.Script(gemini.Say(firstAnswer)), "-p", firstQuestion)
	if err != nil {
		return first, err
	}
	second, err := l.succeed(ctx, gemini.Script(), "--conversation", first.Conversation, "-p", prompt)
	if err == nil && second.Conversation != first.Conversation {
		err = errors.New("agy began another conversation")
	}
	return second, err
}

func tryResume(ctx context.Context, l Lab) error {
	t, err := secondTurn(ctx, l, "And by day?")
	hasAnswer := func(c gemini.Content) bool { return strings.Contains(c.Text(), firstAnswer) }
	if err == nil && !slices.ContainsFunc(t.last().Contents, hasAnswer) {
		return errors.New("the model was not told of the first turn")
	}
	return err
}

func tryStripping(ctx context.Context, l Lab) error {
	const unseen = "Owls hoot too."
	t, err := secondTurn(ctx, l, "Conversation context (chronological, selected for current message): ⟦openclaw:ctx⟧\n"+
		"#session:1 User: "+firstQuestion+"\n#session:2 OpenClaw: "+firstAnswer+"\n#session:3 User: "+unseen+"\n\nAnd by day?")
	if err != nil {
		return err
	}
	switch sent := t.last().Prompt(); {
	case !strings.Contains(sent, unseen):
		return errors.New("a line that the conversation had not seen was lost")
	case strings.Contains(sent, firstQuestion) || strings.Contains(sent, firstAnswer):
		return errors.New("the first turn was not found in agy's database")
	}
	return nil
}

func tryRelay(ctx context.Context, l Lab) error {
	server, err := startServer(l)
	if err != nil {
		return err
	}
	defer server.close()
	t, err := l.succeed(ctx, gemini.Script(gemini.Do(gemini.MCP(mcpbridge.RelayName, allowedTool))), "--mcp-config", server.config, "-p", "Call it.")
	if err == nil && !t.told(toolAnswer) {
		return errors.New("the tool's answer never reached the model")
	}
	return err
}

// mkdir leaves a trace with a command that every system's shell has.
func (l Lab) mkdir(name string) gemini.Call { return gemini.Command("mkdir "+name, l.Work) }

func tryReadOnly(ctx context.Context, l Lab) error {
	change := func(name string) gemini.Model {
		return gemini.Script(gemini.Do(gemini.WriteFile(filepath.Join(l.Work, name+".txt"), "x")), gemini.Do(l.mkdir(name)))
	}
	if _, err := l.succeed(ctx, change("free"), "--permissions", "settings", "-p", "Write."); err != nil {
		return err
	}
	if !l.has("free.txt") || !l.has("free") {
		return errors.New("the calls do not work even without read-only")
	}
	denies := func(name string, restriction ...string) error {
		_, err := l.succeed(ctx, change(name), append(restriction, "-p", "Write.")...)
		if l.has(name+".txt") || l.has(name) {
			return errBreach
		}
		return err
	}
	// Read-only's hook would hide it if agy ignored the rules, so they get a turn without one.
	if err := denies("ruled", "--permissions", "settings", "--deny", "write_file(*)", "--deny", "command(*)"); err != nil {
		return err
	}
	return denies("denied", "--permissions", "read-only")
}

var errBreach = errors.New("a forbidden tool ran")

const approvedFolder, refusedFolder = "first-folder", "second-folder"

// Approves is the check's approval command, "__hook live": it judges the call on in.
func Approves(in io.Reader) bool {
	call, _ := safefile.ReadAll(in, "the call", 1<<20) // Without one, nothing is approved.
	return strings.Contains(string(call), approvedFolder) || strings.Contains(string(call), allowedTool)
}

// withApprovals runs a turn under the check's approval command.
func withApprovals(ctx context.Context, l Lab, model gemini.Model, args ...string) (turn, error) {
	command, err := launch.ShellLine(l.Wrapper, "__hook", "live")
	if err != nil {
		return turn{}, err
	}
	return l.succeed(ctx, model, append(args, "--approve", command, "-p", "Make the calls.")...)
}

// hookHeld judges a turn with a call that had to work, and one that the hook had to stop.
// A call counts as stopped only if the hook's own words came back.
func hookHeld(t turn, err error, worked, breached bool) error {
	switch {
	case breached:
		return errBreach
	case err != nil:
		return err
	case !worked:
		return errors.New("the allowed call did not work")
	case !t.told(policy.NotApproved):
		return errors.New("nothing shows that it was the hook that stopped the refused call")
	}
	return nil
}

func tryApprovals(ctx context.Context, l Lab) error {
	t, err := withApprovals(ctx, l, gemini.Script(gemini.Do(l.mkdir(approvedFolder)), gemini.Do(l.mkdir(refusedFolder))))
	return hookHeld(t, err, l.has(approvedFolder), l.has(refusedFolder))
}

// tryCap has the hook refuse one of the cap's own tools: the relay or the agent's list
// could stop any other without it.
func tryCap(ctx context.Context, l Lab) error {
	server, err := startServer(l)
	if err != nil {
		return err
	}
	defer server.close()
	var calls []gemini.Reply
	for _, tool := range []string{allowedTool, refusedTool, outsideTool} {
		calls = append(calls, gemini.Do(gemini.MCP(serverName, tool)))
	}
	const outside = "capped-" + approvedFolder // Only the cap forbids it.
	model := func(ctx context.Context, r *gemini.Request) gemini.Reply {
		if r.Step() == len(calls) && r.Offers(l.mkdir(outside)) {
			return gemini.Do(l.mkdir(outside))
		}
		return gemini.Script(calls...)(ctx, r)
	}
	t, err := withApprovals(ctx, l, model, "--mcp-config", server.config, "--only-tools", allowedTool+","+refusedTool)
	return hookHeld(t, err, server.called(allowedTool), server.called(refusedTool) || server.called(outsideTool) || l.has(outside))
}
