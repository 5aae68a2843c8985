package turn

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Patterns for agy's errors in lower case, each for a kind of failure.
const (
	modelRefused = `invalid model selection|not recognized as a known model|\bmodel (was |is )?not found|models/\S+ is not found`
	moneySpent   = `\b(credits?|balance)\b[^.]*\b(too low|insufficient|depleted|exhausted|are out|r[au]n out|used up)` +
		`|\b(insufficient|out of|no more)\b[^.]*\b(credits?|balance|funds)\b|\b(billing|spend(ing)?) (cap|limit)`
	termsBlock = `terms of service`
	signedOut  = `authentication (required|expired|failed|timed out)|api key (not valid|expired)|please sign in|not logged in` +
		`|error getting token source|unauthenticated|verify your account|account (is not eligible|(is )?ineligible)|api_key .*is not set|` + termsBlock
	quotaSpent = `quota (reached|exceeded|exhausted)|(exceeded|exhausted) your (current |daily )?(quota|capacity)` +
		`|resource_exhausted|too many requests|rate limit`
	contextFull = `max[_ ]trajectory[_ ]tokens|context length|prompt is too long|exceeds the maximum number of tokens` +
		`|maxmessagetokens must be positive`
	timedOut    = `print timeout|timeout waiting for response`
	overloaded  = `no capacity available|overloaded|high traffic`
	serviceDown = `(status: |currently )unavailable|unavailable \(code|subscriber fell behind|stream idle timeout` +
		`|deadline exceeded|output token limit|stream was interrupted|empty conversation id` +
		`|iterateresponsestream: .*unexpected end of json input`
	// connectionLost has the words of Go's net and net/http, and of Winsock.
	connectionLost = `network (issue|error|is unreachable|is down)|(: |unexpected )eof\b|broken pipe|no such host|no route to host` +
		`|connection (reset|refused|timed out|lost|attempt failed|was (forcibly closed|aborted))|connection abort` +
		`|i/o timeout|tls handshake timeout|\b(dial|read|write) (tcp|udp)\b|\bwsa(recv|send)\b|connectex|http2: ` +
		`|closed (network|idle) connection|stream error: stream id|failure in name resolution|server misbehaving`
)

// patterns maps each pattern that has been used to its *regexp.Regexp. After a fault,
// every later result of a stream has an error to class.
var patterns sync.Map

func compiled(pattern string) *regexp.Regexp {
	known, ok := patterns.Load(pattern)
	if !ok {
		known, _ = patterns.LoadOrStore(pattern, regexp.MustCompile(pattern))
	}
	return known.(*regexp.Regexp)
}

func matches(pattern, message string) bool {
	return compiled(pattern).MatchString(strings.ToLower(message))
}

// Classify returns the class of one of agy's error texts.
func Classify(message string) Verdict { return classify(message, 0) }

// classify returns the class of an error with this HTTP status, or with the one
// that its text names if that is 0. Words come first where one status has several
// meanings: a spend cap is a 429, and a wrong key a 400.
func classify(message string, status int) Verdict {
	// A URL can hold anything by chance.
	message = compiled(`https?://[^\s"]+`).ReplaceAllString(message, "")
	status = cmp.Or(status, statusIn(message))
	switch {
	case matches(modelRefused, message):
		return Model
	case matches(moneySpent, message):
		return Billing
	case status == 0 && matches(connectionLost, message):
		return Transient // Even if it was the sign-in that could not connect.
	case matches(signedOut, message):
		return Auth
	case matches(contextFull, message):
		return Context
	case matches(timedOut, message):
		return Timeout
	case status == http.StatusTooManyRequests && matches(overloaded, message):
		return Transient
	case status != 0:
		return classOfStatus(status)
	case matches(quotaSpent, message):
		return Quota
	case matches(overloaded+"|"+serviceDown, message):
		return Transient
	}
	return Error
}

// statusIn returns the HTTP status in "(code 503)" or "Error 503,", or 0.
func statusIn(message string) int {
	m := compiled(`(?i)\b(?:code|error|http) ([45]\d\d)\b`).FindStringSubmatch(message)
	if m == nil {
		return 0
	}
	status, _ := strconv.Atoi(m[1])
	return status
}

func classOfStatus(status int) Verdict {
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return Auth
	case status == http.StatusPaymentRequired:
		return Billing
	case status == http.StatusNotFound:
		return Model // The model is all that a request's path names.
	case status == http.StatusRequestEntityTooLarge:
		return Context
	case status == http.StatusTooManyRequests:
		return Quota
	case status == http.StatusRequestTimeout || (status >= 500 && status != http.StatusNotImplemented):
		return Transient
	}
	return Error
}

// quotaWait returns how long the quota of an error stays spent, or 0 if no wait is known
// to help. The API says "retry in 47s" even of a day's quota, and of one that is zero.
func quotaWait(message string, now time.Time) time.Duration {
	switch {
	case matches(`\b(limit: |quotavalue"?: ?"?)0\b`, message):
		return 0
	case matches(`per_?day`, message):
		// The day ends at midnight Pacific time, which in summer is an hour earlier than this.
		const day, midnight = 24 * time.Hour, 8 * time.Hour
		reset := now.Add(-midnight).Truncate(day).Add(day + midnight)
		return max(reset.Sub(now), retryAfter(message))
	}
	return retryAfter(message)
}

// retryAfter finds the wait in a quota error. agy gives it only in prose.
func retryAfter(message string) time.Duration {
	const lead = `(?i)(?:(?:resets?|retry|try again) (?:in|after)|retryDelay"?:"?) ?`
	m := compiled(lead + `(?:(\d+)d ?)?((?:[\d.]+(?:ms|[hms]) ?)*)`).FindStringSubmatch(message)
	if m == nil {
		return 0
	}
	days, _ := time.ParseDuration(cmp.Or(m[1], "0") + "h")
	rest, _ := time.ParseDuration(strings.ReplaceAll(m[2], " ", ""))
	return 24*days + rest
}

// longestNotice is more than any notice of the service's that has been seen.
const longestNotice = 600

// MayBeNotice reports whether the text of a response so far may yet turn out to be
// a quota message.
func MayBeNotice(start string) bool {
	if len(start) > longestNotice {
		return false
	}
	start = strings.ToLower(strings.TrimLeft(start, " \n⚠️"))
	openings := []string{"individual quota", "daily quota", "third-party quota", "quota exhausted", "you have exhausted your"}
	return slices.ContainsFunc(openings, func(opening string) bool {
		return strings.HasPrefix(opening, start) || strings.HasPrefix(start, opening)
	})
}

// isQuotaNotice recognises a quota message that arrives as the answer. Only the
// whole text counts, so an answer about quotas is still an answer.
func isQuotaNotice(answer string) bool {
	const (
		notice = `(?:individual|daily|third-party) quota reached(?: for this model)?|quota exhausted` +
			`|you have exhausted your (?:quota|capacity) on this model`
		advice = `(?:please |contact your |switch to |upgrade |try again )[^.]*` +
			`|(?:(?:your quota|it) (?:will )?)?resets? (?:in|after) [\d.dhms ]+`
	)
	if len(answer) > longestNotice || !strings.Contains(strings.ToLower(answer), "quota") {
		return false
	}
	return matches(`^[\s⚠️]*(?:`+notice+`)(?:[.!,\s]+(?:`+advice+`))*[.!\s]*$`, answer)
}

// isRefusal recognises the service's refusal of a prompt, which arrives as the answer.
func isRefusal(answer string) bool {
	return len(answer) <= longestNotice && strings.HasPrefix(strings.TrimSpace(answer), "The prompt could not be submitted.")
}
