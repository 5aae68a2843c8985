package gemini

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/rawjson"
)

// BaseURLVariable leads an agy on an API key to another endpoint than Google's.
const BaseURLVariable = "GOOGLE_GEMINI_BASE_URL"

const (
	keyHeader       = "X-Goog-Api-Key"
	maxRequestBytes = 64 << 20
)

// An Endpoint serves a [Model]. It is also a proxy that refuses every host.
type Endpoint struct {
	URL string
	// Key is made up, and the only one that it takes. Other users of the machine reach the port too.
	Key string

	model  Model
	server *http.Server

	mu       sync.Mutex
	requests []*Request
	refused  []string
}

// Serve starts an endpoint on a free port of loopback.
func Serve(model Model) (*Endpoint, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	e := &Endpoint{URL: "http://" + listener.Addr().String(), Key: "made-up-" + rand.Text(), model: model}
	e.server = &http.Server{Handler: http.HandlerFunc(e.handle), ReadHeaderTimeout: time.Minute}
	go func() { _ = e.server.Serve(listener) }()
	return e, nil
}

// Close ends the endpoint and its connections.
func (e *Endpoint) Close() { _ = e.server.Close() }

// Env returns env for a client that is to call e, and whose other requests e is to refuse.
func (e *Endpoint) Env(env environ.Env) environ.Env {
	return env.With(config.KeyVariable, e.Key).With(BaseURLVariable, e.URL).Without("NO_PROXY", "no_proxy").WithProxy(e.URL)
}

// Requests returns those that the model has been given.
func (e *Endpoint) Requests() []*Request {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.requests)
}

// Refused returns the hosts that e was asked for as a proxy.
func (e *Endpoint) Refused() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.refused)
}

func (e *Endpoint) handle(w http.ResponseWriter, r *http.Request) {
	if r.URL.Host != "" && "http://"+r.URL.Host != e.URL {
		e.mu.Lock()
		e.refused = append(e.refused, r.URL.Host)
		e.mu.Unlock()
		writeError(w, http.StatusForbidden, "this proxy reaches no host")
		return
	}
	route, streams := strings.CutSuffix(r.URL.Path, ":streamGenerateContent")
	_, model, _ := strings.Cut(route, "/models/")
	if !streams || model == "" || r.Method != http.MethodPost {
		writeError(w, http.StatusNotFound, "the scripted model has no route "+r.URL.Path)
		return
	}
	if r.Header.Get(keyHeader) != e.Key {
		writeError(w, http.StatusBadRequest, "API key not valid. Please pass a valid API key.")
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	request := &Request{Model: model, Size: len(body)}
	if err = cmp.Or(err, json.Unmarshal(body, request)); err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	if request.wantsTitle() {
		writeReply(w, request, Say("A scripted conversation"))
		return
	}
	e.mu.Lock()
	e.requests = append(e.requests, request)
	e.mu.Unlock()
	writeReply(w, request, e.model(r.Context(), request))
}

type event struct {
	Candidates [1]candidate `json:"candidates"`
	Usage      *usage       `json:"usageMetadata,omitempty"`
}

type candidate struct {
	Content      Content `json:"content"`
	FinishReason string  `json:"finishReason,omitempty"`
}

type usage struct {
	Usage
	Total int `json:"totalTokenCount"`
}

func writeReply(w http.ResponseWriter, r *Request, reply Reply) {
	if reply.Status != 0 {
		writeError(w, reply.Status, reply.Message)
		return
	}
	var last []Part
	for _, c := range reply.Calls {
		call, err := c.among(r.Declarations())
		if err != nil {
			// To leave the call out would let a check that it is blocked pass.
			writeError(w, http.StatusBadRequest, err.Error())
			return
		}
		last = append(last, Part{Call: call})
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(finish string, u *usage, parts ...Part) {
		content := Content{Role: "model", Parts: append([]Part{}, parts...)}
		fmt.Fprintf(w, "data: %s\n\n", rawjson.Encode(event{[1]candidate{{content, finish}}, u}))
		_ = http.NewResponseController(w).Flush() // A client that has gone needs no more.
	}
	if reply.Thinking != "" {
		send("", nil, Part{Text: reply.Thinking, Thought: true})
	}
	text := reply.Text
	if n := len(text) - 1; n >= 0 && last == nil && !reply.Cut {
		// Google's SDK drops a turn from its history if an event has no parts.
		text, last = text[:n], []Part{{Text: text[n]}}
	}
	for _, piece := range text {
		send("", nil, Part{Text: piece})
	}
	if reply.Cut {
		panic(http.ErrAbortHandler)
	}
	u := cmp.Or(reply.Usage, Usage{Prompt: r.Size / 4, Answer: 1 + len(strings.Join(reply.Text, ""))/4})
	send("STOP", &usage{u, u.Prompt + u.Answer + u.Thinking}, last...)
}

// writeError answers in the form of Google's APIs.
func writeError(w http.ResponseWriter, code int, message string) {
	var body struct {
		Error struct {
			Code    int    `json:"code"`
			Message string `json:"message"`
			Status  string `json:"status"`
		} `json:"error"`
	}
	body.Error.Code, body.Error.Message = code, message
	body.Error.Status = cmp.Or(map[int]string{
		400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND",
		429: "RESOURCE_EXHAUSTED", 500: "INTERNAL", 502: "UNAVAILABLE", 503: "UNAVAILABLE",
	}[code], "UNKNOWN")
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(rawjson.Encode(body))
}
