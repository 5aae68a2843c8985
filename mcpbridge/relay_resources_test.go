package mcpbridge_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"agy-wrap/internal/test/testkit/mcptest"
	"agy-wrap/mcpbridge"
)

// library returns a server with the resources NAME://listed and both://listed, a
// template for NAME://page/N, and the tool "link", which links to both://listed.
// reads counts what it is asked for.
func library(t *testing.T, name string, handler func(*mcptest.Server) http.HandlerFunc) (server mcpbridge.Server, reads *atomic.Int32) {
	s := mcptest.New(name)
	reads = new(atomic.Int32)
	read := func(_ context.Context, req *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		reads.Add(1)
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: req.Params.URI, Text: name}}}, nil
	}
	s.MCP.AddResource(&mcp.Resource{Name: "own", URI: name + "://listed"}, read)
	s.MCP.AddResource(&mcp.Resource{Name: "shared", URI: "both://listed"}, read)
	s.MCP.AddResourceTemplate(&mcp.ResourceTemplate{Name: "page", URITemplate: name + "://page/{n}"}, read)
	s.MCP.AddTool(&mcp.Tool{Name: "link", InputSchema: json.RawMessage(`{"type":"object"}`)}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "see"}, &mcp.ResourceLink{Name: "shared", URI: "both://listed"}}}, nil
	})
	return mcpbridge.Server{Name: name, URL: serveHTTP(t, handler(s))}, reads
}

// resources returns the URIs and then the templates that are on offer.
func (a *agent) resources() string {
	var all []string
	for _, resource := range must(a.ListResources(a.t.Context(), nil)).Resources {
		all = append(all, resource.URI)
	}
	for _, template := range must(a.ListResourceTemplates(a.t.Context(), nil)).ResourceTemplates {
		all = append(all, template.URITemplate)
	}
	return strings.Join(all, " ")
}

func (a *agent) read(uri string) string {
	result, err := a.ReadResource(a.t.Context(), &mcp.ReadResourceParams{URI: uri})
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Contents[0].Text
}

func TestAResourceIsReadFromItsOwnServer(t *testing.T) {
	for _, handler := range []func(*mcptest.Server) http.HandlerFunc{streamableHandler, statelessHandler, sseHandler} {
		one, _ := library(t, "one", streamableHandler)
		two, _ := library(t, "two", handler)
		a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{oldServer(t, `{"name":"t"}`, nil), one, two}})
		if a.InitializeResult().Capabilities.Resources == nil {
			t.Error("the relay declares no resources")
		}
		equal(t, a.resources(), "both://listed one://listed two://listed one://page/{n} two://page/{n}")
		for uri, want := range map[string]string{"one://listed": "one", "two://listed": "two", "two://page/7": "two", "both://listed": "one"} {
			equal(t, a.read(uri), want)
		}
		contains(t, a.read("three://listed"), "no MCP server of this run offers")
		a.call("two_link", "{}")
		equal(t, a.read("both://listed"), "two")
	}
}

func TestARestrictedServerGivesNoResources(t *testing.T) {
	for name, c := range map[string]struct {
		include, exclude []string
		rules            mcpbridge.Rules
		open             bool
	}{
		"a cap":             {include: []string{"link"}},
		"an empty cap":      {include: []string{}},
		"an excluded tool":  {exclude: []string{"echo"}},
		"a denied server":   {rules: mcpbridge.Rules{Deny: []string{"mcp(one)"}}},
		"a denied tool":     {rules: mcpbridge.Rules{Deny: []string{"mcp(one/echo)"}}},
		"denied reading":    {rules: mcpbridge.Rules{Deny: []string{"mcp(one/read_resource)"}}},
		"a denied relay":    {rules: mcpbridge.Rules{Deny: []string{"mcp(agy-wrap/*)"}}},
		"a denied alias":    {rules: mcpbridge.Rules{Deny: []string{"mcp(agy-wrap/echo)"}}},
		"a question":        {rules: mcpbridge.Rules{Ask: []string{"mcp(*)"}}},
		"other tools' rule": {rules: mcpbridge.Rules{Deny: []string{"mcp(two)", "mcp(*/delete)"}}, include: []string{"*"}, open: true},
	} {
		t.Run(name, func(t *testing.T) {
			server, reads := library(t, "one", streamableHandler)
			server.IncludeTools, server.ExcludeTools = c.include, c.exclude
			a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{server}, Rules: func() (mcpbridge.Rules, error) { return c.rules, nil }})
			a.call("link", "{}")
			for _, uri := range []string{"both://listed", "one://listed", "one://page/1"} {
				equal(t, fmt.Sprint(strings.Contains(a.read(uri), "resources are withheld")), fmt.Sprint(!c.open))
			}
			equal(t, fmt.Sprint(a.resources() != "", reads.Load() > 0), fmt.Sprint(c.open, c.open))
		})
	}
}

func TestALinkIsNotFollowedOnceTheRulesAreUnreadable(t *testing.T) {
	server, _ := library(t, "one", streamableHandler)
	var broken atomic.Bool
	a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{server}, Rules: func() (mcpbridge.Rules, error) {
		if broken.Load() {
			return mcpbridge.Rules{}, errors.New("unreadable")
		}
		return mcpbridge.Rules{}, nil
	}})
	a.call("link", "{}")
	equal(t, a.read("both://listed"), "one")
	broken.Store(true)
	contains(t, a.read("both://listed"), "unreadable")
	equal(t, a.resources(), "")
}

func TestResourcesPassUnharmedFromAServerWithoutTools(t *testing.T) {
	const (
		list     = `{"resources":[{"uri":"x:1","size":9007199254740993,"x-new":1e400}]}`
		contents = `{"contents":[{"uri":"x:1","blob":"AP8=","_meta":{"n":9007199254740993}}]}`
		missing  = `"error":{"code":-32002,"message":"none","data":{"n":9007199254740993}}`
	)
	p := &peer{hello: `{"protocolVersion":"2025-06-18","capabilities":{"resources":{}}}`}
	p.post = func(_ http.ResponseWriter, _ *http.Request, m request) string {
		switch m.Method + m.param("uri") {
		case "resources/list":
			return result(m, list)
		case "resources/templates/list":
			return event(fmt.Sprintf(`{"id":%s,"error":{"code":-32601,"message":"no"}}`, m.ID))
		case "resources/readx:1":
			return result(m, contents)
		}
		return event(fmt.Sprintf(`{"id":%s,%s}`, m.ID, missing))
	}
	a := connectRaw(t, p.start(t))
	equal(t, a.ask(`"id":1,"method":"tools/list"`), `"id":1,"result":{"tools":[]}`)
	equal(t, a.ask(`"id":2,"method":"resources/list"`), `"id":2,"result":`+list)
	equal(t, a.ask(`"id":3,"method":"resources/templates/list"`), `"id":3,"result":{"resourceTemplates":[]}`)
	equal(t, a.ask(`"id":4,"method":"resources/read","params":{"uri":"x:1"}`), `"id":4,"result":`+contents)
	equal(t, a.ask(`"id":5,"method":"resources/read","params":{"uri":"x:2"}`), `"id":5,`+missing)
}
