package turn

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
)

// A Judgement is the "wrap" field of a result.
type Judgement struct {
	Verdict           Verdict   `json:"verdict"`
	Reason            string    `json:"reason"`
	RetryAfterSeconds int64     `json:"retry_after_seconds,omitempty"`
	Usage             agy.Usage `json:"turn_usage"`
}

func judgement(v Verdict, reason string) Judgement {
	j := Judgement{Verdict: v, Reason: reason}
	if v == Quota {
		j.RetryAfterSeconds = int64(math.Ceil(retryAfter(reason).Seconds()))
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
	// newError says that the result's error is known not to be an earlier turn's.
	newError bool
	schema   bool
	// slash says that the prompt was a command, which need not be answered.
	slash bool
}

func (f turnFacts) judge() Judgement {
	r := f.result
	if r == nil {
		return f.judgeSilence()
	}
	succeeded := r.Status == agy.StatusSuccess || r.Status == "OK"
	switch {
	case r.FinishedReason == "print_timeout" || f.stderr.timeout != "":
		return judgement(Timeout, cmp.Or(f.stderr.timeout, string(r.Error), "print timeout"))
	case r.FinishedReason == "interrupted" || r.Error == "interrupted":
		return judgement(Error, "interrupted")
	case f.stderr.report != nil:
		return f.failure(cmp.Or(f.stderr.report.ShortError, string(r.Error), f.stderr.errorLine))
	case (!succeeded || r.Error != "") && !f.errorIsOld():
		return f.failure(cmp.Or(string(r.Error), f.stderr.errorLine, "agy ended the turn with status "+r.Status))
	case f.errorStep && !f.answered():
		return f.failure(cmp.Or(f.stderr.errorLine, "agy reported an error during the turn"))
	case succeeded && f.ending != "":
		return f.failure(cmp.Or(f.stderr.errorLine, "agy "+f.ending+" after its result"))
	}
	j := f.judgeAnswer()
	if j.Verdict == OK && r.Error != "" {
		j.Reason = "agy repeated the error of an earlier turn: " + string(r.Error)
	}
	return j
}

// errorIsOld recognises agy's habit of replaying a conversation's last error
// on every later turn. It goes by the steps, since no wording tells.
func (f turnFacts) errorIsOld() bool {
	r := f.result
	if !f.hasPast() || f.newError || !f.gotInput || f.errorStep || r.Status != agy.StatusError {
		return false
	}
	if f.stderr.denied != "" || hasValue(r.StructuredOutput) {
		return true // The turn ended in a way of its own.
	}
	said, response := strings.TrimSpace(string(f.text)), strings.TrimSpace(r.Response)
	same := slices.Equal(strings.Fields(said), strings.Fields(response)) || (len(f.text) > maxKeptText-4 && strings.HasPrefix(response, said))
	return f.answered() && same && Classify(string(r.Error)) != Timeout
}

func hasValue(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

func (f turnFacts) failure(message string) Judgement {
	report := f.stderr.report
	if report == nil {
		return judgement(Classify(message), message)
	}
	v := Classify(fmt.Sprintf("%s status: %s", message, report.Status))
	switch {
	case report.Reason == "print_timeout":
		v = Timeout
	case v == Error && report.Retryable:
		v = Transient
	}
	return judgement(v, cmp.Or(message, report.Status, "agy reported an error"))
}

func (f turnFacts) judgeSilence() Judgement {
	switch {
	case f.stderr.timeout != "":
		return judgement(Timeout, f.stderr.timeout)
	case f.stderr.report != nil:
		return f.failure(cmp.Or(f.stderr.report.ShortError, f.stderr.errorLine))
	case f.stderr.signIn:
		return judgement(Auth, signInReason)
	case f.stderr.errorLine != "":
		return f.failure(f.stderr.errorLine)
	case f.stderr.denied != "":
		return judgement(Denied, "denied: "+f.stderr.denied)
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

// judgeAnswer looks for the ways in which a reported success is none.
func (f turnFacts) judgeAnswer() Judgement {
	r, denied := f.result, f.denied()
	structured := hasValue(r.StructuredOutput)
	silent := blank(r.Response) && blank(string(f.text)) && !structured
	switch {
	// Words before a refused tool are no answer.
	case denied != "" && (silent || (f.last.IsTool() && !structured)):
		return judgement(Denied, "denied: "+denied)
	case hasValue(r.Command) || (f.slash && silent):
		return judgement(OK, "")
	case silent:
		return judgement(Empty, "agy reported success without an answer")
	case f.tools == 0 && isQuotaNotice(r.Response):
		return judgement(Quota, strings.TrimSpace(r.Response))
	case f.stderr.killedTasks != "":
		return judgement(Incomplete, f.stderr.killedTasks)
	case f.schema && !structured:
		return judgement(Incomplete, "a JSON schema was given, but agy returned no structured output")
	case denied != "":
		return judgement(OK, "answered, although agy has been denied: "+denied)
	}
	return judgement(OK, "")
}
