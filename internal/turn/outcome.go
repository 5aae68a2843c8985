package turn

import (
	"cmp"
	"fmt"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/text"
)

// A Wrap is the "wrap" field of a result.
type Wrap struct {
	Judgement
	Usage agy.Usage `json:"turn_usage"`
	// Reply is the model's last response alone.
	Reply string `json:"reply"`
	Model string `json:"model"`
	// Attempts counts the times that agy was given the turn.
	Attempts int `json:"attempts"`
	// Cost is by [Turn.Price].
	Cost *float64 `json:"cost,omitempty"`
	// ContextPercent is how full the context is, of the size at which agy compacts.
	ContextPercent *float64 `json:"context_percent,omitempty"`
	// Compacted says that agy replaced the history with a summary during the turn, or
	// was made to just before it.
	Compacted bool `json:"compacted,omitempty"`
}

// An Outcome is the end of a turn.
type Outcome struct {
	Wrap
	Conversation string
	// Response is all that the model said, or as much of it as there is.
	Response string
	// Answer is the structured output, or else Response without the starts that a
	// fault broke off.
	Answer     string
	Structured bool
	// Spent includes [Turn.Spent].
	Spent Spending
	// Size is that of the conversation, by [SizeOf] and [Turn.SizeCap], or 0 if it is unknown.
	Size int64
	// OpenedFile says that a tool opened [Turn.MustOpen].
	OpenedFile bool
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
	// Code, unless it is 0, is the exit code even without [Turn.Check].
	Code int
}

// agyError returns the error in agy's own result, or "".
func (o *Outcome) agyError() agy.Text {
	if o.Result == nil {
		return ""
	}
	return o.Result.Event.Result.Error
}

func (p *process) judged() bool {
	// The caller of a fed turn cannot see agy's end, so it must get a result.
	return p.Check || p.stopped != nil || p.dropped() || (p.Fed && p.result == nil)
}

// dropped recognises an agy that took a prompt on stdin, called no model, and
// reported success, as some versions do with a long one.
func (p *process) dropped() bool {
	if p.Prompt == nil || p.steps.checkpoint || p.steps.usage != (agy.Usage{}) || !blank(string(p.steps.text)) || p.steps.tools > 0 {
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
	if p.Stream && (p.Check || p.StartTimeout+p.IdleTimeout > 0) {
		p.log.skipSoFar(p.conversation)
	}
	return o
}

// facts gathers what is known of the open turn, and of no other.
func (p *process) facts(ending string) turnFacts {
	f := turnFacts{
		stepFacts: &p.steps, stderr: p.stderr.facts(), ending: ending, schema: p.Schema, slash: p.Slash, stream: p.Stream,
		// For an id that it does not know, agy starts another conversation.
		resumed: (p.Resume != "" && p.Resume == p.conversation) || p.turns > 0,
	}
	f.unread = p.MustOpen != "" && !p.opened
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
		if !fresh && f.answered() && !f.faulted {
			f.stderr.report, f.stderr.denied = nil, ""
		}
	}
	return f
}

