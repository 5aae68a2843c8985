package openai

import (
	"reflect"
	"strings"
	"testing"

	"agy-wrap/internal/prompt/frame"
)

const fullRequest = `{"model":" pro ","reasoning_effort":"High","stream":true,"temperature":0.2,"tool_choice":null,
"tools":[{"type":"function","function":{"name":"f","description":"<d>","parameters":{"type":"object"}}}],
"messages":[{"role":"System","content":"One."},{"role":"developer","content":[{"type":"text","text":"Two."}]},
{"role":"user","content":[{"type":"text","text":"a"},{"type":"image_url","image_url":{"url":"data:image/png;base64,aGk="}},{"type":"text","text":"b"}]},
{"role":"assistant","content":null,"tool_calls":[{"id":"1","type":"function","function":{"name":"f","arguments":"{\"a\":1}"}}]},
{"role":"tool","tool_call_id":"1","content":"sunny"}]}`

func TestParse(t *testing.T) {
	call := Call{"1", "f", `{"a":1}`}
	want := &ChatRequest{
		Model: "pro", Effort: "high", Stream: true, Instructions: "One.\n\nTwo.", HostTools: true, Unread: []string{`"temperature"`},
		Tools: []Tool{{"f", "<d>", []byte(`{"type":"object"}`)}},
		Messages: []Message{
			{Role: User, Text: "a\nb", Images: []string{"data:image/png;base64,aGk="}},
			{Role: Assistant, Calls: []Call{call}},
			{Role: ToolResult, Text: "sunny", Answers: call},
		},
	}
	got, err := Parse(fullRequest)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
	if image, err := DecodeImage(got.Messages[0].Images[0]); string(image) != "hi" {
		t.Errorf("the image is %q, %v", image, err)
	}
	for _, url := range []string{"/etc/a.png", "file:///a.png", "https://example.com/a.png", "data:image/png;base64,!"} {
		if _, err := DecodeImage(url); err == nil {
			t.Errorf("%s was accepted", url)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for text, want := range map[string]string{
		"\r\n\t\n":                          "empty",
		"[\n{},\n]":                         "not JSON on line 3",
		`"hi"`:                              "it cannot be a JSON string",
		`{"input":[]}`:                      `no "messages"`,
		`{"messages":{}}`:                   "messages cannot be a JSON object",
		`{"messages":[],"n":2}`:             `"n" is 2`,
		`[{"role":"user"},{"role":"bot"}]`:  `message 2: the role is "bot"`,
		`[{"role":"user","content":7}]`:     `"content" must be`,
		strings.Repeat("[", 1000):           "nested more than 128",
		`{"messages":[],"tools":[{}]}`:      `tool 1 has no "name"`,
		`{"messages":[],"tool_choice":"x"}`: `"tool_choice" is "x"`,
		`{"messages":[],"tool_choice":{"function":{"name":"g"}}}`: `names "g"`,
		`{"messages":[],"tools":[{"type":"custom"}]}`:             `type "custom"`,
		`[{"role":"user","content":[{"type":"input_audio"}]}]`:    `part 1 has the type "input_audio"`,
		"[" + strings.Repeat("{},", maxMessages) + "{}]":          "100001 messages",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %s", text, err, want)
		}
	}
}

func TestRulesReachTheModel(t *testing.T) {
	for option, want := range map[string]string{
		`"tool_choice":"none"`:                    "Call no tool",
		`"tool_choice":"required"`:                "must call a tool",
		`"tool_choice":{"function":{"name":"f"}}`: `must call the tool "f"`,
		`"parallel_tool_calls":false`:             "at most one tool",
		`"response_format":{"type":"json_schema","json_schema":{"schema":{"type": "array"}}}`: `Schema: {"type":"array"}`,
	} {
		r, err := Parse(`{"messages":[{"role":"user","content":"x"}],"tools":[{"name":"f"}],` + option + "}")
		if err != nil {
			t.Fatal(err)
		}
		holds(t, new(conversation).send(t, r, "ok"), want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(fullRequest, 900)
	f.Add(`[{"role":"tool"},{"role":"assistant"}]`, 0)
	f.Fuzz(func(t *testing.T, text string, room int) {
		r, err := Parse(text)
		if err != nil {
			return
		}
		d, err := r.Compose(nil)
		if err != nil {
			return
		}
		blocks, _ := d.Blocks(room % 1e6)
		if got, _ := frame.Split(frame.Join(blocks, d.Message)); len(got) < len(blocks) || strings.TrimSpace(d.Message) == "" {
			t.Fatalf("blocks %q, message %q", blocks, d.Message)
		}
	})
}
