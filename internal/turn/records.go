package turn

import (
	"cmp"
	"context"
	"strings"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
)

// records are what agy's files tell of a turn, and its output does not.
type records struct {
	root, conversation string
	log                *runLog
	steps              *stepFacts
	// firstTurn says that it is its agy's first, and awaitedTasks that agy has said that it
	// waits for background tasks.
	firstTurn, awaitedTasks bool
}

// investigate corrects j by the records. It also returns facts, with the answer that it may have found.
func (r records) investigate(j Judgement, facts turnFacts) (Judgement, turnFacts) {
	switch {
	case j.Verdict == Auth && r.log.showsNetworkFailure():
		return judgement(Transient, "agy could not renew its sign-in, because of a network error"), facts
	case j.Verdict != Timeout && j.Verdict != Empty:
		return j, facts
	}
	var answer string
	if facts.process.stopped != nil || j.Verdict == Empty {
		answer = r.answer()
	}
	if answer != "" {
		facts = facts.withAnswer(answer)
		found := facts.judgeAnswer()
		if found.Verdict == OK {
			found.Reason = j.Reason + ", but had stored a finished answer"
		}
		return found, facts
	}
	cause := r.log.cause(r.conversation)
	if cause == "" {
		return j, facts
	}
	found := judgement(Classify(cause), cause)
	if j.Verdict == Empty && found.Verdict != Error {
		j.Verdict, j.Cause = found.Verdict, found.Cause
	}
	j.Reason += "; its log says: " + cause
	j.RetryAfterSeconds = found.RetryAfterSeconds
	return j, facts
}

// answer returns the answer to the open turn if agy finished and stored it,
// and "" if there is none or it may be only a word on work in progress.
func (r records) answer() string {
	if len(r.steps.team.out) > 0 || (r.awaitedTasks && !r.steps.messaged) {
		return ""
	}
	c, err := catalog.Open(r.root, r.conversation)
	if err != nil {
		return ""
	}
	defer c.Close()
	last := r.lastOfTurn(c)
	if last.Role != catalog.RoleAssistant || !last.Final || r.workIsOut() {
		return ""
	}
	return last.Text
}

// sender looks up who sent a system message while work is out. The stream does not say.
func (r records) sender(step *agy.Step) (sender string, found bool) {
	if len(r.steps.team.out) == 0 && len(r.steps.running) == 0 && !r.awaitedTasks {
		return "", false
	}
	c, err := catalog.Open(r.root, r.conversation)
	if err != nil {
		return "", false
	}
	defer c.Close()
	sender, found, _ = c.Sender(step.Index) // What cannot be read stays unknown.
	return sender, found
}

// lastOfTurn returns the last stored item of the open turn, or a zero Item.
func (r records) lastOfTurn(c *catalog.Conversation) (last catalog.Item) {
	for item, err := range c.Recent() {
		switch {
		case err != nil:
			return catalog.Item{}
		case !r.steps.began && r.firstTurn && item.Time.After(r.log.startedAt):
			return item
		case !r.steps.began || item.Index <= max(r.steps.firstStep, r.steps.lastCue):
			return last
		case item.Role == catalog.RoleUser:
			last = catalog.Item{} // agy has gone on to a turn that was queued.
		case last.Role == "":
			last = item
		}
	}
	return last
}

// workIsOut reports whether the turn has a task that still runs, or a subagent
// that the stream never showed.
func (r records) workIsOut() bool {
	all := catalog.Catalog{Root: r.root}
	tasks, _ := all.Tasks(r.conversation) // What cannot be read is no sign of work.
	for _, task := range tasks {
		if task.Index >= r.steps.firstStep && task.State == "running" {
			return true
		}
	}
	subagents, _ := all.Subagents(context.Background(), r.conversation)
	started := 0
	for _, subagent := range subagents {
		if subagent.Index != nil && *subagent.Index >= r.steps.firstStep {
			started++
		}
	}
	return started > r.steps.team.started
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

// measured returns o with what only the conversation's database tells.
func (r records) measured(o Outcome, t Turn) Outcome {
	c, err := catalog.Open(r.root, r.conversation)
	if err != nil {
		return o
	}
	defer c.Close()
	if window, err := c.Window(); err == nil {
		window.Limit = cmp.Or(t.ContextLimit, window.Limit)
		o.ContextPercent = window.RoundedPercent()
	}
	// Without a reply in this turn, the stored one is another turn's.
	if o.Model == "" && r.steps.usage != (agy.Usage{}) {
		o.Model, _ = c.Model() // What cannot be read stays unknown.
	}
	// Older versions also store a checkpoint to give a conversation its title.
	if o.Compacted {
		o.Compacted = compactedSince(c, r.steps.firstStep)
	}
	if t.SizeCap > 0 && o.Verdict == OK {
		o.Size, _ = SizeOf(c, t.SizeCap) // For 0, the next plan looks for itself.
	}
	return o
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
