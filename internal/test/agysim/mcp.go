package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxToolName limits "mcp_<server>_<tool>". Longer names vanish.
const maxToolName = 64

// servers is a run's MCP servers. The list may be read once started is closed.
type servers struct {
	list    []*server
	started chan struct{}
	cancel  context.CancelFunc
}

type server struct {
	serverConfig
	client  *mcp.ClientSession // nil: it failed to start
	tools   []string
	eager   []*mcp.Tool // those of tools that ask to be declared
	dropped []string    // offered by the server, but not shown to the model
}

func (s *session) startServers(ctx context.Context) *servers {
	ctx, cancel := context.WithCancel(ctx)
	all := &servers{started: make(chan struct{}), cancel: cancel}
	var starting sync.WaitGroup
	if s.stallMCP {
		s.logf("MCP: 1 server(s) still connecting after 30s: notes")
		starting.Go(func() { <-ctx.Done() })
	}
	for _, config := range s.serverConfigs() {
		one := &server{serverConfig: config}
		all.list = append(all.list, one)
		starting.Go(func() {
			slow := time.AfterFunc(30*time.Second, func() { s.logf("MCP: 1 server(s) still connecting after 30s: %s", one.Name) })
			defer slow.Stop()
			if err := one.connect(ctx, s.transport(config)); err != nil {
				s.logf("MCP: server %s failed: %v", one.Name, err)
			}
		})
	}
	go func() {
		starting.Wait()
		var seen []string
		for _, one := range all.visible() {
			for _, tool := range one.tools {
				seen = append(seen, one.Name+"/"+tool)
			}
		}
		s.record.set("tools", lines(seen))
		close(all.started)
	}()
	return all
}

func (s *session) transport(c serverConfig) mcp.Transport {
	if c.Command == "" {
		client := &http.Client{Transport: withHeaders(c.Headers)}
		return &mcp.StreamableClientTransport{Endpoint: cmp.Or(c.ServerURL, c.URL), HTTPClient: client, MaxRetries: -1}
	}
	cmd := exec.Command(c.Command, c.Args...)
	cmd.Dir = absolute(s.commandDir(), c.Cwd)
	cmd.Env = cmd.Environ()
	if s.knobs.on("MCP_NO_ENV") {
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	}
	for name, value := range c.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Stderr, cmd.WaitDelay = serverLog{s, c.Name}, time.Second
	return &mcp.CommandTransport{Command: cmd, TerminateDuration: time.Second}
}

// serverLog copies a server's stderr to the log.
type serverLog struct {
	session *session
	name    string
}

func (l serverLog) Write(p []byte) (int, error) {
	l.session.logf("MCP: %s: %s", l.name, strings.TrimSpace(string(p)))
	return len(p), nil
}

type withHeaders map[string]string

func (h withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range h {
		request.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(request)
}

func (s *server) connect(ctx context.Context, transport mcp.Transport) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout(300*time.Second))
	defer cancel()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "agysim", Version: "1"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	for tool, err := range client.Tools(ctx, nil) {
		switch {
		case err != nil:
			return errors.Join(err, client.Close())
		case s.admits(tool.Name) && hasObjectRoot(jsonLine(tool.InputSchema)):
			s.tools = append(s.tools, tool.Name)
			if tool.Meta["antigravity/alwaysLoad"] == true {
				s.eager = append(s.eager, tool)
			}
		default:
			s.dropped = append(s.dropped, tool.Name)
		}
	}
	s.client = client
	return nil
}

func (s *server) admits(tool string) bool {
	return len("mcp_"+s.Name+"_"+tool) <= maxToolName && !slices.Contains(s.DisabledTools, tool) &&
		(len(s.EnabledTools) == 0 || slices.Contains(s.EnabledTools, tool))
}

func (s *servers) wait(ctx context.Context) error {
	select {
	case <-s.started:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

func (s *servers) stop() {
	s.cancel()
	<-s.started
	var stopping sync.WaitGroup
	for _, one := range s.list {
		if one.client != nil {
			stopping.Go(func() { _ = one.client.Close() }) // how a server ends is not agy's concern
		}
	}
	stopping.Wait()
}

func (s *servers) visible() []*server {
	return slices.DeleteFunc(slices.Clone(s.list), func(one *server) bool { return one.client == nil || one.hidden })
}

func (s *servers) named(name string) *server {
	for _, one := range s.visible() {
		if one.Name == name {
			return one
		}
	}
	return nil
}

// offering is the name of the first server that has the tool, or "".
func (s *servers) offering(tool string) string {
	for _, one := range s.visible() {
		if slices.Contains(one.tools, tool) {
			return one.Name
		}
	}
	return ""
}

// check refuses a call that agy would not send. A tool that the server never listed is
// sent, because agy can know of it from its cache of earlier runs.
func (s *servers) check(call mcpCall) error {
	one := s.named(call.ServerName)
	switch {
	case call.ServerName == "":
		return fmt.Errorf("no MCP server has the tool %q", call.ToolName)
	case one == nil:
		return fmt.Errorf("unknown MCP server %q", call.ServerName)
	case !one.admits(call.ToolName) || slices.Contains(one.dropped, call.ToolName):
		return fmt.Errorf("unknown tool %q on MCP server %q", call.ToolName, call.ServerName)
	}
	return nil
}

func (t *turn) callMCP(call mcpCall) (string, error) {
	one := t.servers.named(call.ServerName)
	limit := one.timeout(180 * time.Second)
	if t.knobs.broken("call-timeout") {
		limit = 10 * time.Millisecond
	}
	ctx, cancel := context.WithTimeout(t.ctx, limit)
	defer cancel()
	params := &mcp.CallToolParams{Name: call.ToolName, Meta: mcp.Meta{"antigravity.google/conversation_id": t.conversation.ID}}
	if isObject(call.Arguments) {
		params.Arguments = call.Arguments
	}
	if t.version.from("1.4.4") {
		params.Meta["antigravity.google/root_conversation_id"] = t.conversation.ID
	}
	answer, err := one.client.CallTool(ctx, params)
	if err != nil {
		return "", err
	}
	var parts []string
	for _, content := range answer.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			parts = append(parts, content.Text)
		case *mcp.ImageContent:
			parts = append(parts, fmt.Sprintf("[%s, %d bytes]", content.MIMEType, len(content.Data)))
		default:
			parts = append(parts, strings.TrimSpace(string(jsonLine(content))))
		}
	}
	text := strings.Join(parts, "\n")
	if answer.IsError {
		return "", errors.New(text)
	}
	return text, nil
}
