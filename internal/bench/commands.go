package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"

	"github.com/creack/pty"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A command is one that users call, as it is run in one home.
type command struct {
	// name opens with the words that select the command.
	name string
	Job
}

// commands times each command in a small home, and in one with ten times as much of everything.
func (b *bench) commands() error {
	const size, rounds, allowed = 20, 3, 12.5 // A quarter for noise.
	binaries, err := b.withFake()
	if err != nil {
		return err
	}
	small, errSmall := newSite(binaries, size)
	large, errLarge := newSite(binaries, 10*size)
	if err := errors.Join(errSmall, errLarge); err != nil {
		return err
	}
	var wrong []error
	inSmall := small.commands()
	for i, c := range large.commands() {
		many, few := &c.Job, &inSmall[i].Job
		if err := Measure(rounds, few, many); err != nil {
			wrong = append(wrong, fmt.Errorf("%s: %w", c.name, err))
			continue
		}
		b.Goal(c.name, many.String(), "small home "+few.String(), times(many, few, "the time"), "at most 10x, +25% noise", Ratio(many, few) <= allowed)
	}
	return errors.Join(wrong...)
}

// commands returns those that count the site's conversations before those that add to them.
func (s site) commands() []command {
	return slices.Concat(s.reading(), s.serving(), s.asking(), s.changing(), s.settingUp())
}

func (s site) reading() []command {
	turns := s.steps() / stepsPerTurn
	return []command{
		s.command("version", Has("agy-wrap ")),
		s.command("help", Has("Commands:")),
		s.command("help settings", Has("--max-prompt-bytes")),
		s.command("completion bash", Has("complete -o default")),
		s.command("completion man", Has(".TH ")),
		s.command("__complete", Holds("name-", s.size), "fish", "--session", "").named("Tab after --session"),
		s.command("config", Has("max-prompt-bytes")),
		s.command("families", Has("gemini-3.1-pro")),
		s.command("quota", Has("Gemini")),
		s.command("doctor", Has(s.Agy)),
		s.command("doctor --live", Has("a resume")),
		s.command("sessions list", Holds("\n", 1+20)),
		s.command("sessions names", Holds("name-", s.size)),
		s.command("sessions search", Holds("Connection Refused", s.needles()), needle),
		s.command("sessions usage --json", Holds(`"id":`, s.conversationCount())),
		s.command("sessions status --all", Holds("\n", 1+10)),
		s.command("sessions status", Has("%"), s.subject),
		s.command("sessions show", Holds("go test ./...", turns), s.subject),
		s.command("sessions export", Holds("go test ./...", turns), s.subject),
		s.command("sessions tasks", Holds("go test ./...", s.parts()), s.subject),
		s.command("sessions artifacts", Holds("plan-", s.parts()), s.subject),
		s.command("sessions subagents --json", Holds(`"id":`, s.parts()), s.subject),
	}
}

// toolArguments are those of serve's tools.
type toolArguments struct {
	Conversation string `json:"conversation,omitempty"`
	FromIndex    int    `json:"from_index,omitempty"`
	Limit        int    `json:"limit,omitempty"`
	Query        string `json:"query,omitempty"`
	Prompt       string `json:"prompt,omitempty"`
	Path         string `json:"path,omitempty"`
	URL          string `json:"url,omitempty"`
}

func (s site) serving() []command {
	tool := func(name string, arguments toolArguments, check func([]byte) error) command {
		c := s.command("serve", check, "--enable", name, "--all-folders", "--allow", "read_url(127.0.0.1)").named("serve: " + name)
		c.Via = calling(name, arguments)
		return c
	}
	return []command{
		tool("list_conversations", toolArguments{}, Holds(`"id":`, 20)),
		tool("search_conversations", toolArguments{Query: needle}, Holds(`"snippet":`, s.needles())),
		tool("read_conversation", toolArguments{Conversation: s.subject}, Has(`"index":100,`)),
		tool("context_status", toolArguments{Conversation: s.subject}, Has(s.subject)),
		tool("quota", toolArguments{}, Has("Gemini")),
		tool("ask", toolArguments{Prompt: "hello"}, Has("You said: hello")),
		tool("describe_image", toolArguments{Path: s.picture()}, Has(`"answer":`)),
		tool("web_search", toolArguments{Query: "beans"}, Has("beans")),
		// The fake agy fetches nothing, and an address needs no lookup.
		tool("read_url", toolArguments{URL: "http://127.0.0.1/beans"}, Has("beans")),
		tool("reset", toolArguments{Conversation: spare}, Has("backups")).after(s.addSpare),
	}
}

