package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"agy-wrap/internal/test/agysim/store"
)

var (
	errInterrupted = errors.New("interrupted")
	errTimeout     = errors.New("print timeout")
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

// scriptedFailure gives the failure of the action "fail KIND".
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
	case "billing":
		return &failure{Text: "Your AI credits balance is too low to continue."}
	case "context":
		return &failure{Text: "agent executor error: the conversation exceeds max_trajectory_tokens"}
	case "generic":
		return &failure{Text: "Agent execution terminated due to error."}
	case "with":
		return &failure{Text: text}
	}
	return fmt.Errorf("fail %q: want quota, quota429, billing, overload, context, generic or with TEXT", kind)
}

// conclude prints the turn's result. It returns an error only if the process must end.
func (t *turn) conclude(cause error) error {
	if cause != nil {
		if err := t.abandon(); err != nil {
			return err
		}
	}
	r := t.totals()
	r.Response = t.response
	if t.version.from("1.1.27") {
		r.Denied = t.denied
	}
	t.status = 0
	var failed *failure
	var denied *autoDenial
	switch {
	case cause == nil:
		r.Error = t.history.lastError // an old error comes back on every later turn
		r.Schema, r.Structured = t.schema, t.structuredOutput()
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
		return nil
	default:
		return cause
	}
	t.report(r)
	return nil
}

func (t *turn) report(r result) {
	if !t.version.from("1.4.11") {
		r.Reason = ""
	}
	t.out.result(r)
}

// complain writes a failure to the log and stderr, and sets the exit status.
func (t *turn) complain(f failure) {
	t.logf("agent executor error: %s (code %d): %s", f.Status, f.Code, f.Text)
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

// structuredOutput is the reply if that is a JSON object, else an object that holds it.
func (t *turn) structuredOutput() json.RawMessage {
	switch {
	case t.schema == nil || t.noStructured || t.response == "":
		return nil
	case isObject([]byte(t.response)):
		return json.RawMessage(t.response)
	}
	return jsonLine(map[string]string{"answer": strings.TrimSpace(t.response)})
}
