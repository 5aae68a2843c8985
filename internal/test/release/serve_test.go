package release

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A servedTool is a tool of the release's serve, and a call with all its arguments.
type servedTool struct {
	name      string
	alwaysOn  bool
	arguments string
}

const delegation = `"model": "pro", "thinking": "low", "timeout_seconds": 60`

var servedTools = []servedTool{
	{"list_conversations", true, `{"workspace": "", "limit": 10, "offset": 0}`},
	{"search_conversations", true, `{"query": "files", "conversation": "main", "workspace": "", "limit": 1}`},
	{"read_conversation", true, `{"conversation": "main", "from_index": 1, "limit": 3, "max_item_bytes": 10, "thinking": true}`},
	{"context_status", true, `{"conversation": "main"}`},
	{"quota", true, `{"group": "gemini", "refresh": true}`},
	{"ask", false, `{"prompt": "Hello.", "session": "a", ` + delegation + `}`},
	{"describe_image", false, `{"path": "leaf.png", "question": "What is it?", ` + delegation + `}`},
	{"web_search", false, `{"query": "beans", ` + delegation + `}`},
	{"read_url", false, `{"url": "https://203.0.113.7/", "question": "When?", ` + delegation + `}`},
	{"reset", false, `{"conversation": "main"}`},
}

// serve starts the wrapper's MCP server, for the length of the test.
func (u *user) serve(flags ...string) *mcp.ClientSession {
	u.t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "release", Version: "1"}, nil)
	transport := &mcp.CommandTransport{Command: u.command(append([]string{"serve"}, flags...)...)}
	session, err := client.Connect(u.t.Context(), transport, nil)
	check(u.t, err)
	u.t.Cleanup(func() { _ = session.Close() })
	return session
}

func listTools(t *testing.T, session *mcp.ClientSession) map[string]*mcp.Tool {
	t.Helper()
	tools := map[string]*mcp.Tool{}
	for tool, err := range session.Tools(t.Context(), nil) {
		check(t, err)
		tools[tool.Name] = tool
	}
	return tools
}

// resultShape calls the tool and describes its structured content.
func (tool servedTool) resultShape(t *testing.T) shape {
	t.Helper()
	u := userWith(t, "conversations")
	u.needShell()
	writeFile(t, filepath.Join(u.work, "leaf.png"), pngHeader)
	params := &mcp.CallToolParams{Name: tool.name, Arguments: json.RawMessage(tool.arguments)}
	result, err := u.serve("--enable", "all", "--all-folders").CallTool(t.Context(), params)
	check(t, err)
	if result.IsError {
		t.Fatalf("the call failed: %s", encode(t, result.Content))
	}
	return shapeOf(t, encode(t, result.StructuredContent), "")
}

// A schema is as much of JSON Schema as the release uses.
type schema struct {
	// Type is a name, or a list of names.
	Type       any               `json:"type"`
	Properties map[string]schema `json:"properties"`
	Required   []string          `json:"required"`
	Items      *schema           `json:"items"`
}

// schemaShape describes the values that a decoded JSON Schema allows.
func schemaShape(t *testing.T, decoded any) shape {
	t.Helper()
	var root schema
	decode(t, encode(t, decoded), &root)
	s := shape{}
	s.addSchema("$", root)
	return s
}

func (s shape) addSchema(path string, node schema) {
	types, isList := node.Type.([]any)
	if !isList {
		types = []any{node.Type}
	}
	for _, entry := range types {
		name, _ := entry.(string)
		s.at(path).types[name] = true
	}
	for name, property := range node.Properties {
		s.addSchema(path+"."+name, property)
		s.at(path + "." + name).optional = !slices.Contains(node.Required, name)
	}
	if node.Items != nil {
		s.addSchema(path+"[]", *node.Items)
	}
}

func TestServeOffersToolsByDefault(t *testing.T) {
	t.Parallel()
	offered := listTools(t, newUser(t).serve())
	for _, tool := range servedTools {
		wantEqual(t, tool.name+" is offered", offered[tool.name] != nil, tool.alwaysOn)
	}
}

func TestServeDoesNotDelegateTwice(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.setenv("AGY_WRAP_DELEGATED", "1")
	offered := listTools(t, u.serve("--enable", "all"))
	wantEqual(t, "ask is offered", offered["ask"] != nil, false)
}

func TestServeTools(t *testing.T) {
	t.Parallel()
	offered := listTools(t, newUser(t).serve("--enable", "all"))
	for _, tool := range servedTools {
		t.Run(tool.name, func(t *testing.T) {
			t.Parallel()
			listed := offered[tool.name]
			if listed == nil {
				t.Fatal("the tool is gone")
			}
			section := "serve " + tool.name
			wantInput(t, schemaShape(t, listed.InputSchema), releasedShape(t, section+", input schema"))
			wantOutput(t, schemaShape(t, listed.OutputSchema), releasedShape(t, section+", output schema"))
			wantOutput(t, tool.resultShape(t), releasedShape(t, section+", result"))
		})
	}
}
