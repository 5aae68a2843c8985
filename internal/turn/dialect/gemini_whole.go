package dialect

import (
	"cmp"
	"io"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/turn"
)

// geminiWhole writes Gemini CLI's formats json and text, once the turn has ended.
type geminiWhole struct {
	out    *Writer
	asJSON bool
	model  string
	signIn config.SignIn
}

type geminiAnswer struct {
	SessionID string `json:"session_id,omitempty"`
	Response  string `json:"response"`
	Stats     struct {
		Models map[string]geminiModelStats `json:"models"`
		Tools  struct {
			Calls int `json:"totalCalls"`
		} `json:"tools"`
	} `json:"stats"`
	Error *geminiError `json:"error,omitempty"`
	Wrap  turn.Wrap    `json:"wrap"`
}

type geminiModelStats struct {
	Tokens struct {
		Input      int64 `json:"input"`
		Prompt     int64 `json:"prompt"`
		Candidates int64 `json:"candidates"`
		Total      int64 `json:"total"`
		Cached     int64 `json:"cached"`
	} `json:"tokens"`
}

func (d geminiWhole) Pass(agy.Line) {}

func (d geminiWhole) Tick() {}

func (d geminiWhole) Finish(o *turn.Outcome) {
	if !d.asJSON {
		_, _ = io.WriteString(d.out, o.Answer)
		d.out.EndLine()
		return
	}
	var model geminiModelStats
	used, t := tokensOf(o.Usage), &model.Tokens
	t.Input, t.Prompt, t.Candidates, t.Total, t.Cached = used.Input, used.Prompt, used.Output, used.Total, used.Cached
	answer := geminiAnswer{SessionID: o.Conversation, Response: o.Answer, Wrap: o.Wrap}
	answer.Stats.Models, answer.Stats.Tools.Calls = map[string]geminiModelStats{cmp.Or(o.Model, d.model, unknownModel): model}, o.Tools
	if o.Verdict != turn.OK {
		answer.Error = &geminiError{o.Verdict.String(), hostWording(o.Judgement, d.signIn)}
	}
	d.out.Line(rawjson.Encode(answer))
}
