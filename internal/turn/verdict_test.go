package turn

import (
	"testing"
	"time"
)

func TestClassify(t *testing.T) {
	for message, want := range map[string]Verdict{
		"Authentication required. Please visit https://example.com/?code=429":             Auth,
		"Authentication expired. Please log back in.":                                     Auth,
		"Verify your account to continue.":                                                Auth,
		"Eligibility check failed: UNAVAILABLE (code 503): The service is down.":          Transient,
		"stream idle timeout (5m0s): context deadline exceeded":                           Transient,
		"the connection was interrupted: subscriber fell behind updates, stalled for 7s":  Transient,
		"/model is answered by the CLI itself and is unavailable with --input-format":     Error,
		"FAILED_PRECONDITION (code 400): User location is not supported for the API use.": Error,
		"context canceled": Error,
	} {
		if got := Classify(message); got != want {
			t.Errorf("%q is %s, want %s", message, got, want)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	for message, want := range map[string]time.Duration{
		"Resets in 3h10m0s.": 11400 * time.Second, "Resets in 40s": 40 * time.Second, "resets in 2d 3h.": 51 * time.Hour,
		"[map[retryDelay:40s]]": 40 * time.Second, `"retryDelay":"1.5s"`: 1500 * time.Millisecond, "Resets in a while": 0,
	} {
		if got := retryAfter(message); got != want {
			t.Errorf("%q: %s, want %s", message, got, want)
		}
	}
}
