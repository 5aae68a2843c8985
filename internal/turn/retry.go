package turn

import "time"

// Retryable reports whether the turn had no effect, and another attempt could go better.
func (o *Outcome) Retryable() bool {
	const longestQuotaWait = 60
	if o.Began || o.RetryAfterSeconds > longestQuotaWait {
		return false
	}
	switch o.Verdict {
	case Transient, Timeout:
		return true
	case Auth:
		// Silent sign-in fails now and then, and works at the next start.
		return o.Reason == signInReason
	case Quota:
		return o.RetryAfterSeconds > 0
	default:
		return false
	}
}

// Pause returns how long to wait before a retry, of which there have been some
// already. jitter, from 0 to 1, keeps runs that failed together apart.
func (o *Outcome) Pause(retries int, jitter float64) time.Duration {
	const first, longest = 500 * time.Millisecond, 30 * time.Second
	pause := min(first<<min(retries, 10), longest)
	pause += time.Duration(jitter * float64(pause) / 4)
	return max(pause, time.Duration(o.RetryAfterSeconds)*time.Second)
}
