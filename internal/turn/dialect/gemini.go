package dialect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
	"agy-wrap/internal/turn"
)

// OpenClaw fails a turn of more than 20,000 lines or 8,388,608 characters.
// These budgets, with a few lines to open and close, add up to less.
const (
	geminiTextLines = 6000
	geminiTextBytes = 5 << 20
	geminiToolLines = 12000
	geminiToolBytes = 2 << 20
	// geminiReplyBytes is for wrap.reply, of which JSON can make six times as much.
	geminiReplyBytes = 100 << 10

	// A tool's parameters and output are cut to this, and to a twentieth of it
	// once half of the tools' bytes are spent.
	geminiToolField = 4000
	geminiHeldBytes = 64 << 10
)

// geminiDialect writes the stream-json of Gemini CLI, which hosts can read.
type geminiDialect struct {
	out             *Writer
	schema, hasInit bool
	session, model  string
	signIn          config.SignIn
	geminiTurn
}

type geminiTurn struct {
	said        said
	held        strings.Builder
	sentAt      time.Time
	textStep    int
	openLine    bool // The text so far does not end in a newline.
	text, tools budget
	// open holds the state of each tool that has a tool_use and no tool_result yet.
	open  map[int]string
	began time.Time
}

type budget struct{ lines, bytes int }

type geminiEvent struct {
	Type       string          `json:"type"`
	Timestamp  string          `json:"timestamp"`
	SessionID  string          `json:"session_id,omitempty"`
	Model      string          `json:"model,omitempty"`
	Role       string          `json:"role,omitempty"`
	Content    string          `json:"content,omitempty"`
	Delta      bool            `json:"delta,omitempty"`
	ToolName   string          `json:"tool_name,omitempty"`
	ToolID     string          `json:"tool_id,omitempty"`
	Parameters json.RawMessage `json:"parameters,omitempty"`
	Status     string          `json:"status,omitempty"`
	Output     string          `json:"output,omitempty"`
	Error      *geminiError    `json:"error,omitempty"`
	Stats      *geminiStats    `json:"stats,omitempty"`
	Usage      *geminiTokens   `json:"usage,omitempty"`
	Wrap       *turn.Wrap      `json:"wrap,omitempty"`
}

type geminiError struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

type geminiStats struct {
	geminiTokens
	DurationMS int64                   `json:"duration_ms"`
	ToolCalls  int                     `json:"tool_calls"`
	Models     map[string]geminiTokens `json:"models"`
}

// geminiTokens counts cached tokens as part of input_tokens, unlike agy.
type geminiTokens struct {
	Total  int64 `json:"total_tokens"`
	Prompt int64 `json:"input_tokens"`
	Output int64 `json:"output_tokens"`
	Cached int64 `json:"cached"`
	Input  int64 `json:"input"`
}

func (d *geminiDialect) write(e geminiEvent, from *budget) {
	e.Timestamp = time.Now().UTC().Format("2006-01-02T15:04:05.000Z")
	d.spend(rawjson.Encode(e), from)
}

func (d *geminiDialect) spend(data []byte, from *budget) {
	if from != nil {
		from.lines, from.bytes = from.lines+1, from.bytes+len(data)+1
	}
	d.out.Line(data)
}

func (d *geminiDialect) Pass(l agy.Line) {
	if d.began.IsZero() {
		d.began = time.Now()
	}
	e := l.Event
	if l.Step() != nil && l.Step().Type == agy.AgentResponse {
		d.closeTools(agy.Done, "")
	}
	switch {
	case l.Torn():
	case e == nil:
		if d.toolsHaveRoom() {
			d.spend([]byte(d.trim(strings.TrimRight(string(l.Data), "\r\n"))), &d.tools)
		}
	case e.Init != nil:
		d.session, d.model = e.Conversation(), cmp.Or(e.Init.Model, d.model)
		if !d.hasInit {
			d.write(geminiEvent{Type: "init", SessionID: d.session, Model: d.model}, nil)
		}
		d.hasInit = true
	case l.Delta() != "" && !d.schema:
		d.said.add(l.Delta())
		// Hosts join pieces with nothing between them, even across a tool call.
		if d.openLine && e.Step.Index != d.textStep {
			d.held.WriteString("\n\n")
		}
		d.textStep = e.Step.Index
		d.hold(l.Delta())
		d.Tick()
	case e.Step != nil && e.Step.IsTool():
		d.tool(e.Step)
	}
}

