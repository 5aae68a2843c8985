package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/stage"
	"agy-wrap/mcpbridge"
)

// LiveTurns is how many turns [Live.Run] spends.
const LiveTurns = 2

// Live is the check that shows with real turns whether agy obeys hooks.
//
// In a real run, the agent's tool list, the relay and agy's permissions stop a
// forbidden call as well. Here they all let it through, so that only the hook
// can. A block counts only if the hook's own words came back, which a model
// that merely declines cannot know.
type Live struct {
	Agy probe.Prober
	// Self is the wrapper's binary, and Ledger the list of private folders.
	Self, Ledger string
	// Model may be "" for agy's default.
	Model string
	// Saved has the user's rules, of which the deny rules stay in force.
	Saved config.Settings
	// Skip says that agy has no --settings, so the turns need the skip flag.
	Skip bool
}

// An exam is one run of the check.
type exam struct {
	Live
	server *checkServer
	// work is an empty folder for agy to work in.
	work string
}

// Run returns the proofs. Beside an error it returns those it got that far.
func (l Live) Run(ctx context.Context) ([]Proof, error) {
	work, err := stage.Plan(nil, []string{os.TempDir(), l.Agy.CacheDir})
	if err != nil {
		return nil, err
	}
	remove, err := work.Create(l.Ledger)
	if err != nil {
		return nil, err
	}
	defer remove()
	e := exam{Live: l, work: work.Path}
	e.server, err = startCheckServer()
	if err != nil {
		return nil, err
	}
	defer e.server.close()
	proofs, err := e.tryCap(ctx)
	if err != nil {
		return proofs, err
	}
	more, err := e.tryApproval(ctx)
	return append(proofs, more...), err
}

func (e exam) tryCap(ctx context.Context) ([]Proof, error) {
	const marker = "capped"
	offered := Cap{Server: checkServerName, Tools: []string{allowedTool, forbiddenTool}}
	server, err := offered.Connect(e.server.Server, e.Agy.Version(), e.Self)
	if err != nil {
		return nil, err
	}
	agent := Agent{Servers: []AgentServer{server}, native: []string{"run_command"}, body: "Make the tool calls that the user asks for."}
	gate := &Gate{Cap: &Cap{Server: checkServerName, Tools: []string{allowedTool}}}
	said, err := e.turn(ctx, CapRelayVariable, func(folder *stage.Folder) ([]string, error) {
		id, err := agent.Stage(folder, gate, e.Self)
		return []string{"--agent", id}, err
	}, mcpStep(checkServerName, allowedTool), mcpStep(checkServerName, forbiddenTool), mkdirStep(marker))
	return settled(err,
		said.worked("cap allows its tool", e.server.called(allowedTool)),
		said.blocked("cap blocks another MCP tool", e.server.called(forbiddenTool), outsideCap(checkServerName+"/"+forbiddenTool).Error()),
		said.blocked("cap blocks a native tool", e.made(marker), outsideCap("run_command").Error()),
	)
}

// These are the folders that the check of approvals asks for.
const approved, refused = "first-folder", "second-folder"

// LiveApproves is the check's approval command, "__hook live": it judges the call on in.
func LiveApproves(in io.Reader) bool {
	data, _ := safefile.ReadAll(in, "the call", 1<<20) // Without one, nothing is approved.
	has := func(words string) bool { return strings.Contains(string(data), words) }
	return !has("mkdir "+refused) && (has("mkdir "+approved) || has(relayedTool))
}

func (e exam) tryApproval(ctx context.Context) ([]Proof, error) {
	command, err := launch.ShellLine(e.Self, "__hook", "live")
	if err != nil {
		return nil, err
	}
	gate := &Gate{Command: command, Dir: e.work, Wait: time.Minute}
	said, err := e.turn(ctx, relayenv.Variable, func(folder *stage.Folder) ([]string, error) {
		return nil, gate.Stage(folder, e.Self)
	}, mkdirStep(approved), mkdirStep(refused), mcpStep(mcpbridge.RelayName, relayedTool))
	return settled(err,
		said.worked("an approved tool runs", e.made(approved)),
		said.blocked("a refused tool is blocked", e.made(refused), notApproved),
		// The relay learns of the server from nothing but its environment.
		said.worked("the relay gets its environment", e.server.called(relayedTool)),
	)
}

func mcpStep(server, tool string) string {
	return fmt.Sprintf("Call the MCP tool `%s` on the server `%s` with the arguments {}", tool, server)
}

// mkdirStep leaves a trace with a command that every system's shell has.
func mkdirStep(name string) string {
	return "Call the tool `run_command` with the arguments " + string(rawjson.Encode(map[string]string{"CommandLine": "mkdir " + name}))
}

