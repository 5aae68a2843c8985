package turn

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/agy"
)

// A Judgement is a verdict with its grounds.
type Judgement struct {
	Verdict Verdict `json:"verdict"`
	Reason  string  `json:"reason"`
	// Cause is "terms" if an Auth verdict is a block for a breach of Google's terms, and
	// "deadline" if a Timeout is that of the whole run.
	Cause             string `json:"cause,omitempty"`
	RetryAfterSeconds int64  `json:"retry_after_seconds,omitempty"`
}

// CauseTerms is the [Judgement.Cause] of an account that Google has blocked.
const CauseTerms = "terms"

// repeatedError opens the reason of a good turn whose result has an earlier turn's error.
const repeatedError = "agy repeated the error of an earlier turn: "

// noOutput is the reason of a turn that ignored its schema.
const noOutput = "a JSON schema was given, but agy returned no structured output"

func judgement(v Verdict, reason string) Judgement {
	j := Judgement{Verdict: v, Reason: reason}
	switch {
	case v == Quota:
		j.RetryAfterSeconds = int64(math.Ceil(quotaWait(reason, time.Now()).Seconds()))
	case v == Auth && matches(termsBlock, reason):
		j.Cause = CauseTerms
		j.Reason = "Google has blocked this account under its terms, and signing in again will not help: " + reason
	}
	return j
}

// turnFacts are all that is known of a turn when it ends.
type turnFacts struct {
	*stepFacts
	stderr stderrFacts
	// result is nil if agy gave none.
	result *agy.Result
	// ending describes the end of the process if that was a failure.
	ending string
	// resumed says that the conversation had earlier turns.
	resumed bool
	// newError says that the result's error is known not to be an earlier turn's, and
	// sameError that an earlier result of the stream had it.
	newError, sameError bool
	// schema, slash and stream are those of the [Turn].
	schema, slash, stream bool
	// unread describes a file of the prompt that no tool opened, or is "".
	unread   string
	unopened []string
	// resultLine is the line of result.
	resultLine *agy.Line
	process    processFacts
}

// processFacts are what became of agy during a turn.
type processFacts struct {
	conversation, model string
	// stopped is why the runner stopped it, or nil, and forbidden the error of [Turn.Watch].
	stopped   *Judgement
	forbidden error
	// interrupted says that the caller has sent a signal.
	interrupted, refusedFlags bool
	// firstAndOK says that this is its first turn, and that it has not failed.
	firstAndOK bool
}

func (f turnFacts) judge() Judgement {
	r := f.result
	if r == nil {
		return f.judgeSilence()
	}
	complaint := f.complaint()
	switch {
	case r.FinishedReason == "print_timeout" || f.stderr.timeout != "" || f.stderr.reportsTimeout():
		return judgement(Timeout, cmp.Or(f.stderr.timeout, complaint, "print timeout"))
	case r.FinishedReason == "interrupted" || r.Error == "interrupted":
		return judgement(Error, "interrupted")
	case complaint != "" && !f.outlivesComplaint():
		return f.failure(complaint)
	case f.at == atFault:
		return f.failure(cmp.Or(f.stderr.errorLine, "agy reported an error during the turn"))
	// The caller's signal may end an agy that has given its result, which then stands.
	case complaint == "" && f.ending != "" && !f.process.interrupted:
		return f.failure(cmp.Or(f.stderr.errorLine, "agy "+f.ending+" after its result"))
	}
	j := f.judgeAnswer()
	switch {
	case j.Verdict != OK || complaint == "":
	case f.faulted || !f.errorIsOld():
		j.Reason = "agy finished its answer, but reported: " + complaint
	default:
		j.Reason = repeatedError + complaint
	}
	return j
}

// complaint returns the failure that agy reports, or "".
func (f turnFacts) complaint() string {
	r, report := f.result, f.stderr.report
	switch {
	case report != nil:
		return cmp.Or(report.ShortError, string(r.Error), f.stderr.errorLine, report.Status, "agy reported an error")
	case r.Error != "" || (r.Status != agy.StatusSuccess && r.Status != "OK"):
		return cmp.Or(string(r.Error), f.stderr.errorLine, "agy ended the turn with status "+r.Status)
	}
	return ""
}

// endsProcess reports whether the result is a failure of the kind after which agy
// takes no more turns.
func (f turnFacts) endsProcess() bool { return f.complaint() != "" && !f.outlivesComplaint() }

// outlivesComplaint reports whether the turn went on to its end after the failure
// that agy reports. agy keeps a fault in its result although a retry got past it.
func (f turnFacts) outlivesComplaint() bool {
	switch {
	case f.at == atFault || Classify(string(f.result.Error)) == Timeout:
		return false
	case hasValue(f.result.StructuredOutput):
		return true
	case f.stderr.report == nil && f.errorIsOld():
		return true
	case !f.answered():
		return false
	case f.stderr.report != nil || f.ending != "":
		// agy calls this a failure, so the fault must show, and the answer be whole.
		return f.faulted && f.metered
	}
	return f.faulted || f.metered
}

// errorIsOld recognises agy's habit of replaying a conversation's last error
// on every later turn. It goes by the steps, since no wording tells.
func (f turnFacts) errorIsOld() bool {
	r := f.result
	if !f.hasPast() || f.newError || !f.gotInput || f.faulted || r.Status != agy.StatusError {
		return false
	}
	if f.stderr.denied != "" || hasValue(r.StructuredOutput) || f.compactedOnRequest() {
		return true // The turn ended in a way of its own.
	}
	// A new failure shows on stderr, and outside a stream also in agy's exit status.
	silent := blank(string(f.text)) && blank(r.Response)
	if f.stderr.errorLine == "" && f.ending == "" && (f.sameError || (silent && !f.stream)) {
		return true
	}
	said, response := strings.TrimSpace(string(f.text)), strings.TrimSpace(r.Response)
	same := slices.Equal(strings.Fields(said), strings.Fields(response))
	tooLongToTell := len(f.text) > maxKeptText-4 && strings.HasPrefix(response, said)
	return f.answered() && (same || tooLongToTell)
}