func (d *geminiDialect) hold(delta string) {
	d.openLine = !strings.HasSuffix(delta, "\n")
	for delta != "" && d.text.bytes < geminiTextBytes {
		piece := text.Head(delta, geminiHeldBytes)
		d.held.WriteString(piece)
		delta = delta[len(piece):]
		if d.held.Len() >= geminiHeldBytes {
			d.sendText()
		}
	}
}

// Tick sends held text ever more rarely, so that no turn runs out of lines.
func (d *geminiDialect) Tick() {
	if d.text.lines < geminiTextLines && time.Since(d.sentAt) >= time.Duration(50+d.text.lines)*time.Millisecond {
		d.sendText()
	}
}

func (d *geminiDialect) sendText() {
	if d.held.Len() == 0 || d.text.bytes >= geminiTextBytes {
		d.held.Reset()
		return
	}
	d.write(geminiEvent{Type: "message", Role: "assistant", Content: d.held.String(), Delta: true}, &d.text)
	d.held.Reset()
	d.sentAt = time.Now()
	if d.text.bytes >= geminiTextBytes {
		note := "\n[The answer is cut here. For all of it, run: agy-wrap sessions show " + d.session + "]\n"
		d.write(geminiEvent{Type: "message", Role: "assistant", Content: note, Delta: true}, nil)
	}
}

func (d *geminiDialect) toolsHaveRoom() bool {
	return d.tools.lines < geminiToolLines && d.tools.bytes < geminiToolBytes
}

func (d *geminiDialect) trim(s string) string {
	limit := geminiToolField
	if d.tools.bytes > geminiToolBytes/2 {
		limit /= 20
	}
	if len(s) <= limit {
		return s
	}
	return fmt.Sprintf("%s [... %d bytes in all ...] %s", text.Head(s, limit*3/4), len(s), text.Tail(s, limit/4))
}

func (d *geminiDialect) tool(step *agy.Step) {
	_, announced := d.open[step.Index]
	if !announced {
		if !d.toolsHaveRoom() {
			return
		}
		d.announce(step)
	}
	failure := string(step.Tool.Error)
	if step.State == agy.Failed {
		failure = cmp.Or(failure, "the tool failed")
	}
	// A refused tool can end DONE without output. What follows it tells.
	if step.State == agy.Active || (step.Tool.Output == "" && failure == "") {
		d.open[step.Index] = step.State
		return
	}
	d.closeTool(step.Index, string(step.Tool.Output), failure)
}

func (d *geminiDialect) toolID(step int) string { return d.session + ":" + strconv.Itoa(step) }

func (d *geminiDialect) announce(step *agy.Step) {
	if d.text.lines < geminiTextLines {
		d.sendText()
	}
	name, parameters := hostTool(step)
	if short := d.trim(string(parameters)); short != string(parameters) {
		parameters = rawjson.Object{}.With("truncated", short).JSON()
	}
	d.write(geminiEvent{Type: "tool_use", ToolID: d.toolID(step.Index), ToolName: d.trim(name), Parameters: parameters}, &d.tools)
	if d.open == nil {
		d.open = map[int]string{}
	}
}

// closeTool writes a tool's result, as a success if failure is "".
func (d *geminiDialect) closeTool(step int, output, failure string) {
	delete(d.open, step)
	e := geminiEvent{Type: "tool_result", ToolID: d.toolID(step), Status: "success", Output: d.trim(output)}
	if failure != "" {
		e.Status, e.Error = "error", &geminiError{"tool_error", d.trim(failure)}
	}
	d.write(e, &d.tools)
}

// closeTools closes the open tools that are in state.
func (d *geminiDialect) closeTools(state, failure string) {
	for _, step := range slices.Sorted(maps.Keys(d.open)) {
		if d.open[step] == state {
			d.closeTool(step, "", failure)
		}
	}
}

