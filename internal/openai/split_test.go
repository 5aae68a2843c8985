package openai

import (
	"reflect"
	"strings"
	"testing"
)

type split struct {
	Text  string
	Calls []Call
	Err   string
}

func splitBy(reply string, size int) (got split) {
	var s Splitter
	for ; reply != ""; reply = reply[min(size, len(reply)):] {
		text, calls := s.Feed(reply[:min(size, len(reply))])
		got.Text, got.Calls = got.Text+text, append(got.Calls, calls...)
	}
	text, calls, err := s.Close()
	got.Text, got.Calls = got.Text+text, append(got.Calls, calls...)
	if err != nil {
		got.Err = err.Error()
	}
	return got
}

const tagged = `<tool_call>{"name":"f","arguments":{"a": 1}}</tool_call>`

func TestSplitter(t *testing.T) {
	f := Call{Name: "f", Arguments: `{"a":1}`}
	cases := map[string]split{
		"Looking.\n" + tagged + "\n":                                             {Text: "Looking.", Calls: []Call{f}},
		tagged + "\n" + tagged + "\nDone":                                        {Text: "Done", Calls: []Call{f, f}},
		"<<tool_call>\n {\"name\":\"g\"}\n</tool_call>":                          {Text: "<", Calls: []Call{{Name: "g", Arguments: "{}"}}},
		"```\nx\n```\n" + tagged:                                                 {Text: "```\nx\n```", Calls: []Call{f}},
		"```x``` `y` " + tagged:                                                  {Text: "```x``` `y`", Calls: []Call{f}},
		"a stray `\n" + tagged:                                                   {Text: "a stray `", Calls: []Call{f}},
		strings.TrimSuffix(tagged, "_call>"):                                     {Calls: []Call{f}},
		strings.TrimSuffix(tagged, closeTag):                                     {Calls: []Call{f}},
		`x <tool_call>{"name":"f","argu`:                                         {Text: "x ", Err: "the model's reply ends in the middle of a tool call"},
		`<tool_call>{name}</tool_call>`:                                          {Err: `the model wrote a tool call that is not valid JSON: "{name}"`},
		`<tool_call>{}</tool_call>`:                                              {Err: `the model wrote a tool call with no name: "{}"`},
		`<tool_call>{"name":"f","arguments":{"s":"\"</tool_call>"}}</tool_call>`: {Calls: []Call{{Name: "f", Arguments: `{"s":"\"</tool_call>"}`}}},
		`<tool_call>{"id":"c1","type":"function","function":{"name":"f","arguments":"{\"a\":1}"}}</tool_call>`: {Calls: []Call{{"c1", "f", `{"a":1}`}}},
	}
	for _, text := range []string{
		" a < b <tool_ca\n", "Use <tool_call> tags. <tool_call> ", "`" + tagged + "`", "``a ` " + tagged + "``",
		"```xml\n" + tagged + "\n```\n", "~~~\n```\n" + tagged + "\n~~~", "````\n```\n" + tagged, "```\n``` no\n" + tagged,
		"1. ```\n   " + tagged + "\n   ```", "```\n- ```\n" + tagged,
	} {
		cases[text] = split{Text: text}
	}
	for reply, want := range cases {
		for _, size := range []int{1, 2, 7, len(reply)} {
			if got := splitBy(reply, size); !reflect.DeepEqual(got, want) {
				t.Errorf("%q in deltas of %d\n got: %+v\nwant: %+v", reply, size, got, want)
			}
		}
	}
}

func FuzzSplitter(f *testing.F) {
	f.Add("a\n```\n"+tagged+"\n```\n"+tagged+" <tool_call> b", uint8(3))
	f.Fuzz(func(t *testing.T, reply string, size uint8) {
		whole := splitBy(reply, len(reply))
		if got := splitBy(reply, int(size)+1); !reflect.DeepEqual(got, whole) {
			t.Fatalf("in deltas %+v, whole %+v", got, whole)
		}
		if whole.Calls == nil && whole.Err == "" && whole.Text != reply {
			t.Fatalf("text became %q", whole.Text)
		}
	})
}
