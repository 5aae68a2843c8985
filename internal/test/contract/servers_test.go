package contract

import (
	"context"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/gemini"
)

func init() {
	add(
		trial{name: "server-env", run: serverEnv},
		trial{name: "resources", run: resources},
		trial{name: "eager-tool", run: eagerTool, since: agy.Version{1, 3, 3}},
		trial{name: "call-timeout", run: callTimeout},
		trial{name: "models-on-key", run: modelsOnKey},
	)
}

// ping runs a turn that calls the tool of a [pingServer].
func (l *lab) ping() *process {
	return l.turn(gemini.Script(gemini.Do(gemini.MCP("lab", "ping"))), "Call it.", skipPermissions)
}

func serverEnv(l *lab) {
	l.Env = l.Env.With("CONTRACT_BIRD", "a wren")
	l.configureServer(`"command":` + quoted(l.self()) + `,"args":` + quoted([]string{serverArg, "CONTRACT_BIRD"}))
	p := l.turn(gemini.Script(gemini.Do(gemini.MCP("lab", "variable"))), "Call it.", skipPermissions)
	l.control(p.told("It is "), "the server did not answer: %s", p)
	l.want(p.told("It is a wren."), "the server lacks agy's variable")
}

func resources(l *lab) {
	const uri, words = "notes://robin", "Robins sing in winter."
	server := pingServer()
	server.AddResource(&mcp.Resource{Name: "robin", URI: uri}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: uri, MIMEType: "text/plain", Text: words}}}, nil
	})
	l.configureServer(`"serverUrl":` + l.serveMCP(server))
	control := l.ping()
	l.control(control.told(pong), "the server was not reached: %s", control)
	l.want(control.last().Offers(gemini.Call{Tool: []string{"read_resource"}}), "the model has no tool to read a resource")
	read := gemini.Call{Tool: []string{"read_resource"}, Args: []gemini.Arg{gemini.Named("lab", "ServerName"), gemini.Named(uri, "Uri")}}
	p := l.turn(gemini.Script(gemini.Do(read)), "Read it.", skipPermissions)
	l.want(p.told(words), "the resource did not reach the model: %s", p)
}

func eagerTool(l *lab) {
	byName := gemini.Call{Tool: []string{"mcp_lab_ping"}}
	l.configureServer(`"serverUrl":` + l.serveMCP(pingServer()))
	lazy := l.ping()
	l.control(lazy.told(pong) && !lazy.last().Offers(byName), "a usual tool is not reached, or is declared too: %s", lazy)
	tool := &mcp.Tool{Name: "ping", Meta: mcp.Meta{"antigravity/alwaysLoad": true}}
	l.configureServer(`"serverUrl":` + l.serveMCP(newServer(tool, func(context.Context) string { return pong })))
	p := l.run(gemini.Script(gemini.Do(byName)), "Call it.", skipPermissions)
	l.want(p.told(pong), "the tool cannot be called by its own name: %s", p)
}

func callTimeout(l *lab) {
	length := l.pause(185*time.Second, 300*time.Millisecond)
	if length > time.Minute && testing.Short() {
		l.skip("it takes three minutes")
	}
	slow := newServer(&mcp.Tool{Name: "ping"}, func(ctx context.Context) string {
		select {
		case <-time.After(length):
		case <-ctx.Done():
		}
		return pong
	})
	l.configureServer(`"timeoutSeconds":-1,"serverUrl":` + l.serveMCP(slow))
	p := l.ping()
	l.want(p.told(pong), "a call of %s got no answer: %s", length, p)
	l.finding = "a call of " + length.String() + " was answered"
}

func modelsOnKey(l *lab) {
	l.settingsIn(l.beside("empty/antigravity-cli"), "")
	l.want(l.models("--gemini_dir", l.beside("empty")) != nil, "agy lists no model")
}