func hasValue(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

// failure classes the error that message describes.
func (f turnFacts) failure(message string) Judgement {
	report := f.stderr.report
	if report == nil {
		return judgement(Classify(message), message)
	}
	v := classify(fmt.Sprintf("%s status: %s", message, report.Status), report.httpStatus())
	// retryable is often wrong, so it counts only where there is nothing else.
	if v == Error && report.Retryable && report.httpStatus() == 0 && statusIn(message) == 0 {
		v = Transient
	}
	return judgement(v, cmp.Or(message, report.Status, "agy reported an error"))
}

func (f turnFacts) judgeSilence() Judgement {
	switch {
	case f.stderr.timeout != "":
		return judgement(Timeout, f.stderr.timeout)
	case f.stderr.reportsTimeout():
		return judgement(Timeout, cmp.Or(f.stderr.report.ShortError, "print timeout"))
	case f.stderr.report != nil:
		return f.failure(cmp.Or(f.stderr.report.ShortError, f.stderr.errorLine))
	case f.stderr.signIn:
		return judgement(Auth, signInReason)
	case f.stderr.errorLine != "":
		return f.failure(f.stderr.errorLine)
	case f.stderr.denied != "":
		return f.refusals.denial(f.stderr.denied)
	case f.ending == "" && blank(string(f.text)):
		return judgement(Empty, "agy ended without an answer or a result")
	}
	verdict, reason := Error, "agy "+f.ending+" without a result"
	if f.ending == "" {
		verdict, reason = Incomplete, "agy ended without a result"
	}
	if f.lastTool != "" {
		reason += "; its last tool was " + f.lastTool
	}
	return judgement(verdict, reason)
}

// denied returns the permissions that agy was refused in this turn, or "".
// The result's list covers the whole conversation, so after earlier turns it
// counts only if this one used a tool.
func (f turnFacts) denied() string {
	if f.stderr.denied != "" || (f.hasPast() && f.began && f.tools == 0) {
		return f.stderr.denied
	}
	var actions []string
	for _, d := range f.result.DeniedActions {
		actions = append(actions, d.Action)
	}
	slices.Sort(actions)
	return strings.Join(slices.Compact(actions), ", ")
}

func (f turnFacts) hasPast() bool { return f.resumed || f.firstStep > 0 || f.result.NumTurns > 1 }

// outputIsStale recognises the structured output of an earlier turn, which agy keeps
// in the results of later ones.
func (f turnFacts) outputIsStale() bool {
	return hasValue(f.result.StructuredOutput) && f.hasPast() && !f.finished
}

// compactedOnRequest recognises /compact. The prompts of a stream are not known, but
// a compaction of agy's own accord is always followed by a model call.
func (f turnFacts) compactedOnRequest() bool { return (f.slash || f.stream) && f.endsInCheckpoint }

// judgeAnswer looks for the ways in which a reported success is none.
func (f turnFacts) judgeAnswer() Judgement {
	r, denied := f.result, f.denied()
	structured := hasValue(r.StructuredOutput)
	silent := blank(r.Response) && blank(string(f.text)) && !structured
	reply := strings.TrimSpace(cmp.Or(f.reply(), r.Response))
	switch {
	case hasValue(r.Command) || (silent && f.compactedOnRequest()):
		return judgement(OK, "")
	// Words before a refused tool are no answer.
	case denied != "" && (silent || (f.at == atTool && !structured)):
		return f.refusals.denial(denied)
	case silent && f.slash && f.at == atStart:
		return judgement(OK, "") // A command that needs no model.
	case isQuotaNotice(reply):
		return judgement(Quota, reply)
	case isRefusal(reply):
		return judgement(Error, reply)
	case silent && len(f.running) == 0 && len(f.team.out) == 0:
		return judgement(Empty, "agy reported success without an answer")
	case f.unfinished() != "":
		return judgement(Incomplete, f.unfinished())
	case denied != "":
		return judgement(OK, "answered, although agy has been denied: "+denied)
	case len(f.running) > f.stderr.daemons:
		return judgement(OK, "answered while "+f.running[f.newestRunning()]+" goes on in the background")
	}
	return judgement(OK, "")
}

// unfinished says what the turn left undone, or returns "".
func (f turnFacts) unfinished() string {
	structured := hasValue(f.result.StructuredOutput)
	// Only on its way out does agy say which tasks were meant to stay.
	mayBeDaemons := f.at != atTool && (f.stream || len(f.running) <= f.stderr.daemons)
	switch {
	case f.stderr.killedTasks != "":
		return f.stderr.killedTasks
	case len(f.running) > 0 && !mayBeDaemons:
		return "agy ended the turn while " + f.running[f.newestRunning()] + " was still running"
	case len(f.team.out) > 0:
		return fmt.Sprintf("agy ended the turn before %d of its %d subagents had reported", len(f.team.out), f.team.started+f.team.woken)
	case f.unread != "":
		return "the model answered without opening " + f.unread
	case structured:
		return ""
	case f.schema:
		return noOutput
	case f.at == atTool:
		return "agy ended the turn after " + f.lastTool + ", without an answer"
	case f.at == atReport:
		return "agy ended the turn without answering a subagent's report"
	case f.at == inResponse:
		return "agy ended the turn in the middle of a response"
	}
	return ""
}