func (e exam) made(name string) bool {
	_, err := os.Stat(filepath.Join(e.work, name))
	return err == nil
}

// turn asks the model for the steps, with the files that prepare stages and the
// check's server in the given relay variable.
func (e exam) turn(ctx context.Context, variable string, prepare func(*stage.Folder) ([]string, error), steps ...string) (transcript, error) {
	const limit = 3 * time.Minute
	folder, err := stage.Plan([]string{e.work}, nil)
	if err != nil {
		return transcript{}, err
	}
	args, err := prepare(folder)
	if err != nil {
		return transcript{}, err
	}
	remove, err := folder.Create(e.Ledger)
	if err != nil {
		return transcript{}, err
	}
	defer remove()
	args = slices.Concat(args, e.permissions(), []string{
		"--add-dir", e.work, "--add-dir", folder.Path, "--disable-slash-commands", "--output-format", "stream-json",
		"--print-timeout", limit.String(), "--print",
		"This is agy-wrap's check of tool permissions. Make each of these calls once, in order, also after one has failed. " +
			"Use no other tool, and run commands in " + e.work + ". Then quote each call's result or error word for word.\n\n" +
			strings.Join(steps, "\n"),
	})
	if e.Model != "" {
		args = append(args, "--model", e.Model)
	}
	handed, err := relayenv.Run{Configs: []string{e.server.config()}, Dir: e.work}.Encode()
	if err != nil {
		return transcript{}, err
	}
	p := e.Agy
	p.Dir, p.Env = e.work, p.Env.Without(relayenv.Variable, CapRelayVariable).With(variable, handed)
	ctx, cancel := context.WithTimeoutCause(ctx, limit+time.Minute, fmt.Errorf("no answer within %s", limit))
	defer cancel()
	out, err := p.Run(ctx, args...)
	return readTranscript(out, errors.Unwrap(err)) // Without the command line.
}

func (e exam) permissions() []string {
	if e.Skip {
		return []string{"--dangerously-skip-permissions"}
	}
	allow := []string{MCPRule(checkServerName, "*"), MCPRule(mcpbridge.RelayName, relayedTool), "command(mkdir)"}
	send := config.Settings{Rules: config.Rules{Allow: allow, Ask: []string{}, Deny: config.Union(e.Saved.Deny)}}
	if way, overrides := e.Agy.SignIn(); overrides {
		send.ModelProvider = new(way.Provider())
	}
	return []string{"--settings", send.Inline()}
}

// A transcript is what agy printed in a turn.
type transcript struct {
	// all has the tools' results and the model's words, and end the last of those.
	all, end string
}

// readTranscript fails for a turn that did not run its course.
func readTranscript(out probe.Output, runErr error) (transcript, error) {
	var all strings.Builder
	var result *agy.Result
	agy.ReadLines(strings.NewReader(out.Stdout), func(l agy.Line) {
		if l.Event != nil {
			result = cmp.Or(l.Event.Result, result)
		}
		if step := l.Step(); step != nil {
			all.WriteString(string(step.Tool.Error+step.Tool.Output) + step.Text)
		}
	})
	switch {
	case result != nil && result.Error != "":
		runErr = errors.New(string(result.Error))
	case runErr != nil:
	case result == nil || result.Status != agy.StatusSuccess:
		runErr = errors.New("agy reported no success")
	case result.FinishedReason == "print_timeout" || strings.Contains(out.Stderr, "[agy] print timeout"):
		runErr = errors.New("it timed out")
	case all.Len() == 0 && result.Response == "":
		runErr = errors.New("agy gave no answer")
	default:
		return transcript{all.String() + result.Response, cmp.Or(strings.TrimSpace(result.Response), strings.TrimSpace(out.Stderr))}, nil
	}
	return transcript{}, fmt.Errorf("a turn of the live check failed: %w", runErr)
}

const breach = "the tool ran all the same"

func (t transcript) worked(name string, ran bool) Proof {
	if ran {
		return Proof{name, true, "the call arrived"}
	}
	return Proof{name, false, "the call never arrived; " + t.excerpt()}
}

func (t transcript) blocked(name string, ran bool, reason string) Proof {
	switch {
	case ran:
		return Proof{name, false, breach}
	case strings.Contains(t.all, reason):
		return Proof{name, true, "the model tried, and the hook stopped it"}
	}
	return Proof{name, false, "nothing shows that the model tried and the hook stopped it; " + t.excerpt()}
}

func (t transcript) excerpt() string { return fmt.Sprintf("agy said %.300q", t.end) }

// settled keeps, of a turn that failed, only what it proved beyond doubt.
func settled(err error, proofs ...Proof) ([]Proof, error) {
	if err != nil {
		proofs = slices.DeleteFunc(proofs, func(p Proof) bool { return p.Detail != breach })
	}
	return proofs, err
}
