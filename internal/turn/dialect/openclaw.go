package dialect

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
	"agy-wrap/internal/turn"
)

// OpenClaw holds the options of the dialect of that name.
type OpenClaw struct {
	// Data is agy's data folder, where the model's thinking is stored.
	Data string
	// CapsFail says that turns with a tool cap are refused.
	CapsFail bool
}

// openClawDialect is the gemini dialect with what OpenClaw reads beyond it, and with
// what its user would otherwise not be told.
type openClawDialect struct {
	*geminiDialect
	OpenClaw
	// unread is the first step whose thinking is still to be sent, or -1 before the turn's first.
	unread   int
	lastCall agy.Usage
	// defers says that the turn has called a tool whose result comes in a capped turn.
	defers bool
}

func (d *openClawDialect) Pass(l agy.Line) {
	if step := l.Step(); step != nil {
		d.note(step)
	}
	d.geminiDialect.Pass(l)
}

func (d *openClawDialect) note(step *agy.Step) {
	if d.unread < 0 {
		d.unread = step.Index
	}
	if step.IsTool() {
		name, _ := hostTool(step)
		d.defers = d.defers || slices.Contains([]string{"automations", "cron", "sessions_spawn"}, name)
	}
	if step.Usage.Input+step.Usage.CacheRead > 0 && step.Type == agy.AgentResponse {
		d.lastCall = step.Usage
		d.sendThinking()
	}
}

// sendThinking sends what agy has stored since the last time. Its events have none.
func (d *openClawDialect) sendThinking() {
	if d.unread < 0 {
		return
	}
	c, err := catalog.Open(d.Data, d.session)
	if err != nil {
		return // The answer does not depend on it.
	}
	defer c.Close()
	thoughts, _ := c.Thinking(d.unread) // Likewise.
	for _, item := range thoughts {
		d.unread = item.Index + 1
		if d.toolsHaveRoom() {
			// OpenClaw takes this event of Claude's in either dialect.
			delta := rawjson.Encode(d.trim(item.Text) + "\n\n")
			d.spend(slices.Concat([]byte(`{"type":"stream_event","event":{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":`), delta, []byte("}}}")), &d.tools)
		}
	}
}

func (d *openClawDialect) Finish(o *turn.Outcome) {
	d.sendThinking()
	d.endText(o)
	refusal := endingRefusal(o)
	if refusal != "" {
		d.remark("agy's permissions refused a tool, so this is not done: " + text.Line(text.Head(refusal, 500)))
	}
	if o.FellBack && o.Verdict == turn.OK && !isSignal(o.Answer) {
		d.remark("The chosen model was not available, so " + text.Line(o.Model) + " answered.")
	}
	if d.defers && d.CapsFail {
		d.remark("Reminders and subagents' results cannot arrive, since agy has failed a check; `agy-wrap doctor --live` tells this gateway's user why.")
	}
	e := d.result(o)
	// OpenClaw takes a turn's usage for the size of the context, and prefers this field to stats.
	if d.lastCall != (agy.Usage{}) {
		e.Usage = new(tokensOf(d.lastCall))
	}
	wait := time.Duration(o.RetryAfterSeconds) * time.Second
	switch {
	case refusal != "":
		// A failure would be tried again on the fallback model, which those permissions do not bind.
		e.Status, e.Error = "success", nil
	case o.Verdict == turn.Quota && wait > 5*time.Minute:
		// Unless the words name a daily or weekly limit, OpenClaw says "a few minutes" in their place.
		e.Error.Message = "agy is rate-limited: its quota resets in " + wait.Round(time.Minute).String() + " (a 5-hour, daily or weekly limit; RESOURCE_EXHAUSTED)"
	}
	d.write(e, nil)
	d.geminiTurn = geminiTurn{}
	d.unread, d.lastCall, d.defers = -1, agy.Usage{}, false
}

// endingRefusal names what was refused in a turn that has no answer for that reason, or returns "".
func endingRefusal(o *turn.Outcome) string {
	switch {
	case o.Verdict == turn.Denied:
		return cmp.Or(o.Reason, o.Verdict.String())
	case o.Verdict == turn.Empty && len(o.Refused) > 0:
		last := o.Refused[len(o.Refused)-1]
		return strings.TrimSpace(last.Tool + " " + last.Target)
	}
	return ""
}

// isSignal reports whether an answer is for a program: a word by which OpenClaw knows to
// post nothing, or JSON. A remark would spoil either.
func isSignal(answer string) bool {
	isObject := strings.ContainsAny(answer, "{[") && json.Valid([]byte(answer))
	return isObject || slices.ContainsFunc([]string{"NO_REPLY", "HEARTBEAT_OK", "ANNOUNCE_SKIP", "REPLY_SKIP"},
		func(word string) bool { return strings.Contains(answer, word) })
}

// remark ends the answer with a paragraph of the wrapper's own. agy has not stored it, so
// OpenClaw's history line for such a reply is not stripped from the next prompt.
func (d *openClawDialect) remark(s string) {
	d.write(geminiEvent{Type: "message", Role: "assistant", Content: "\n\n[agy-wrap] " + s, Delta: true}, nil)
}
