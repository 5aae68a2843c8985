package run

import (
	"fmt"
	"strings"
	"testing"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/openai"
	"agy-wrap/internal/turn/dialect"
)

// A transcript notes the lines that reach the caller.
type transcript struct {
	collector
	lines []string
}

func (t *transcript) Pass(line agy.Line) { t.lines = append(t.lines, string(line.Data)) }

// lineOf makes a line of "init", "noise", or a step's index and then "prompt", "tool",
// "fault", "silence" or the model's text.
func lineOf(word string) agy.Line {
	line := agy.Line{Data: []byte(word)}
	switch word {
	case "noise":
	case "init":
		line.Event = &agy.Event{Init: &agy.Init{}}
	default:
		index, what, _ := strings.Cut(word, " ")
		types := map[string]string{"prompt": agy.UserInput, "tool": agy.ToolStep, "fault": agy.ErrorMessage, "silence": agy.AgentResponse}
		step := &agy.Step{Type: types[what]}
		if step.Type == "" {
			step.Type, step.Text = agy.AgentResponse, what
		}
		_, _ = fmt.Sscan(index, &step.Index)
		line.Event = &agy.Event{Step: step}
	}
	return line
}

func TestWhatAHolderPassesOn(t *testing.T) {
	json := dialect.Options{Format: "json"}
	calls := dialect.Options{Name: "openai", OpenAI: dialect.OpenAI{Stream: true, Tools: []openai.Tool{{Name: "dig"}}}}
	for _, c := range []struct {
		name        string
		holder      holder
		lines, want string
		hadEffect   bool
	}{
		{"a fault at the first call", holder{}, "init|noise|0 prompt|1 silence|2 fault", "", false},
		{"text", holder{}, "init|0 prompt|1 Sow|1 You", "init|0 prompt|1 Sow|1 You", true},
		{"a tool", holder{}, "init|0 prompt|1 tool|2 silence", "init|0 prompt|1 tool|2 silence", true},
		{"a notice in pieces", holder{}, "init|1 Indiv|1 idual quota reached.", "", false},
		{"text that began like one", holder{}, "1 You|1  said", "1 You|1  said", true},
		{"a notice after a tool", holder{}, "1 tool|2 Daily quota reached.|noise", "1 tool", true},
		{"a fault after a tool", holder{}, "1 tool|2 fault", "1 tool", true},
		{"a fault that agy gets over", holder{}, "1 tool|2 fault|3 silence", "1 tool|2 fault|3 silence", true},
		{"text that is kept for the end", holder{dialect: json}, "init|1 Sow", "", false},
		{"a stream's init and receipt", holder{fed: true}, "init|0 prompt|0 prompt|1 fault", "init|0 prompt|0 prompt", false},
		{"a second receipt", holder{repeats: true}, "4 prompt|4 prompt|5 Sow|6 prompt", "5 Sow|6 prompt", true},
		{"half a call", holder{dialect: calls}, "1 \n<tool|1 _call>{", "", false},
		{"a tag that is no call", holder{dialect: calls}, "1 <tool|1 box>", "1 <tool|1 box>", true},
		{"a call for a caller without tools", holder{}, "1 <tool_call>{", "1 <tool_call>{", true},
		{"too many lines", holder{}, strings.Repeat("noise|", mostHeld) + "init", strings.Repeat("noise|", mostHeld) + "init", true},
	} {
		got, h := new(transcript), c.holder
		h.output = got
		for word := range strings.SplitSeq(c.lines, "|") {
			h.Pass(lineOf(word))
		}
		if passed := strings.Join(got.lines, "|"); passed != c.want || h.hadEffect != c.hadEffect {
			t.Errorf("%s: passed %.200q, with an effect: %t", c.name, passed, h.hadEffect)
		}
		h.release()
		losesNothing := !h.repeats && h.dialect.StreamsText()
		if passed := strings.Join(got.lines, "|"); losesNothing && passed != c.lines {
			t.Errorf("%s: in the end, passed %.200q", c.name, passed)
		}
	}
}

func TestAnAnswerLosesOnlyACallThatBrokeOff(t *testing.T) {
	calls := dialect.Options{Name: "openai", OpenAI: dialect.OpenAI{Tools: []openai.Tool{{Name: "dig"}}}}
	const whole = "I see.\n<tool_call>{\"name\":\"dig\"}</tool_call>\n"
	for _, broken := range []string{"", "<tool_c", `<tool_call>{"name":"d`} {
		if got := calls.WithoutBrokenCall(whole + broken); got != whole {
			t.Errorf("%q is left of %q", got, whole+broken)
		}
	}
}
