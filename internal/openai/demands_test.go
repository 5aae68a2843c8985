package openai

import "testing"

func TestDemands(t *testing.T) {
	const dig, sow = "<tool_call>{\"name\":\"dig\"}</tool_call>\n", "<tool_call>{\"name\":\"sow\"}</tool_call>\n"
	const named, object = `"tool_choice":{"function":{"name":"dig"}}`, `"response_format":{"type":"json_object"}`
	for _, c := range []struct {
		demand, reply string
		met           bool
	}{
		{`"tool_choice":"auto"`, "No.", true},
		{`"tool_choice":"required"`, "No.", false},
		{`"tool_choice":"required"`, "Yes.\n" + sow, true},
		{`"tool_choice":"none"`, "<tool_call>{", true},
		{named, dig, true},
		{named, dig + sow, false},
		{named, "No.", false},
		{`"function_call":{"name":"dig"}`, sow, false},
		{`"parallel_tool_calls":false`, dig, true},
		{`"parallel_tool_calls":false`, dig + sow, false},
		{object, "{}\n", true},
		{object, "[]", false},
		{object, "```json\n{}\n```", false},
		{object, dig, true},
	} {
		r, err := Parse(`{"messages":[{"role":"user","content":"Go."}],"functions":[{"name":"dig"},{"name":"sow"}],` + c.demand + "}")
		if err != nil {
			t.Fatal(err)
		}
		if err := r.Demands.Check(c.reply, r.Tools, nil); (err == nil) != c.met {
			t.Errorf("%s, %q: %v", c.demand, c.reply, err)
		}
	}
}
