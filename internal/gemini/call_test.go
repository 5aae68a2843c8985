package gemini

import (
	"encoding/json"
	"strings"
	"testing"

	"agy-wrap/internal/rawjson"
)

// tool declares a function whose arguments are all required strings.
func tool(name string, arguments ...string) string {
	properties := map[string]json.RawMessage{}
	for _, argument := range arguments {
		properties[argument] = json.RawMessage(`{"type":"string"}`)
	}
	return `{"name":"` + name + `","parametersJsonSchema":{"properties":` + string(rawjson.Encode(properties)) + `,"required":` + string(rawjson.Encode(arguments)) + `}}`
}

func parse(t *testing.T, body string) *Request {
	t.Helper()
	r := &Request{}
	if err := json.Unmarshal([]byte(body), r); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestCallIsBuiltFromDeclarations(t *testing.T) {
	current := []string{tool("edit_file", "Path", "Target", "Replacement"), tool("write_file", "Path", "Content"), tool("read_url", "Url"), tool("read_file", "Path")}
	older := []string{tool("write_to_file", "TargetFile", "CodeContent"), tool("view_file", "AbsolutePath"), tool("run_command", "CommandLine", "Cwd", "toolAction")}
	read, write, command := ReadFile("/a"), WriteFile("/a", "x"), Command("ls", "/d")
	for _, test := range []struct {
		name  string
		call  Call
		tools []string
		// want is empty if no tool fits.
		want string
	}{
		{"read", read, current, `read_file {"Path":"/a"}`},
		{"write", write, current, `write_file {"Content":"x","Path":"/a"}`},
		{"read by older names", read, older, `view_file {"AbsolutePath":"/a"}`},
		{"write by older names", write, older, `write_to_file {"CodeContent":"x","TargetFile":"/a"}`},
		{"names in another case", read, []string{tool("ReadFile", "path")}, `ReadFile {"path":"/a"}`},
		{"the nearest name", read, []string{tool("read_file_outline", "Path"), tool("read_file", "Path")}, `read_file {"Path":"/a"}`},
		{"the better word", read, []string{tool("view", "Path"), tool("read_file", "Path")}, `read_file {"Path":"/a"}`},
		{"an optional argument that is declared", command, older, `run_command {"CommandLine":"ls","Cwd":"/d","toolAction":"check"}`},
		{"one that is not", command, []string{tool("command_status", "Id"), tool("run_shell_command", "command")}, `run_shell_command {"command":"ls"}`},
		{"the other schema key, in capitals", command,
			[]string{`{"name":"run_command","parameters":{"properties":{"CommandLine":{"type":"STRING"},"WaitMsBeforeAsync":{"type":"INTEGER"},"Quiet":{"type":"BOOLEAN"}},"required":["Quiet"]}}`},
			`run_command {"CommandLine":"ls","Quiet":false,"WaitMsBeforeAsync":10000}`},
		{"fillers for what is required, and nothing else", read,
			[]string{`{"name":"read","parametersJsonSchema":{"required":["a","b","e","i","n","o","s","u"],"properties":{"Path":{},"spare":{"type":"string"},
				"a":{"type":"array"},"b":{"type":"boolean"},"e":{"type":"string","enum":["x","y"]},"i":{"type":["integer","null"]},"n":{"type":"number"},"o":{"type":"object"},"s":{"type":"string"}}}}`},
			`read {"Path":"/a","a":[],"b":false,"e":"x","i":1,"n":1,"o":{},"s":"check","u":"check"}`},
		{"an object where a string is declared", MCP("s", "t"), []string{tool("call_mcp_tool", "ServerName", "ToolName", "Arguments")},
			`call_mcp_tool {"Arguments":"{}","ServerName":"s","ToolName":"t"}`},
		{"verbatim", Call{Tool: []string{"absent", "read"}, Args: []Arg{Named(1, "First", "Path")}, Verbatim: true}, current, `absent {"First":1}`},

		{"no tools", read, nil, ""},
		{"no such name", command, []string{tool("run_workflow", "CommandLine")}, ""},
		{"no schema", read, []string{`{"name":"read_file"}`}, ""},
		{"an argument is missing", write, []string{tool("write_file", "Path", "Text")}, ""},
		{"a write is no read", write, []string{tool("read_file", "Path", "Content")}, ""},
		{"a read is no write", read, current[:3], ""},
		{"nor where the name has both words", read, []string{tool("read_write_file", "Path"), tool("preview_and_edit", "Path"), tool("delete_thread", "Path")}, ""},
		{"nor where content would be made up", read, []string{tool("spreadsheet", "Path", "Content"), tool("review", "Path", "Target", "Replacement")}, ""},
		{"a reading tool may speak of content", read, []string{tool("write_readme", "Path"), tool("read_file_content", "Path", "ContentOffset")},
			`read_file_content {"ContentOffset":"check","Path":"/a"}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := parse(t, `{"tools":[{},{"functionDeclarations":[`+strings.Join(test.tools, ",")+`]}]}`)
			got := ""
			if call, err := test.call.among(r.Declarations()); err == nil {
				got = call.Name + " " + string(rawjson.Encode(call.Args))
			}
			if got != test.want || r.Offers(test.call) != (test.want != "") {
				t.Errorf("got %s (offered: %t), want %s", got, r.Offers(test.call), test.want)
			}
		})
	}
}
