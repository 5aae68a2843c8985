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
	s := Splitter{Tools: []Tool{{Name: "f"}, {Name: "g"}}}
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
		"   <tool_call>\n {\"name\":\"g\"}\n</tool_call>":                        {Calls: []Call{{Name: "g", Arguments: "{}"}}},
		"```\nx\n```\n" + tagged:                                                 {Text: "```\nx\n```", Calls: []Call{f}},
		"```x``` `y`. " + tagged:                                                 {Text: "```x``` `y`.", Calls: []Call{f}},
		"a stray `\n" + tagged:                                                   {Text: "a stray `", Calls: []Call{f}},
		strings.TrimSuffix(tagged, "_call>"):                                     {Calls: []Call{f}},
		strings.TrimSuffix(tagged, closeTag):                                     {Calls: []Call{f}},
		`x. <tool_call>{"name":"f","argu`:                                        {Text: "x. ", Err: "the model's reply ends in the middle of a tool call"},
		`<tool_call>{name}</tool_call>`:                                          {Err: `the model wrote a tool call that is not valid JSON: "{name}"`},
		`<tool_call>{}</tool_call>`:                                              {Err: `the model wrote a tool call with no name: "{}"`},
		`<tool_call>{"name":"f","arguments":{"s":"\"</tool_call>"}}</tool_call>`: {Calls: []Call{{Name: "f", Arguments: `{"s":"\"</tool_call>"}`}}},
		`<tool_call>{"id":"c1","type":"function","function":{"name":"f","arguments":"{\"a\":1}"}}</tool_call>`: {Calls: []Call{{"c1", "f", `{"a":1}`}}},
	}
	other := `<tool_call>{"name":"h","arguments":"x"}</tool_call>`
	cases[tagged+" "+tagged+" \r\nDone"] = split{Text: "Done", Calls: []Call{f, f}}
	cases["Wait! "+tagged] = split{Text: "Wait!", Calls: []Call{f}}
	cases["请稍等。"+tagged] = split{Text: "请稍等。", Calls: []Call{f}}
	cases["> Quoted.\n\n"+tagged] = split{Text: "> Quoted.", Calls: []Call{f}}
	cases[other+"\n"+tagged] = split{Text: other, Calls: []Call{f}}
	for _, text := range []string{
		"Write " + tagged + " to call it.", "It looks like " + tagged, "For example: " + tagged, "A call, e.g. " + tagged, "<" + tagged,
		tagged + " is the form.", "Look. " + tagged + " is the form.", tagged + tagged + " are two.", tagged + "<br>",
		"> " + tagged, "> Do it. " + tagged, "- > Do it. " + tagged, `It says "Do it. ` + tagged + "\nNow.\"", "“Do it. " + tagged + "”",
		"Code:\n\n    " + tagged + "\n", "\t" + tagged, "    Do it. " + tagged, "1. " + tagged, "- " + tagged,
		other, other + " \nNext", strings.TrimSuffix(other, closeTag), `Never <tool_call>{"name":"f","argu`, "<tool_call>{x}</tool_call> is wrong.",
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

func TestBadArgumentsFail(t *testing.T) {
	for body, want := range map[string]string{
		`"arguments":{"c":"grep a\|b"}`:        "not valid JSON",
		`"arguments":"{\"c\":\"grep a\\|b\"}"`: "not a JSON object",
		`"arguments":"{\"c\":"`:                "not a JSON object",
		`"arguments":"ls"`:                     "not a JSON object",
		`"arguments":[1]`:                      "not a JSON object",
		`"parameters":{"c":"ls"}`:              `outside "arguments"`,
	} {
		for _, end := range []string{closeTag, closeTag + "\nDone", ""} {
			got := splitBy(openTag+`{"name":"f",`+body+"}"+end, 3)
			if got.Calls != nil || got.Err == "" || (end != "" && !strings.Contains(got.Err, want)) {
				t.Errorf("%s%s: got %+v", body, end, got)
			}
		}
	}
}

// A host's record has a tag as a call or as text, by what was offered and by the release that read it.
func TestReplyIsKnownHoweverItWasSplit(t *testing.T) {
	f, other := Call{Name: "f", Arguments: `{"a":1}`}, `<tool_call>{"name":"h"}</tool_call>`
	stored := turn{steps: []string{"Try " + tagged + " so.\n" + other}}.replies()
	for _, m := range []Message{
		{Role: Assistant, Text: "Try " + tagged + " so.\n" + other},
		{Role: Assistant, Text: "Try " + tagged + " so.", Calls: []Call{{Name: "h", Arguments: "{}"}}},
		{Role: Assistant, Text: "Try so.\n" + other, Calls: []Call{f}},
	} {
		if !m.isReply(stored) {
			t.Errorf("%+v is not known", m)
		}
	}
	if (Message{Role: Assistant, Text: "Try so.", Calls: []Call{f}}).isReply(stored) {
		t.Error("a record without the second tag is known")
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