func (s site) asking() []command {
	long := s.command("ask", Holds("• \x1b[1mOne", s.size), "hello").named("ask, a long answer on a terminal")
	long.Env, long.Via = s.Env.With("TERM", "xterm"), onTerminal
	long.Before = s.setLongAnswer
	// It needs a key. Without an endpoint the fake agy calls nothing with it.
	lean := s.command("ask --lean", Holds("You said: hello", 1), "--sign-in=key", "hello")
	lean.Env = s.Env.With("GEMINI_API_KEY", "made-up")
	return []command{
		s.command("ask", Holds("You said: hello", 1), "hello"),
		s.command("ask --json", Holds(`"verdict":"ok"`, 1), "hello"),
		lean,
		long,
	}
}

func (s site) changing() []command {
	resetSpare := func() error { return errors.Join(s.addSpare(), s.run("sessions", "reset", spare)) }
	return []command{
		s.command("sessions prune", s.spareIsGone, "--workspace", s.spareWorkspace(), "--yes").after(s.addUnnamedSpare),
		s.command("sessions rm", s.spareIsGone, spare, "--yes").after(s.addSpare),
		s.command("sessions reset", s.spareIsGone, spare).after(s.addSpare),
		s.command("sessions restore", Has("Restored"), "last").after(resetSpare),
		s.command("sessions forget", Has(spare), spare).after(s.addSpare),
	}
}

func (s site) settingUp() []command {
	afresh := func(host, says string) command {
		return s.command("setup "+host, Has(says)).after(func() error { return s.run("setup", host, "--remove") })
	}
	return []command{
		afresh("openclaw", "wrote the plugin"),
		s.command("setup hermes", Has("AGY_WRAP_")),
		s.command("setup pi", Has("AGY_WRAP_")),
		afresh("path", "PATH"),
		afresh("mcp", "added"),
		afresh("context-guard", "Installed"),
	}
}

// command returns the one of this name, with more arguments after its words.
func (s site) command(name string, check func([]byte) error, more ...string) command {
	return command{name, Job{Argv: slices.Concat([]string{s.Wrapper}, strings.Fields(name), more), Dir: s.Work, Env: s.Env, Check: check}}
}

func (c command) named(name string) command {
	c.name = name
	return c
}

func (c command) after(prepare func() error) command {
	c.Before = prepare
	return c
}

// onTerminal gives a command a terminal for all of its output.
func onTerminal(cmd *exec.Cmd) ([]byte, error) {
	cmd.Stderr = nil
	screen, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 100})
	if err != nil {
		return nil, err
	}
	defer screen.Close()
	shown, _ := io.ReadAll(screen) // On Linux it ends in an error.
	return shown, cmd.Wait()
}

// calling runs a command as an MCP server, for one call of a tool.
func calling(tool string, arguments toolArguments) func(*exec.Cmd) ([]byte, error) {
	return func(cmd *exec.Cmd) ([]byte, error) {
		ctx := context.Background()
		server, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
		if err != nil {
			return nil, err
		}
		result, err := server.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
		if err := errors.Join(err, server.Close()); err != nil {
			return nil, err
		}
		if result.IsError {
			said, _ := json.Marshal(result.Content) // It was JSON before.
			return nil, fmt.Errorf("%s failed: %.300s", tool, said)
		}
		return json.Marshal(result.StructuredContent)
	}
}
