package openai

import (
	"strings"
	"testing"
)

func TestMembersAreUsedOrNamed(t *testing.T) {
	const hi = `"messages":[{"role":"user","content":"hi"}]`
	for _, c := range []struct{ members, instructions, unread string }{
		{`"system":"A","instructions":"B","messages":[{"role":"system","content":"C"}]`, "A\n\nB\n\nC", ""},
		{`"System":[{"type":"text","text":"A"}],` + hi, "A", ""},
		{`"system":null,"user":"u","store":true,"stop":[],"seed":null,` + hi, "", ""},
		{`"temperature":0,"systen":"A","reasoning":{"effort":"low"},` + hi, "", `"reasoning", "systen", "temperature"`},
		{`"response_format":{"type":"grammar"},` + hi, "", `"response_format" of the type "grammar"`},
		{`"tools":[{"name":"f","input_schema":{"a":1}},{"function":{"name":"g","params":{"a":1}}}],` + hi, "", `"input_schema" of a tool, "params" of a tool`},
		{`"messages":[{"role":"user","name":"Al","text":"a"},{"role":"user","name":"Bo"},{"role":"tool","name":"f"}]`, "", `"name" of a message, "text" of a message`},
		{`"messages":[{"role":"system","content":[{"type":"image_url","image_url":"data:"}]}]`, "", "an image in the instructions"},
	} {
		r, err := Parse("{" + c.members + "}")
		if err != nil || r.Instructions != c.instructions || strings.Join(r.Unread, ", ") != c.unread {
			t.Errorf("%s: got %+v, %v", c.members, r, err)
		}
	}
	if r, err := Parse(`{"functions":[{"name":"f"}],"function_call":"none",` + hi + "}"); err != nil || r.Tools != nil {
		t.Errorf(`"function_call": got %+v, %v`, r, err)
	}
	if _, err := Parse(`{"system":7,` + hi + "}"); err == nil || !strings.Contains(err.Error(), `"system"`) {
		t.Errorf(`a number as "system": got %v`, err)
	}
}
