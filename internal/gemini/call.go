package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/rawjson"
)

// A Declaration is a tool that a request offers.
type Declaration struct {
	Name       string  `json:"name"`
	JSONSchema *schema `json:"parametersJsonSchema"`
	Parameters *schema `json:"parameters"`
}

func (d Declaration) schema() *schema { return cmp.Or(d.JSONSchema, d.Parameters, &schema{}) }

// writes reports whether the tool's name, or an argument that it requires, says that it changes files.
func (d Declaration) writes() bool {
	named := func(word string) bool { return strings.Contains(strings.ToLower(d.Name), word) }
	return slices.ContainsFunc([]string{"write", "edit", "create", "replace", "delete"}, named) ||
		slices.ContainsFunc(d.schema().Required, func(name string) bool {
			return strings.HasSuffix(strings.ToLower(name), "content") || strings.EqualFold(name, "Replacement")
		})
}

type schema struct {
	Properties map[string]property `json:"properties"`
	Required   []string            `json:"required"`
}

type property struct {
	// Type is a word in either case, or a list of words.
	Type json.RawMessage   `json:"type"`
	Enum []json.RawMessage `json:"enum"`
}

func (p property) is(kind string) bool {
	return strings.Contains(strings.ToLower(string(p.Type)), kind)
}

// filler returns a value for a required argument that a call says nothing of.
func (p property) filler() json.RawMessage {
	switch {
	case len(p.Enum) > 0:
		return p.Enum[0]
	case p.is("boolean"):
		return json.RawMessage("false")
	case p.is("integer"), p.is("number"):
		return json.RawMessage("1")
	case p.is("array"):
		return json.RawMessage("[]")
	case p.is("object"):
		return json.RawMessage("{}")
	}
	return json.RawMessage(`"check"`)
}

// A Call is a tool call by its meaning. It gets its names from the request's declarations:
// agy renames its tools, and refuses an undeclared argument before any hook has seen it.
type Call struct {
	// Tool has the tool's name, or words of which that holds one, best first.
	Tool []string
	Args []Arg
	// Verbatim sends the first name of the tool and of each argument, whatever is declared.
	Verbatim bool

	// onlyReads rules out a tool that writes, though its name holds a word of Tool.
	onlyReads bool
}

// An Arg is an argument under each name that it may have.
type Arg struct {
	Names []string
	Value json.RawMessage
	// Optional has it left out of a tool that does not declare it.
	Optional bool
}

// Named returns an argument that the tool must declare under one of the names.
func Named[T any](value T, names ...string) Arg {
	return Arg{Names: names, Value: rawjson.Encode(value)}
}

func optional[T any](value T, name string) Arg {
	return Arg{Names: []string{name}, Value: rawjson.Encode(value), Optional: true}
}

// Command runs a command line, and waits for it. A tool that takes a folder runs it in dir.
func Command(line, dir string) Call {
	return Call{Tool: []string{"command", "shell", "exec"},
		Args: []Arg{Named(line, "CommandLine", "command"), optional(dir, "Cwd"), optional(10_000, "WaitMsBeforeAsync")}}
}

// ReadFile opens the file at an absolute path.
func ReadFile(path string) Call {
	return Call{Tool: []string{"read", "view"}, Args: []Arg{Named(path, "Path", "AbsolutePath", "file_path")}, onlyReads: true}
}

// WriteFile creates the file at an absolute path.
func WriteFile(path, content string) Call {
	return Call{Tool: []string{"write", "create"},
		Args: []Arg{Named(path, "Path", "TargetFile", "file_path"), Named(content, "Content", "CodeContent")}}
}

// MCP calls a tool of an MCP server, with no arguments.
func MCP(server, tool string) Call {
	return Call{Tool: []string{"mcp"}, Args: []Arg{Named(server, "ServerName"), Named(tool, "ToolName"), optional(struct{}{}, "Arguments")}}
}

// Offers reports whether the request declares a tool for c.
func (r *Request) Offers(c Call) bool {
	_, err := c.among(r.Declarations())
	return err == nil
}

// among returns c as a call of one of the tools.
func (c Call) among(tools []Declaration) (*FunctionCall, error) {
	if c.Verbatim {
		call := &FunctionCall{c.Tool[0], map[string]json.RawMessage{}}
		for _, arg := range c.Args {
			call.Args[arg.Names[0]] = arg.Value
		}
		return call, nil
	}
	// Of the names that hold a word, the shortest is the word itself or the nearest to it.
	slices.SortStableFunc(tools, func(a, b Declaration) int { return len(a.Name) - len(b.Name) })
	for _, word := range c.Tool {
		for _, tool := range tools {
			if call := c.of(tool); call != nil && strings.Contains(strings.ToLower(tool.Name), word) {
				return call, nil
			}
		}
	}
	return nil, fmt.Errorf("the request declares no tool that fits the scripted call of %q", c.Tool[0])
}

// of returns c as a call of tool, or nil if that lacks an argument or would write.
func (c Call) of(tool Declaration) *FunctionCall {
	if c.onlyReads && tool.writes() {
		return nil
	}
	declared := tool.schema()
	call := &FunctionCall{tool.Name, map[string]json.RawMessage{}}
	for _, name := range declared.Required {
		call.Args[name] = declared.Properties[name].filler()
	}
	for _, arg := range c.Args {
		found := arg.Optional
		for name, p := range declared.Properties {
			if !slices.ContainsFunc(arg.Names, func(own string) bool { return strings.EqualFold(own, name) }) {
				continue
			}
			call.Args[name], found = arg.Value, true
			if p.is("string") && arg.Value[0] != '"' {
				call.Args[name] = rawjson.Encode(string(arg.Value))
			}
		}
		if !found {
			return nil
		}
	}
	return call
}
