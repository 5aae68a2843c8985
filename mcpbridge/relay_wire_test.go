package mcpbridge_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"agy-wrap/internal/rawjson"
	"agy-wrap/mcpbridge"
)

// These tests use plain lines on both sides, since the SDK's types would hide
// a changed byte.

type request struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
}

// param returns a member of the params that is a string.
func (m request) param(name string) string { return rawjson.ParseObject(m.Params).Text(name) }

// A rawAgent is agy's side of a relay, line by line.
type rawAgent struct {
	lines *bufio.Reader
	relay io.WriteCloser
}

func startRaw(t *testing.T, servers ...mcpbridge.Server) rawAgent {
	r, w := serve(t, mcpbridge.Relay{Version: "1", Servers: servers})
	return rawAgent{bufio.NewReader(r), w}
}

// connectRaw is startRaw followed by the handshake.
func connectRaw(t *testing.T, servers ...mcpbridge.Server) rawAgent {
	a := startRaw(t, servers...)
	a.ask(`"id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}`)
	return a
}

// say sends a message with these members, and hear returns those of the next.
func (a rawAgent) say(members string) {
	must(fmt.Fprintf(a.relay, "{\"jsonrpc\":\"2.0\",%s}\n", members))
}

func (a rawAgent) hear() string {
	return strings.TrimSuffix(strings.TrimPrefix(must(a.lines.ReadString('\n')), `{"jsonrpc":"2.0",`), "}\n")
}

func (a rawAgent) ask(members string) string {
	a.say(members)
	return a.hear()
}

func callOf(id int, tool string) string {
	return fmt.Sprintf(`"id":%d,"method":"tools/call","params":{"name":%q}`, id, tool)
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got  %.2000s\nwant %s in it", got, want)
	}
}

// scriptedServer is a stdio server with the tool "t". It answers a call with the
// lines in the argument "say", in which ID stands for the call's id.
func scriptedServer() {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		var m request
		_ = json.Unmarshal(lines.Bytes(), &m)
		fmt.Println(scriptedAnswer(m))
	}
}

func scriptedAnswer(m request) string {
	switch m.Method {
	case "initialize":
		return fmt.Sprintf(`{"id":%s,"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}}`, m.ID)
	case "tools/list":
		return fmt.Sprintf(`{"id":%s,"result":{"tools":[{"name":"t"}]}}`, m.ID)
	}
	return script(m)
}

func script(call request) string {
	return strings.ReplaceAll(rawjson.ParseObject(call.Params).Object("arguments").Text("say"), "ID", string(call.ID))
}

// scriptedServers returns a scriptedServer, and two like it that send events.
func scriptedServers(t *testing.T) []mcpbridge.Server {
	web := oldServer(t, `{"name":"t"}`, func(w http.ResponseWriter, _ *http.Request, m request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, event(strings.ReplaceAll(script(m), "\n", "\n\ndata: ")))
	})
	return []mcpbridge.Server{web, stdioServer("local", "scripted"), scriptedSSE(t)}
}

func scriptedCall(say, meta string) string {
	return fmt.Sprintf(`"id":1,"method":"tools/call","params":{"name":"t","arguments":{"say":%q},"_meta":{%s}}`, say, meta)
}

// oldServer answers like OpenClaw's: protocol 2025-03-26, plain JSON, no
// session. Calls, and resumed streams, go to call.
func oldServer(t *testing.T, tools string, call func(http.ResponseWriter, *http.Request, request)) mcpbridge.Server {
	address := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		var m request
		_ = json.NewDecoder(r.Body).Decode(&m)
		if m.Method != "initialize" && r.Header.Get("Mcp-Protocol-Version") != "2025-03-26" {
			t.Errorf("%s came with the version %q", m.Method, r.Header.Get("Mcp-Protocol-Version"))
		}
		switch m.Method {
		case "initialize":
			_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":"2025-03-26","capabilities":{"tools":{}},"instructions":"Be kind."}}`, m.ID)
		case "notifications/initialized":
			w.WriteHeader(http.StatusAccepted)
		case "tools/list":
			_, _ = fmt.Fprintf(w, `  [{"jsonrpc":"2.0","id":%s,"result":{"tools":[%s]}}]`, m.ID, tools)
		default:
			call(w, r, m)
		}
	})
	return mcpbridge.Server{Name: "old", URL: address}
}

