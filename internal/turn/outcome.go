package turn

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/rawjson"
)

// judged reports whether the caller gets our verdict on the turn rather than
// agy's. Even without --check they do where the wrapper has had a hand in it.
func (p *process) judged() bool { return p.Check || p.stopped != nil || p.dropped() }

// dropped recognises an agy that took a prompt on stdin, called no model, and
// reported success, as some versions do with a long one.
func (p *process) dropped() bool {
	if p.Stdin == nil || p.turn.usage != (agy.Usage{}) || !blank(string(p.turn.text)) || p.turn.tools > 0 {
		return false
	}
	if p.result == nil {
		return p.turns == 0 && p.status.OK()
	}
	r := p.result.Event.Result
	return r.Status == agy.StatusSuccess && blank(r.Response) && !hasValue(r.StructuredOutput)
}

// lastOutcome returns the end of the turn that was open when agy ended, or nil.
func (p *process) lastOutcome() *outcome {
	open := p.result != nil || p.stopped != nil || p.turns == 0 && (!p.Many || !p.status.OK()) || p.Many && p.owesResult()
	if !open {
		return nil
	}
	return p.outcome(p.ending())
}

func (p *process) ending() string {
	switch {
	case p.lingered || p.status.OK():
		return ""
	case p.status.Signal != 0:
		return fmt.Sprintf("was ended by signal %d (%s)", p.status.Signal, p.status.Signal)
	}
	return fmt.Sprintf("exited with %d", p.status.Code)
}

// hear gathers what is known of the turn, and of no other.
func (p *process) hear(ending string) hearing {
	h := hearing{
		evidence: &p.turn, stderr: p.tap.peek(), ending: ending, schema: p.Schema, slash: p.Slash,
		// For an id that it does not know, agy starts another conversation.
		resumed: p.Resume != "" && p.Resume == p.conversation || p.turns > 0,
	}
	if p.lingered {
		h.stderr.report = p.lastReport
	}
	if p.result != nil {
		h.result = p.result.Event.Result
	}
	if p.Many && h.result != nil {
		fresh := h.result.Error != "" && h.result.Error != p.lastError
		h.newError = fresh && p.turns > 0
		// stderr is a pipe of its own, so it may speak of the turn before or after.
		if !fresh && h.answered() && !h.errorStep {
			h.stderr.report, h.stderr.denied = nil, ""
		}
	}
	return h
}

// outcome judges the turn. ending is that of the process, if it ended the turn.
func (p *process) outcome(ending string) *outcome {
	h := p.hear(ending)
	o := &outcome{conversation: p.conversation, response: string(p.turn.text), tools: p.turn.tools}
	if h.result != nil {
		o.response = cmp.Or(h.result.Response, o.response)
		// A dialect has no field for it.
		if p.Dialect != "" && blank(o.response) && hasValue(h.result.StructuredOutput) {
			o.response = string(h.result.StructuredOutput)
		}
	}
	switch o.Judgement = h.judge(); {
	case p.stopped != nil:
		o.Judgement = *p.stopped
	case p.supervisor.Signal() != 0 && o.Verdict != OK:
		o.Judgement = judgement(Error, "interrupted")
	case o.Verdict == Empty && p.dropped():
		o.Reason = fmt.Sprintf("agy reported success without calling the model: it dropped the prompt (%d bytes on stdin); try --oversize file with a lower --max-prompt-bytes", len(p.Stdin))
	}
	if p.judged() && (o.Verdict == Timeout || o.Verdict == Empty) {
		p.investigate(o)
	}
	o.Usage = p.turn.usage
	p.wrapUp(o)
	return o
}

// investigate looks in agy's files for what its output did not tell.
func (p *process) investigate(o *outcome) {
	if p.stopped != nil {
		if answer := p.rescue(); answer != "" {
			o.Judgement = judgement(OK, o.Reason+", but had stored a finished answer")
			if p.Schema {
				o.Judgement = judgement(Incomplete, o.Reason+" without structured output")
			}
			o.response = joinAnswer(string(p.turn.text), answer)
			return
		}
	}
	cause := p.logCause()
	if cause == "" {
		return
	}
	found := judgement(Classify(cause), cause)
	// After an earlier turn of this process, the line may be that turn's.
	if o.Verdict == Empty && found.Verdict != Error && p.turns == 0 {
		o.Verdict = found.Verdict
	}
	o.Reason, o.RetryAfterSeconds = o.Reason+"; its log says: "+cause, found.RetryAfterSeconds
}