// hostTool names an MCP call after the tool itself, as a host knows it.
func hostTool(step *agy.Step) (name string, parameters json.RawMessage) {
	name, parameters = step.Name(), step.Tool.Parameters
	var call agy.MCPParameters
	if name == agy.MCPCall {
		_ = json.Unmarshal(parameters, &call) // A call of another shape keeps agy's name.
	}
	if call.ToolName != "" {
		name, parameters = call.ToolName, call.Arguments
	}
	if len(parameters) == 0 || parameters[0] != '{' {
		parameters = json.RawMessage("{}")
	}
	return name, parameters
}

func (d *geminiDialect) Finish(o *turn.Outcome) {
	d.endText(o)
	d.write(d.result(o), nil)
	d.geminiTurn = geminiTurn{}
}

// endText closes the open tools, and sends the rest of the answer.
func (d *geminiDialect) endText(o *turn.Outcome) {
	var refused, unfinished string
	if o.Verdict == turn.Denied {
		refused = "agy's permissions refused the tool"
	}
	if o.Verdict != turn.OK {
		unfinished = "the turn ended before the tool did"
	}
	d.closeTools(agy.Done, refused)
	d.closeTools(agy.Active, unfinished)
	d.hold(d.said.missing(o.Answer))
	d.sendText()
}

func tokensOf(u agy.Usage) geminiTokens {
	return geminiTokens{
		Total: u.Input + u.CacheRead + u.Output, Prompt: u.Input + u.CacheRead, Output: u.Output,
		Cached: u.CacheRead, Input: u.Input,
	}
}

func (d *geminiDialect) result(o *turn.Outcome) geminiEvent {
	tokens := tokensOf(o.Usage)
	stats := &geminiStats{geminiTokens: tokens, ToolCalls: o.Tools, Models: map[string]geminiTokens{cmp.Or(o.Model, d.model): tokens}}
	if !d.began.IsZero() {
		stats.DurationMS = time.Since(d.began).Milliseconds()
	}
	wrap := o.Wrap
	wrap.Reason = text.Head(wrap.Reason, geminiToolField)
	wrap.Reply = text.Head(wrap.Reply, geminiReplyBytes)
	e := geminiEvent{Type: "result", SessionID: o.Conversation, Status: "success", Stats: stats, Wrap: &wrap}
	if o.Verdict != turn.OK {
		e.Status, e.Error = "error", &geminiError{o.Verdict.String(), hostWording(wrap.Judgement, d.signIn)}
	}
	return e
}

// hostWording words a failure for hosts that class it by its text. agy's own
// words would mislead them ("upgrade your subscription" is no billing error),
// so for these classes they go only to wrap.reason and stderr.
func hostWording(j turn.Judgement, signIn config.SignIn) string {
	switch j.Verdict {
	case turn.Quota:
		message := "rate limit: agy's quota is used up (RESOURCE_EXHAUSTED)"
		if j.RetryAfterSeconds > 0 {
			message += "; it resets in " + (time.Duration(j.RetryAfterSeconds) * time.Second).String()
		}
		return message
	case turn.Auth:
		return authWording(j, signIn)
	case turn.Billing:
		return "insufficient credits: the account's balance is too low"
	case turn.Context:
		return "context length exceeded: the conversation is too long for the model"
	case turn.Model:
		return "model not found: agy refused it; agy-wrap families lists those that it has"
	case turn.Transient:
		return "overloaded: agy's service failed for the moment"
	case turn.Timeout:
		return "timeout waiting for response from agy"
	// Hosts have no class for these, but would find one in a reason that names
	// a tool, a command or a size.
	case turn.Denied:
		return "agy gave no answer, because its permissions refused a tool"
	case turn.Empty:
		return "agy gave no answer"
	case turn.Incomplete:
		return "agy stopped before its work was finished"
	default:
		return "agy failed: " + j.Reason
	}
}

func authWording(j turn.Judgement, signIn config.SignIn) string {
	switch {
	case j.Cause == turn.CauseTerms:
		return "authentication failed: Google has blocked this account under its terms"
	case signIn == config.Key:
		return "authentication failed: check the API key in " + config.KeyVariable
	case signIn == config.Cloud:
		return "authentication failed: renew the Google Cloud default credentials"
	case signIn == config.Gateway:
		return "authentication failed: check the AGY_LLM_GATEWAY_ variables"
	}
	return "authentication required: run agy by hand to sign in"
}