func TestHandshakeAsAgyDoesIt(t *testing.T) {
	const modern = `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}`
	a := startRaw(t, oldServer(t, `{"name":"t"}`, nil))
	contains(t, a.ask(`"id":1,"method":"server/discover"`), `"id":1,"error":{"code":-32601,`)
	contains(t, a.ask(`"id":1,"method":"server/discover","params":`+modern), `"id":1,"error":{"code":-32601,`)
	equal(t, a.ask(`"id":2,"method":"initialize","params":{"protocolVersion":"2025-11-25"}`),
		`"id":2,"result":{"capabilities":{"tools":{"listChanged":true}},"instructions":"Be kind.","protocolVersion":"2025-11-25","serverInfo":{"name":"agy-wrap","version":"1"}}`)
	for _, bad := range []string{"nonsense", strings.Repeat("[", 100000)} {
		must(fmt.Fprintln(a.relay, bad))
		contains(t, a.hear(), `"id":null,"error":{"code":-32700`)
	}
	equal(t, a.ask(`"id":"x","method":"ping"`), `"id":"x","result":{}`)
	contains(t, a.ask(`"id":3,"method":"tools/list","params":{"cursor":"x"}`), `"code":-32602`)
	contains(t, a.ask(`"id":4,"method":"tools/call","params":[]`), `"code":-32602,"message":"the call names no tool"`)
}

func TestBytesPassUnharmed(t *testing.T) {
	const (
		tool   = `{"name":"t","inputSchema":{"type":"object","properties":{"z":{"maximum":18446744073709551615},"a":{}}},"x-new":[1.0],"_meta":{"k":"<&>"}}`
		params = `{"name":"t","arguments":{"z":9007199254740993,"a":"\ud83d\ude00<"},"_meta":{"antigravity.google/conversation_id":"c","n":9007199254740993,"e":1e400,"method":"raw/x"},"x-new":1e400}`
		result = `{"content":[{"type":"future","n":-9223372036854775808}],"structuredContent":{"b":1,"a":2},"_meta":{"k":0.10}}`
	)
	a := connectRaw(t, oldServer(t, tool, func(w http.ResponseWriter, _ *http.Request, m request) {
		equal(t, string(m.Params), params)
		_, _ = fmt.Fprintf(w, "\n\n{\"id\":%s,\r\n\"result\":%s}", m.ID, result)
	}))
	equal(t, a.ask(`"id":1,"method":"tools/list"`), `"id":1,"result":{"tools":[`+tool+`]}`)
	equal(t, a.ask(`"id":9007199254740993,"method":"tools/call","params":`+params), `"id":9007199254740993,"result":`+result)
	equal(t, a.ask(`"id":3,"method":"tools/call","params":`+strings.Replace(params, `"t",`, `"t","Name":"other","task":{},`, 1)), `"id":3,"result":`+result)
}

func TestAnswersPassOrFailAlone(t *testing.T) {
	const noResult = `"error":{"code":-32603,"message":"the server's answer has no result"}`
	deep := strings.Repeat("[", 1000) + strings.Repeat("]", 1000)
	answers := map[string]string{
		`"result":null,"error":{"code":1,"message":"no"}`: `"error":{"code":1,"message":"no"}`,
		`"result":{},"error":null`:                        `"result":{}`,
		`"error":"no"`:                                    `"error":{"code":-32603,"message":"no"}`,
		`"error":{"code":"E1","message":"no"}`:            `"error":{"code":-32603,"message":"no"}`,
		`"result":null`:                                   noResult,
		`"result":[]`:                                     noResult,
		`"result":{"a":` + deep + `}`:                     "maximum nesting depth of 1000",
	}
	const exact = `"result":{"content":[{"type":"future","_meta":{"n":9007199254740993}}],"structuredContent":{"n":1e400},"_meta":{"n":18446744073709551617}}`
	answers[exact] = exact
	// The SDK has meanings of its own for these codes.
	for _, code := range []string{"-32601", "-32004", "-32005"} {
		failure := `"error":{"code":` + code + `,"message":"no way","data":{"n":12345678901234567890}}`
		answers[failure] = failure
	}
	for _, server := range scriptedServers(t) {
		a := connectRaw(t, server)
		for answer, want := range answers {
			contains(t, a.ask(scriptedCall("[INFO] a banner\n5\n{}\n"+`{"id":ID,`+answer+`}`, "")), want)
		}
		equal(t, a.ask(scriptedCall(`{"id":"ID","result":{}}`, "")), `"id":1,"result":{}`)
	}
}