func (p *process) outcome(ending string) *Outcome {
	facts := p.facts(ending)
	o := &Outcome{
		Conversation: p.conversation, Began: p.steps.began, Tools: p.steps.tools, Result: p.result,
		Judged: p.judged(), Stopped: p.stopped != nil, Forbidden: p.forbidden, OpenedFile: p.opened,
	}
	o.Judgement = facts.judge()
	badFlag := false
	switch {
	case o.Stopped:
		o.Judgement = *p.stopped
	case p.supervisor.Signal() != 0 && o.Verdict != OK:
		o.Judgement = judgement(Error, "interrupted")
	case p.refusedFlags():
		o.Judgement, badFlag = judgement(Error, o.Reason+p.suggestFlag(o.Reason)), true
	case o.Verdict == Empty && p.dropped():
		o.Reason = fmt.Sprintf("agy reported success without calling the model: it dropped the prompt (%d bytes on stdin); try --oversize file with a lower --max-prompt-bytes", len(p.Prompt))
	}
	if o.Judged {
		facts = p.investigate(o, facts)
	}
	o.Response, o.Answer, o.Reply = facts.texts()
	if o.Verdict == OK && p.CheckAnswer != nil {
		if err := p.CheckAnswer(o.Answer); err != nil {
			o.Judgement = judgement(Incomplete, err.Error())
		}
	}
	switch {
	case badFlag:
		o.Code = int(exit.Usage)
	case o.Forbidden != nil:
		o.Code = int(exit.CodeOf(o.Forbidden, exit.Code(Denied)))
	case o.Verdict == Budget || p.dropped():
		o.Code = int(o.Verdict)
	}
	o.Structured = facts.result != nil && hasValue(facts.result.StructuredOutput)
	o.Usage, o.Model, o.Compacted = p.steps.usage, cmp.Or(p.model, p.Model), p.steps.checkpoint
	o.Attempts, o.Spent = 1, p.spending()
	if p.Price != nil {
		o.Cost = new(o.Spent.Cost)
	}
	if o.Verdict == OK && o.Spent.exceeds(p.Budget) {
		o.Reason = "the last answer took the turn past its budget: " + o.Spent.Meets(p.Budget)
	}
	if o.Judged && p.Measure {
		p.measure(o)
	}
	return o
}

// texts returns the fields of these names in an [Outcome].
func (f turnFacts) texts() (response, answer, reply string) {
	var result agy.Result
	if f.result != nil {
		result = *f.result
	}
	response = cmp.Or(result.Response, string(f.text))
	reply = f.reply()
	// The steps may lack the end of the text, which only the result then has.
	rest, isLonger := strings.CutPrefix(response, string(f.text))
	if isLonger && !blank(rest) {
		reply = strings.TrimSuffix(response[f.replyStart:], "\n")
	}
	switch {
	case hasValue(result.StructuredOutput):
		answer = string(result.StructuredOutput)
	case len(f.cuts) > 0 && len(f.text) <= maxKeptText-4:
		answer = f.uncut()
	default:
		answer = response
	}
	return response, answer, reply
}

// refusedFlags reports whether agy ended with a usage error before it began.
func (p *process) refusedFlags() bool {
	return p.ended() && p.conversation == "" && p.status.Code == int(exit.Usage) && p.stderr.facts().errorLine != ""
}

// suggestFlag returns a hint for agy's complaint of unknown flags, or "".
func (p *process) suggestFlag(complaint string) string {
	_, unknown, _ := strings.Cut(complaint, "not defined: ")
	name, _, _ := strings.Cut(strings.TrimLeft(unknown, "-"), " ")
	near := text.Nearest(name, p.Flags)
	if near == "" {
		return ""
	}
	return "; the nearest flag is --" + near
}

// investigate corrects o by what agy's files tell and its output did not. It returns
// facts, with the answer that it may have found.
func (p *process) investigate(o *Outcome, facts turnFacts) turnFacts {
	switch {
	case o.Verdict == Auth && p.log.showsNetworkFailure():
		o.Judgement = judgement(Transient, "agy could not renew its sign-in, because of a network error")
		return facts
	case o.Verdict != Timeout && o.Verdict != Empty:
		return facts
	}
	var answer string
	if o.Stopped || o.Verdict == Empty {
		answer = p.storedAnswer()
	}
	if answer != "" {
		facts = facts.withAnswer(answer)
		found := facts.judgeAnswer()
		if found.Verdict == OK {
			found.Reason = o.Reason + ", but had stored a finished answer"
		}
		o.Judgement = found
		return facts
	}
	cause := p.log.cause(p.conversation)
	if cause == "" {
		return facts
	}
	found := judgement(Classify(cause), cause)
	if o.Verdict == Empty && found.Verdict != Error {
		o.Verdict, o.Cause = found.Verdict, found.Cause
	}
	o.Reason += "; its log says: " + cause
	o.RetryAfterSeconds = found.RetryAfterSeconds
	return facts
}
