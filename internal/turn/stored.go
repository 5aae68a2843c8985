package turn

import (
	"cmp"
	"context"
	"math"
	"strings"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
)

// storedAnswer returns the answer to the open turn if agy finished and stored it,
// and "" if there is none or it may be only a word on work in progress.
func (p *process) storedAnswer() string {
	waited := !p.stderr.facts().waitingSince.IsZero()
	if p.steps.unreported > 0 || (waited && !p.steps.messaged) {
		return ""
	}
	c, err := catalog.Open(p.Home.Data, p.conversation)
	if err != nil {
		return ""
	}
	defer c.Close()
	last := p.lastOfTurn(c)
	if last.Role != catalog.RoleAssistant || !last.Final || p.storedWorkIsOut() {
		return ""
	}
	return last.Text
}

// lastOfTurn returns the last stored item of the open turn, or a zero Item.
func (p *process) lastOfTurn(c *catalog.Conversation) (last catalog.Item) {
	for item, err := range c.Recent() {
		switch {
		case err != nil:
			return catalog.Item{}
		case !p.steps.began && p.turns == 0 && item.Time.After(p.log.startedAt):
			return item
		case !p.steps.began || item.Index <= max(p.steps.firstStep, p.steps.lastCue):
			return last
		case item.Role == catalog.RoleUser:
			last = catalog.Item{} // agy has gone on to a turn that was queued.
		case last.Role == "":
			last = item
		}
	}
	return last
}

// storedWorkIsOut reports whether the turn has a task that still runs, or a subagent
// that the stream never showed.
func (p *process) storedWorkIsOut() bool {
	all := catalog.Catalog{Root: p.Home.Data}
	tasks, _ := all.Tasks(p.conversation) // What cannot be read is no sign of work.
	for _, task := range tasks {
		if task.Index >= p.steps.firstStep && task.State == "running" {
			return true
		}
	}
	subagents, _ := all.Subagents(context.Background(), p.conversation)
	started := 0
	for _, subagent := range subagents {
		if subagent.Index != nil && *subagent.Index >= p.steps.firstStep {
			started++
		}
	}
	return started > p.steps.subagents
}

// withAnswer returns the facts as they would be, had agy printed answer and a result.
func (f turnFacts) withAnswer(answer string) turnFacts {
	steps := *f.stepFacts
	steps.text = []byte(joinAnswer(string(steps.text), answer))
	steps.replyStart = max(strings.LastIndex(string(steps.text), strings.TrimSpace(answer)), 0)
	steps.at, steps.running = atAnswer, nil
	f.stepFacts = &steps
	f.result = &agy.Result{Status: agy.StatusSuccess, Response: string(steps.text)}
	return f
}

// joinAnswer appends a stored answer to the text that was streamed, which may
// end in the first part of it.
func joinAnswer(streamed, answer string) string {
	if strings.HasSuffix(strings.TrimSpace(streamed), strings.TrimSpace(answer)) {
		return streamed
	}
	for n := min(len(streamed), len(answer)); n > 0; n-- {
		start := len(streamed) - n
		atLineStart := start == 0 || streamed[start-1] == '\n'
		if atLineStart && streamed[start:] == answer[:n] {
			return streamed + answer[n:]
		}
	}
	return streamed + answer
}

// SizeOf returns the bytes of c that count against the size cap limit. A database
// that is within it as a whole is not measured more closely.
func SizeOf(c *catalog.Conversation, limit int64) (int64, error) {
	size, err := c.Size()
	if err != nil || size > limit {
		return c.ContextBytes()
	}
	return size, nil
}

// measure adds to o what only the conversation's database tells.
func (p *process) measure(o *Outcome) {
	c, err := catalog.Open(p.Home.Data, p.conversation)
	if err != nil {
		return
	}
	defer c.Close()
	window, err := c.Window()
	window.Limit = cmp.Or(p.ContextLimit, window.Limit)
	if err == nil && window.Tokens > 0 && window.Limit > 0 {
		o.ContextPercent = new(math.Round(1000*float64(window.Tokens)/float64(window.Limit)) / 10)
	}
	// Without a reply in this turn, the stored one is another turn's.
	if o.Model == "" && p.steps.usage != (agy.Usage{}) {
		o.Model, _ = c.Model() // What cannot be read stays unknown.
	}
	// Older versions also store a checkpoint to give a conversation its title.
	if o.Compacted {
		o.Compacted = compactedSince(c, p.steps.firstStep)
	}
	if p.SizeCap > 0 && o.Verdict == OK {
		o.Size, _ = SizeOf(c, p.SizeCap) // For 0, the next plan looks for itself.
	}
}

// compactedSince reports whether c has a compaction from step first on, or cannot tell.
func compactedSince(c *catalog.Conversation, first int) bool {
	for item, err := range c.Recent() {
		if err != nil {
			return true
		}
		if item.Index < first || item.Role == catalog.RoleCompaction {
			return item.Index >= first
		}
	}
	return false
}