// joinAnswer appends a stored answer to the text that was streamed, which may
// end in the first part of it.
func joinAnswer(streamed, answer string) string {
	if strings.HasSuffix(strings.TrimSpace(streamed), strings.TrimSpace(answer)) {
		return streamed
	}
	for n := min(len(streamed), len(answer)); n > 0; n-- {
		if start := len(streamed) - n; (start == 0 || streamed[start-1] == '\n') && streamed[start:] == answer[:n] {
			return streamed + answer[n:]
		}
	}
	return streamed + answer
}

// wrapUp makes the outcome's result event: agy's own, corrected where the
// verdict differs, or a new one if agy gave none.
func (p *process) wrapUp(o *outcome) {
	var theirs agy.Result
	envelope := rawjson.Object{}.With("event", "result").With("result", theirs)
	if p.result != nil {
		theirs, envelope = *p.result.Event.Result, rawjson.ParseObject(p.result.Data)
		if !p.judged() {
			o.envelope, o.result = bytes.TrimSuffix(p.result.Data, []byte("\n")), envelope.Get("result")
			return
		}
	}
	result := envelope.Object("result")
	if theirs.ConversationID == "" {
		result = result.With("conversation_id", o.conversation)
	}
	if theirs.Response != o.response {
		result = result.With("response", o.response)
	}
	switch {
	case o.Verdict == OK && (theirs.Status != agy.StatusSuccess || theirs.Error != ""):
		result = result.With("status", agy.StatusSuccess).Without("error", "finished_reason")
	case o.Verdict != OK && (theirs.Status != agy.StatusError || theirs.Error == "" || p.stopped != nil):
		result = result.With("status", agy.StatusError).With("error", o.Reason)
	}
	o.result = result.With("wrap", o.Judgement).JSON()
	o.envelope = envelope.With("result", o.result).JSON()
}

// deliver ends the turn for the caller.
func (p *process) deliver(o *outcome) {
	p.release()
	judged := p.judged()
	if judged || p.result != nil {
		p.dialect.finish(o)
	}
	switch {
	// Once the caller's stdout has failed, the rest of the turn went unread.
	case !judged || p.stdout.err() != nil:
	case o.Verdict != OK:
		p.say("error", o.Verdict.String()+": "+o.Reason)
	case o.Reason != "":
		p.say("warning", o.Reason)
	}
	if p.dropped() {
		p.code = int(o.Verdict)
	}
	if p.result != nil {
		p.lastError = cmp.Or(p.result.Event.Result.Error, p.lastError)
	}
	if p.Many {
		p.tap.nextTurn()
	}
	p.verdict = cmp.Or(o.Verdict, p.verdict)
	p.turn, p.result = evidence{}, nil
	p.turns++
}

// agyTurnFailed is agy's exit code for a failure of the model or its service.
const agyTurnFailed = 3

// conclude delivers the last outcome, if any, and picks the exit status.
func (p *process) conclude(last *outcome) (launch.Status, error) {
	if last != nil {
		p.deliver(last)
	}
	p.release()
	// With stream input agy may only warn of a failed turn. That route was our
	// choice, so the caller gets the status that -p would have given.
	if p.Stdin != nil && p.status.OK() && p.stopped == nil && p.lastError != "" && p.verdict != OK {
		p.status.Code = agyTurnFailed
	}
	// With stream-json underneath, agy need not say on stderr why it failed.
	if p.Format == "text" && !p.judged() && p.lastError != "" && !p.status.OK() && p.tap.peek().errorLine == "" {
		p.say("error", string(p.lastError))
	}
	switch err := p.stdout.err(); {
	case errors.Is(err, syscall.EPIPE):
		return launch.Status{Signal: syscall.SIGPIPE}, nil
	case err != nil:
		return launch.Status{}, fmt.Errorf("cannot pass on agy's output: %w", err)
	}
	byVerdict := launch.Status{Code: int(p.verdict)}
	switch signal := p.supervisor.Signal(); {
	case p.InBand && p.verdict != OK && signal == 0 && (p.code == 0 || p.code == int(p.verdict)):
		return launch.Status{}, nil
	case p.code != 0:
		return launch.Status{Code: p.code}, nil
	case signal != 0 && p.status.Signal != 0:
		return p.status, nil
	case p.Check && p.verdict == OK && p.Many && !p.status.OK():
		return launch.Status{Code: int(Error)}, nil
	case p.Check, p.stopped != nil && (p.verdict == OK || p.status.OK()):
		return byVerdict, nil
	case p.lingered:
		return p.lingerStatus(), nil
	}
	return p.status, nil
}

// lingerStatus stands for the status of an agy that we stopped after its result.
func (p *process) lingerStatus() launch.Status {
	if p.verdict == OK {
		return launch.Status{}
	}
	return launch.Status{Code: int(Error)}
}
