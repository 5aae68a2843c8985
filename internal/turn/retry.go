package turn

import (
	"time"
)

// MayPass reports whether another attempt on the same model could go better after a pause of at most longest.
func (o *Outcome) MayPass(longest time.Duration) bool {
	if o.RetryAfterSeconds > int64(longest.Seconds()) {
		return false
	}
	switch o.Verdict {
	case Transient:
		return true
	case Timeout:
		// A turn that used up its --print-timeout has had all its time.
		return o.Cause != CauseDeadline && (o.Stopped || !o.Began)
	case Empty:
		return o.Code == 0 // An agy that dropped the prompt would do so again.
	case Incomplete:
		return o.Missed
	case Auth:
		// Silent sign-in fails now and then, and works at the next start.
		return o.Reason == signInReason
	case Quota:
		return o.RetryAfterSeconds > 0
	default:
		return false
	}
}

// TokenExpired reports whether the service refused the token of a running agy. The next
// start renews it, if the sign-in is still good.
func (o *Outcome) TokenExpired() bool {
	return o.Verdict == Auth && o.Cause == "" && matches(`unauthenticated \(code 401\)`, o.Reason)
}