func TestProgressReachesOnlyItsOwnCallAndComesFirst(t *testing.T) {
	report := func(token string, n int) string {
		return fmt.Sprintf(`"method":"notifications/progress","params":{"progressToken":%s,"progress":%d,"_meta":{"n":9007199254740993}}`, token, n)
	}
	for _, server := range scriptedServers(t) {
		a := connectRaw(t, server)
		for ours, theirs := range map[string]string{`"<"`: `"\u003c"`, "9007199254740993": "9007199254740992"} {
			say := "{" + report(`"other"`, 1) + "}\n{" + report("{}", 2) + "}\n"
			for n := range 50 {
				say += "{" + report(theirs, n) + "}\n"
			}
			a.say(scriptedCall(say+`{"id":ID,"result":{}}`, `"progressToken":`+ours))
			for n := range 50 {
				equal(t, a.hear(), report(ours, n))
			}
			equal(t, a.hear(), `"id":1,"result":{}`)
			// The token of a call that is over is no longer heard.
			equal(t, a.ask(scriptedCall(say+`{"id":ID,"result":{}}`, "")), `"id":1,"result":{}`)
		}
	}
}

func TestUnionSchemasGetAnObjectRoot(t *testing.T) {
	const union = `"anyOf":[{"properties":{"op":{"const":"a"},"n":{"type":"integer"}}},{"properties":{"op":{"const":"b"},"n":{"type":"integer"}}}]`
	a := connectRaw(t, oldServer(t, `{"name":"u","inputSchema":{`+union+`}},{"name":"bare"}`, nil))
	equal(t, a.ask(`"id":1,"method":"tools/list"`), `"id":1,"result":{"tools":[{"name":"u","inputSchema":{`+union+
		`,"type":"object","properties":{"op":{"anyOf":[{"const":"a"},{"const":"b"}]},"n":{"type":"integer"}}}},`+
		`{"name":"bare","inputSchema":{"type":"object","properties":{}}}]}`)
}

func TestHowCallsCanEnd(t *testing.T) {
	const failure = `{"code":-32602,"message":"no","data":{"n":12345678901234567890}}`
	const tools = `{"name":"error"},{"name":"busy"},{"name":"cut"},{"name":"resume"},{"name":"202"},{"name":"no id"},{"name":"403"},{"name":"hold"}`
	holding, release := make(chan struct{}), make(chan struct{})
	a := connectRaw(t, oldServer(t, tools, func(w http.ResponseWriter, r *http.Request, m request) {
		w.Header().Set("Content-Type", "text/event-stream")
		switch m.param("name") {
		case "hold":
			close(holding)
			<-release
			fmt.Fprint(w, result(m, "{}"))
		case "202":
			w.Header().Del("Content-Type")
			w.WriteHeader(http.StatusAccepted)
		case "no id":
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"id":null,"error":"too busy"}`)
		case "403":
			http.Error(w, "not you", http.StatusForbidden)
		case "error":
			w.WriteHeader(http.StatusBadRequest)
			_, _ = fmt.Fprintf(w, `{"id":%s,"error":%s}`, m.ID, failure)
		case "busy":
			http.Error(w, "try later", http.StatusServiceUnavailable)
		case "cut":
			_, _ = io.WriteString(w, "data: {\"id\":")
		case "resume":
			_, _ = fmt.Fprintf(w, "id: %s\nretry: 1\ndata:\n\n", m.ID)
		default:
			_, _ = fmt.Fprintf(w, ": hello\r\rdata: {\"id\":%s,\r\ndata: \"result\":{\"a\":\r\ndata:1}}\r\n\r\n", r.Header.Get("Last-Event-ID"))
		}
	}))
	a.say(callOf(2, "hold"))
	<-holding
	for tool, want := range map[string]string{
		"error":  `"error":` + failure,
		"busy":   "HTTP 503 Service Unavailable: try later",
		"403":    "HTTP 403 Forbidden: not you",
		"cut":    "ended without an answer",
		"202":    "ended without an answer (HTTP 202 Accepted)",
		"no id":  `ended without an answer (HTTP 200 OK): {\"id\":null,\"error\":\"too busy\"}`,
		"resume": `"result":{"a":1}`,
	} {
		contains(t, a.ask(callOf(1, tool)), want)
	}
	// None of that has harmed the call that was in progress.
	close(release)
	equal(t, a.hear(), `"id":2,"result":{}`)
}
