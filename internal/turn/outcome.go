package turn

import (
	"cmp"
	"fmt"
	"iter"
	"strings"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
)

// An Outcome is the end of a turn.
type Outcome struct {
	Judgement
	Conversation string
	// Response is what the model said, or as much of it as there is.
	Response string
	// Began says that agy showed a step, and Tools counts those that were tools.
	Began bool
	Tools int
	// Result is agy's own result, or nil if it gave none.
	Result *agy.Line

	// Judged says that the caller gets the Judgement rather than agy's word. Even
	// without [Turn.Check] they do where the wrapper has had a hand in the turn.
	Judged bool
	// Stopped says that the runner stopped agy. Forbidden is the error of
	// [Turn.Watch], if that was why.
	Stopped   bool
	Forbidden error
	// Dropped says that agy ignored a prompt on its stdin.
	Dropped bool
}

// Answer returns the response, or the structured output if there is only that.
func (o *Outcome) Answer() string {
	if o.Result != nil && blank(o.Response) && hasValue(o.Result.Event.Result.StructuredOutput) {
		return string(o.Result.Event.Result.StructuredOutput)
	}
	return o.Response
}

// agyError returns the error in agy's own result, or "".
func (o *Outcome) agyError() agy.Text {
	if o.Result == nil {
		return ""
	}
	return o.Result.Event.Result.Error
}

func (p *process) judged() bool { return p.Check || p.stopped != nil || p.dropped() }

// dropped recognises an agy that took a prompt on stdin, called no model, and
// reported success, as some versions do with a long one.
func (p *process) dropped() bool {
	if p.Prompt == nil || p.steps.usage != (agy.Usage{}) || !blank(string(p.steps.text)) || p.steps.tools > 0 {
		return false
	}
	if p.result == nil {
		return p.turns == 0 && p.status.OK()
	}
	r := p.result.Event.Result
	return r.Status == agy.StatusSuccess && blank(r.Response) && !hasValue(r.StructuredOutput)
}

// failedEnding describes the end of the process if that was a failure.
func (p *process) failedEnding() string {
	switch {
	case p.lingered || p.status.OK():
		return ""
	case p.status.Signal != 0:
		return fmt.Sprintf("was ended by signal %d (%s)", p.status.Signal, p.status.Signal)
	}
	return fmt.Sprintf("exited with %d", p.status.Code)
}

// endTurn judges the open turn and makes ready for the next. ending is that of the
// process, if it ended the turn.
func (p *process) endTurn(ending string) *Outcome {
	o := p.outcome(ending)
	p.lastError = cmp.Or(o.agyError(), p.lastError)
	p.steps, p.result = stepFacts{}, nil
	p.turns++
	if p.Stream {
		p.stderr.forget()
	}
	return o
}

// facts gathers what is known of the open turn, and of no other.
func (p *process) facts(ending string) turnFacts {
	f := turnFacts{
		stepFacts: &p.steps, stderr: p.stderr.facts(), ending: ending, schema: p.Schema, slash: p.Slash,
		// For an id that it does not know, agy starts another conversation.
		resumed: (p.Resume != "" && p.Resume == p.conversation) || p.turns > 0,
	}
	if p.lingered {
		f.stderr.report = p.lastReport
	}
	if p.result != nil {
		f.result = p.result.Event.Result
	}
	if p.Stream && f.result != nil {
		fresh := f.result.Error != "" && f.result.Error != p.lastError
		f.newError = fresh && p.turns > 0
		// stderr is a pipe of its own, so it may speak of the turn before or after.
		if !fresh && f.answered() && !f.errorStep {
			f.stderr.report, f.stderr.denied = nil, ""
		}
	}
	return f
}

func (p *process) outcome(ending string) *Outcome {
	facts := p.facts(ending)
	o := &Outcome{
		Judgement: facts.judge(), Conversation: p.conversation, Response: string(p.steps.text),
		Began: p.steps.began, Tools: p.steps.tools, Result: p.result,
		Judged: p.judged(), Stopped: p.stopped != nil, Forbidden: p.forbidden, Dropped: p.dropped(),
	}
	if facts.result != nil {
		o.Response = cmp.Or(facts.result.Response, o.Response)
	}
	switch {
	case o.Stopped:
		o.Judgement = *p.stopped
	case p.supervisor.Signal() != 0 && o.Verdict != OK:
		o.Judgement = judgement(Error, "interrupted")
	case o.Verdict == Empty && o.Dropped:
		o.Reason = fmt.Sprintf("agy reported success without calling the model: it dropped the prompt (%d bytes on stdin); try --oversize file with a lower --max-prompt-bytes", len(p.Prompt))
	}
	if o.Judged && (o.Verdict == Timeout || o.Verdict == Empty) {
		p.investigate(o)
	}
	if o.Verdict == OK && p.CheckAnswer != nil {
		if err := p.CheckAnswer(o.Answer()); err != nil {
			o.Judgement = judgement(Incomplete, err.Error())
		}
	}
	o.Usage = p.steps.usage
	return o
}

// investigate looks in agy's files for what its output did not tell.
func (p *process) investigate(o *Outcome) {
	var answer string
	if o.Stopped {
		answer = p.storedAnswer()
	}
	if answer != "" {
		o.Response = joinAnswer(string(p.steps.text), answer)
		if p.Schema {
			o.Judgement = judgement(Incomplete, o.Reason+" without structured output")
		} else {
			o.Judgement = judgement(OK, o.Reason+", but had stored a finished answer")
		}
		return
	}
	cause := p.log.cause(p.conversation)
	if cause == "" {
		return
	}
	found := judgement(Classify(cause), cause)
	// After an earlier turn of this process, the line may be that turn's.
	if o.Verdict == Empty && found.Verdict != Error && p.turns == 0 {
		o.Verdict = found.Verdict
	}
	o.Reason += "; its log says: " + cause
	o.RetryAfterSeconds = found.RetryAfterSeconds
}

// storedAnswer returns the answer to the open turn if agy finished and stored it
// but never printed it, and "" otherwise.
func (p *process) storedAnswer() string {
	c, err := catalog.Open(p.Home.Data, p.conversation)
	if err != nil {
		return ""
	}
	defer c.Close()
	last, ok := newest(c)
	ours := last.Index > p.steps.firstStep
	if !p.steps.began {
		ours = p.turns == 0 && last.Time.After(p.log.startedAt)
	}
	if !ok || !ours || last.Role != catalog.RoleAssistant || !last.Final {
		return ""
	}
	return last.Text
}

func newest(c *catalog.Conversation) (catalog.Item, bool) {
	next, stop := iter.Pull2(c.Recent())
	defer stop()
	item, err, ok := next()
	return item, ok && err == nil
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
