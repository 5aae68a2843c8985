package turn

import (
	"cmp"
	"fmt"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/text"
)

// outcomeOf is the one judge of a turn that agy was given. stored is what agy's files tell.
func outcomeOf(t Turn, f turnFacts, stored records) *Outcome {
	judged, dropped := f.judged(t), f.dropped(t)
	j := f.judgeProcess(t)
	if judged {
		j, f = stored.investigate(j, f)
	}
	o := Outcome{
		Conversation: f.process.conversation, Began: f.began, Tools: f.tools, Result: f.resultLine, Judged: judged, FellBack: t.FellBack,
		Stopped: f.process.stopped != nil, Forbidden: f.process.forbidden, Spent: t.spending(f.stepFacts), unopened: f.unopened,
		Structured: f.result != nil && hasValue(f.result.StructuredOutput),
	}
	o.Usage, o.Model, o.Compacted, o.Attempts = f.usage, cmp.Or(f.process.model, t.Model), f.checkpoint, 1
	o.Response, o.Answer, o.Reply = f.texts()
	if isQuotaNotice(o.Reply) {
		o.notice = o.Reply
	}
	if j.Verdict != OK {
		o.openReply, o.Missed = o.withoutNotice(f.uncut(f.afterTool)), j.Reason == noOutput
	} else if err := t.checkAnswer(o.Answer, o.Structured); err != nil {
		j, o.Missed = judgement(Incomplete, err.Error()), true
	} else if o.Spent.exceeds(t.Budget) {
		j.Reason = "the last answer took the turn past its budget: " + o.Spent.Meets(t.Budget)
	}
	o.Judgement, o.Refused = j, f.refusals.of(j, f.process)
	switch {
	case f.process.refusedFlags && !o.Stopped && !f.process.interrupted:
		o.Code = int(exit.Usage)
	case o.Forbidden != nil:
		o.Code = int(exit.CodeOf(o.Forbidden, exit.Code(Denied)))
	case j.Verdict == Budget || j.Cause == CauseDeadline || dropped:
		o.Code = int(j.Verdict)
	}
	if t.Price != nil {
		o.Cost = new(o.Spent.Cost)
	}
	if judged && t.Measure {
		o = stored.measured(o, t)
	}
	whole := t.Prior.Join(o)
	if t.Price == nil && t.Prices != nil && !t.FellBack && whole.Model != "" {
		if price := t.Prices.Of(whole.Model); price != nil {
			whole.Cost = new(price.of(whole.Usage))
		}
	}
	return whole
}

// judged reports whether the caller gets the wrapper's verdict. Even without [Turn.Check]
// they do where the wrapper has had a hand in the turn.
func (f turnFacts) judged(t Turn) bool {
	// The caller of a fed turn cannot see agy's end, so it must get a result.
	return t.Check || f.process.stopped != nil || f.dropped(t) || (t.Fed && f.result == nil)
}

// dropped recognises an agy that took a prompt on stdin, called no model, and
// reported success, as some versions do with a long one.
func (f turnFacts) dropped(t Turn) bool {
	if t.Prompt == nil || f.checkpoint || f.usage != (agy.Usage{}) || !blank(string(f.text)) || f.tools > 0 {
		return false
	}
	if f.result == nil {
		return f.process.firstAndOK
	}
	return f.result.Status == agy.StatusSuccess && blank(f.result.Response) && !hasValue(f.result.StructuredOutput)
}

// judgeProcess is [turnFacts.judge], unless what became of agy says more.
func (f turnFacts) judgeProcess(t Turn) Judgement {
	j := f.judge()
	switch {
	case f.process.stopped != nil:
		return *f.process.stopped
	case f.process.interrupted && j.Verdict != OK:
		return judgement(Error, "interrupted")
	case f.process.refusedFlags:
		return judgement(Error, j.Reason+suggestFlag(j.Reason, t.Flags))
	case j.Verdict == Model:
		j.Reason = withoutModelList(j.Reason, t.Model)
	case j.Verdict == Empty && f.dropped(t):
		j.Reason = fmt.Sprintf("agy reported success without calling the model: it dropped the prompt (%d bytes on stdin); try --oversize file with a lower --max-prompt-bytes", len(t.Prompt))
	}
	return j
}

// suggestFlag returns a hint for agy's complaint of unknown flags, or "".
func suggestFlag(complaint string, flags []string) string {
	_, unknown, _ := strings.Cut(complaint, "not defined: ")
	name, _, _ := strings.Cut(strings.TrimLeft(unknown, "-"), " ")
	near := text.Nearest(name, flags)
	if near == "" {
		return ""
	}
	return "; the nearest flag is --" + near
}

// checkAnswer returns how the whole turn's answer, of which this attempt gave answer,
// falls short of what the caller asked for.
func (t Turn) checkAnswer(answer string, structured bool) (err error) {
	if !structured {
		answer = t.Prior.answerWith(answer)
	} else if t.CheckOutput != nil {
		err = t.CheckOutput(answer)
	}
	if err == nil && t.CheckAnswer != nil {
		err = t.CheckAnswer(answer)
	}
	return err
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
		answer = f.uncut(0)
	default:
		answer = response
	}
	return response, answer, reply
}
