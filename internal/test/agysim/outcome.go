package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"agy-wrap/internal/test/agysim/store"
)

var (
	errInterrupted = errors.New("interrupted")
	errTimeout     = errors.New("print timeout")
	errEndedEarly  = errors.New("the script ended the turn")
)

// failure is an error of the model or its API, in the form of the AGY_ERROR line.
type failure struct {
	Text      string `json:"short_error"`
	Status    string `json:"status,omitempty"`
	Code      int    `json:"error_code,omitempty"`
	CodeKind  string `json:"code_kind,omitempty"`
	Retryable bool   `json:"retryable"`
	Reason    string `json:"reason,omitempty"`
	ID        string `json:"error_id"`
}

func (f *failure) Error() string { return f.Text }

const quotaNotice = "Individual quota reached. Please upgrade your subscription to increase your limits. Resets in 4h53m54s."

// httpFailure is an error of the API as a run on a key reports it.
func httpFailure(code int, message string) error {
	status := cmp.Or(map[int]string{
		400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND",
		429: "RESOURCE_EXHAUSTED", 500: "INTERNAL", 503: "UNAVAILABLE",
	}[code], "UNKNOWN")
	return &failure{
		Text:   fmt.Sprintf("agent executor error: generating and executing: Error %d, Message: %s, Status: %s, Details: []", code, message, status),
		Status: status, Code: code, CodeKind: "http", Retryable: code == 429 || code == 503,
	}
}

// scriptedFailure gives the failure of the actions "fail KIND" and "retry KIND".
func scriptedFailure(kind string) error {
	api := func(status string, code int, text string) error {
		return &failure{Text: text, Status: status, Code: code, CodeKind: "http", Retryable: true}
	}
	kind, text, _ := strings.Cut(kind, " ")
	switch kind {
	case "quota":
		return api("RESOURCE_EXHAUSTED", 429, quotaNotice)
	case "quota429":
		return api("RESOURCE_EXHAUSTED", 429, "agent executor error: generating and executing: Error 429, Message: You exceeded your "+
			"current quota, Status: RESOURCE_EXHAUSTED, Details: [map[@type:type.googleapis.com/google.rpc.RetryInfo retryDelay:40s]]")
	case "overload":
		return api("UNAVAILABLE", 503, "UNAVAILABLE (code 503): No capacity available for model gemini-3.8-flash on the server")
	case "http":
		number, message, _ := strings.Cut(text, " ")
		code, err := strconv.Atoi(number)
		if err != nil {
			return fmt.Errorf("failure http: %w", err)
		}
		return httpFailure(code, cmp.Or(message, http.StatusText(code)))
	case "cut":
		return &failure{Text: "The stream was interrupted.", Status: "UNKNOWN", Code: 2, CodeKind: "grpc"}
	case "terms":
		return &failure{Text: termsBlock, Status: "PERMISSION_DENIED", Code: 403, CodeKind: "http"}
	case "billing":
		return &failure{Text: "Your AI credits balance is too low to continue."}
	case "context":
		return &failure{Text: "agent executor error: the conversation exceeds max_trajectory_tokens"}
	case "generic":
		return &failure{Text: "Agent execution terminated due to error."}
	case "with":
		return &failure{Text: text}
	}
	return fmt.Errorf("failure %q: want quota, quota429, billing, overload, context, cut, terms, generic, http CODE or with TEXT", kind)
}

// conclude prints the turn's result. It returns an error only if the process must end.
func (t *turn) conclude(cause error) error {
	if cause != nil {
		if err := t.abandon(); err != nil {
			return err
		}
	}
	if t.task != nil {
		t.releaseStream()
		if !errors.Is(cause, errInterrupted) {
			stderrf("terminating 1 background task(s) on exit")
		}
	}
	r := t.totals()
	r.Response, t.lastResponse = t.response, t.response
	r.Structured = t.memory.Structured // an earlier turn's, unless this one has finished
	if t.version.from("1.1.27") && !t.knobs.broken("refused-tool") {
		r.Denied = t.denied
	}
	t.status = 0
	var failed *failure
	var denied *autoDenial
	switch {
	case cause == nil || errors.Is(cause, errEndedEarly):
		r.Error = cmp.Or(t.resultError, t.history.staleError(t.version))
		r.Schema = t.schema
	case errors.As(cause, &denied):
		if t.response == "" {
			stderrf("%s", denied.notice())
		}
	case errors.Is(cause, errInterrupted):
		r.Error, r.Reason = "interrupted", "interrupted"
		t.report(r)
		return exitf(1, "%sinterrupted", t.version.fatalPrefix())
	case errors.Is(cause, errTimeout):
		t.timeOut(r)
		return nil
	case errors.As(cause, &failed):
		if err := t.step(store.Error(failed.Text), "error_message"); err != nil {
			return err
		}
		r.Error, r.Reason = failed.Text, "error"
		t.report(r)
		t.complain(*failed)
		if t.status != 0 && t.flags.streamInput() && !t.knobs.on("STREAM_SURVIVES_ERROR") {
			return exitf(t.status, "")
		}
		return nil
	default:
		return cause
	}
	t.report(r)
	return nil
}

func (s *session) report(r result) {
	if !s.version.from("1.4.11") {
		r.Reason = ""
	}
	s.out.result(r)
}

func (t *turn) logFailure(f failure) {
	t.logf("agent executor error: %s (code %d): %s", f.Status, f.Code, f.Text)
}

// complain writes a failure to the log and stderr, and sets the exit status.
func (t *turn) complain(f failure) {
	t.logFailure(f)
	if t.flags.streamInput() && t.response != "" && f.Reason == "" {
		stderrf("warning: %s", f.Text) // stream sessions only warn of an error after partial text
		return
	}
	stderrf("%s%s", t.version.fatalPrefix(), f.Text)
	t.status = 1
	if t.version.from("1.2.6") {
		f.ID = store.NewID() + "-1"
		stderrf("AGY_ERROR: %s", strings.TrimSpace(string(jsonLine(f))))
		t.status = 3
	}
}

func (t *turn) timeOut(r result) {
	limit := t.flags.printTimeout(t.version)
	r.Reason = "print_timeout"
	switch {
	case t.knobs.broken("print-timeout"):
		r.Reason = ""
		t.report(r)
	case t.version.from("1.5.0"):
		r.Error = fmt.Sprintf("print timeout after %s with the turn still in progress; the response is partial", limit)
		t.report(r)
		t.complain(failure{Text: r.Error, Status: "DEADLINE_EXCEEDED", Reason: r.Reason})
	case t.version.from("1.1.28"):
		stderrf("[agy] print timeout after %s with turn in progress; returning partial output", limit)
		t.report(r)
	default:
		r.Error = "timeout waiting for response"
		t.report(r)
		t.complain(failure{Text: r.Error, Reason: r.Reason})
	}
}

// asObject is the reply if that is a JSON object, else an object that holds it.
func asObject(reply string) json.RawMessage {
	if isObject([]byte(reply)) {
		return json.RawMessage(reply)
	}
	return json.RawMessage(strings.TrimSpace(string(jsonLine(map[string]string{"answer": strings.TrimSpace(reply)}))))
}
