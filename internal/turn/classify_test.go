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

		"There was a network issue connecting to the server, please try again.":                            Transient,
		"Our servers are experiencing high traffic right now.":                                             Transient,
		"The stream was interrupted. Please continue the task you were working on.":                        Transient,
		`request failed: Post "https://example.com/v1?code=404": EOF`:                                      Transient,
		"write tcp 10.0.0.2:5->10.0.0.1:443: write: broken pipe":                                           Transient,
		"wsarecv: An existing connection was forcibly closed by the remote host.":                          Transient,
		"An established connection was aborted by the software in your host machine.":                      Transient,
		"net/http: TLS handshake timeout":                                                                  Transient,
		"http2: client connection lost":                                                                    Transient,
		"error getting token source: dial tcp: lookup example.com: no such host":                           Transient,
		"RESOURCE_EXHAUSTED (code 429): No capacity available for model m":                                 Transient,
		"Error 500, Message: Internal error, Status: INTERNAL":                                             Transient,
		"You have exhausted your quota on this model.":                                                     Quota,
		"Third-party quota reached":                                                                        Quota,
		"Error 429, Message: You exceeded your current quota, please check your plan and billing details.": Quota,
		"Error 429, Message: Your prepayment credits are depleted., Status: RESOURCE_EXHAUSTED":            Billing,
		"Your prepaid balance is insufficient.":                                                            Billing,
		"You are out of AI credits.":                                                                       Billing,
		"Error 429, Message: Your project has exceeded its monthly spending cap.":                          Billing,
		"The spend cap has been reached":                                                                   Billing,
		"Error 402, Message: pay":                                                                          Billing,
		"The requested model was not found":                                                                Model,
		"model not found":                                                                                  Model,
		"Error 404, Message: models/x is not found for API version v1beta, Status: NOT_FOUND":              Model,
		"Your current account is not eligible for Antigravity.":                                            Auth,
		"Error 400, Message: API key not valid., Status: INVALID_ARGUMENT":                                 Auth,
		"Error 403, Message: The caller does not have permission, Status: PERMISSION_DENIED":               Auth,
		"Error 400, Message: the field overloaded has an unexpected EOF":                                   Error,
		"Error 400, Message: The input token count exceeds the maximum number of tokens allowed":           Context,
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
		"Your quota will reset after 1s.": time.Second, "Please retry in 2.5s.": 2500 * time.Millisecond,
	} {
		if got := retryAfter(message); got != want {
			t.Errorf("%q: %s, want %s", message, got, want)
		}
	}
}

func TestNoticesThatPoseAsAnswers(t *testing.T) {
	for answer, want := range map[string]bool{
		"Third-party quota reached":                                                    true,
		"⚠️ Third-party quota reached. Switch to a Gemini model.\n":                    true,
		"You have exhausted your quota on this model. Your quota will reset after 1s.": true,
		"Third-party quota reached means that Claude's pool is spent.":                 false,
	} {
		if isQuotaNotice(answer) != want {
			t.Errorf("%q: want %v", answer, want)
		}
	}
}

func TestATermsBlockIsNamed(t *testing.T) {
	const block = "PERMISSION_DENIED (code 403): This service has been disabled in this account for violation of Terms of Service"
	if j := judgement(Classify(block), block); j.Verdict != Auth || j.Cause != "terms" {
		t.Errorf("got %+v", j)
	}
}
