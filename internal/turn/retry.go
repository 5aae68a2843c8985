package turn

import (
	"strings"
	"time"
)

// MayPass reports whether the same attempt could go better after a pause of at most longest.
func (o *Outcome) MayPass(longest time.Duration) bool {
	if o.RetryAfterSeconds > int64(longest.Seconds()) {
		return false
	}
	switch o.Verdict {
	case Transient:
		return true
	case Timeout:
		// A turn that used up its --print-timeout has had all its time.
		return o.Stopped || !o.Began
	case Auth:
		// Silent sign-in fails now and then, and works at the next start.
		return o.Reason == signInReason
	case Quota:
		return o.RetryAfterSeconds > 0
	default:
		return false
	}
}

// After returns the outcome of a turn in which o carried on from earlier.
func (o Outcome) After(earlier *Outcome) *Outcome {
	o.Response = earlier.withoutNotice(earlier.Response) + o.Response
	if !o.Structured {
		o.Answer = earlier.withoutNotice(earlier.Answer) + o.Answer
	}
	o.Tools += earlier.Tools
	o.Compacted = o.Compacted || earlier.Compacted
	o.OpenedFile = o.OpenedFile || earlier.OpenedFile
	return &o
}

// Disregard keeps from the caller the error of the attempt replaced, which may be nil.
// agy repeats it in the result of every later turn of the conversation.
func (o *Outcome) Disregard(replaced *Outcome) {
	if replaced == nil || o.Verdict != OK || o.agyError() == "" || o.agyError() != replaced.agyError() {
		return
	}
	o.Judged = true
	if strings.HasPrefix(o.Reason, repeatedError) {
		o.Reason = ""
	}
}

// withoutNotice returns said without the quota message that may have ended it.
func (o *Outcome) withoutNotice(said string) string {
	if !isQuotaNotice(o.Reply) {
		return said
	}
	return strings.TrimSuffix(strings.TrimSuffix(said, "\n"), o.Reply)
}

// Refused returns the outcome of a turn that agy was not given.
func Refused(v Verdict, reason string) *Outcome {
	return &Outcome{Wrap: Wrap{Judgement: judgement(v, reason)}, Judged: true, Code: int(v)}
}

// Interrupted returns the outcome of a turn that was told to stop between attempts.
func Interrupted(judged bool) *Outcome {
	return &Outcome{Wrap: Wrap{Judgement: judgement(Error, "interrupted")}, Judged: judged}
}
