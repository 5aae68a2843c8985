package mcpbridge_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"agy-wrap/mcpbridge"
)

const sessionHeader = "Mcp-Session-Id"

// A peer is a scripted HTTP server. Its sessions are numbered from 1, and it holds
// the relay to the headers and the order that the protocol demands.
type peer struct {
	// hello is the result of initialize.
	hello string
	// list, post and get return the response's events, or answer by themselves.
	// Without list, the server has the tool "t".
	list, post func(http.ResponseWriter, *http.Request, request) string
	get        func(http.ResponseWriter, *http.Request) string

	session, ready, deleted atomic.Int32
}

func (p *peer) start(t *testing.T) mcpbridge.Server {
	address := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		var m request
		_ = json.NewDecoder(r.Body).Decode(&m)
		session, _ := strconv.Atoi(r.Header.Get(sessionHeader))
		w.Header().Set("Content-Type", "text/event-stream")
		switch {
		case m.Method == "initialize":
			equal(t, r.Header.Get(sessionHeader), "")
			w.Header().Set(sessionHeader, fmt.Sprint(p.session.Add(1)))
			fmt.Fprint(w, result(m, cmp.Or(p.hello, `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}`)))
		case r.Method == http.MethodDelete:
			p.deleted.Store(int32(session))
		case session != int(p.session.Load()):
			// With a body that the SDK would take for an answer, not for a lost session.
			http.Error(w, `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"Session not found"}}`, http.StatusNotFound)
		case r.Header.Get("Mcp-Protocol-Version") != "2025-06-18":
			t.Errorf("%s %s came without the agreed version", r.Method, m.Method)
		case r.Method == http.MethodGet && p.get == nil:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case r.Method == http.MethodGet:
			fmt.Fprint(w, p.get(w, r))
		case m.Method == "notifications/initialized":
			p.ready.Store(int32(session))
			w.WriteHeader(http.StatusAccepted)
		case m.Method != "" && session != int(p.ready.Load()):
			t.Errorf("%s came before the end of the handshake", m.Method)
		case m.Method == "tools/list" && p.list == nil:
			fmt.Fprint(w, result(m, `{"tools":[{"name":"t"}]}`))
		case m.Method == "tools/list":
			fmt.Fprint(w, p.list(w, r, m))
		default:
			fmt.Fprint(w, p.post(w, r, m))
		}
	})
	return mcpbridge.Server{Name: "peer", URL: address}
}

func event(data string) string { return "data: " + data + "\n\n" }

func result(to request, value string) string {
	return event(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, to.ID, value))
}

func emptyResult(_ http.ResponseWriter, _ *http.Request, m request) string { return result(m, "{}") }

func TestHandshakeMustAgree(t *testing.T) {
	for hello, want := range map[string]string{
		`{"protocolVersion":"2031-01-01","capabilities":{"tools":{}}}`:   `version \"2031-01-01\"`,
		`{"protocolVersion":"2025-06-18","capabilities":{"prompts":{}}}`: "declares no tools",
		`{"protocolVersion":"2025-06-18"}`:                               "declares no tools",
	} {
		p := &peer{hello: hello}
		contains(t, connectRaw(t, p.start(t)).ask(callOf(1, "t")), want)
		if p.ready.Load() != 0 {
			t.Errorf("%s was accepted", hello)
		}
	}
}

func TestRequestsFromAServerAreAnswered(t *testing.T) {
	answers := make(chan string, 2)
	connectRaw(t, (&peer{
		get: func(http.ResponseWriter, *http.Request) string {
			return "retry: 3600000\n" + event(`{"id":null,"method":"notifications/message"}`) + event(`[{"id":"p","method":"ping"},{"id":0,"method":"roots/list"}]`)
		},
		post: func(_ http.ResponseWriter, _ *http.Request, m request) string {
			answers <- fmt.Sprintf("%s:%s,", m.ID, m.Result)
			return ""
		},
	}).start(t))
	got := <-answers + <-answers
	contains(t, got, `"p":{},`)
	contains(t, got, `0:,`)
}

func TestPaging(t *testing.T) {
	var pages atomic.Int32
	p := &peer{}
	p.list = func(_ http.ResponseWriter, r *http.Request, m request) string {
		session, cursor := r.Header.Get(sessionHeader), m.param("cursor")
		if cursor != "" && cursor != session {
			t.Errorf("session %s got the cursor of session %s", session, cursor)
		}
		name := "a"
		if session == "1" {
			p.session.Add(1) // It restarts after the first page.
		} else if cursor != "" {
			name = string('a' + min(pages.Add(1), 3))
		}
		// The cursor never changes, and never ends.
		return result(m, fmt.Sprintf(`{"tools":[{"name":%q}],"nextCursor":%q}`, name, session))
	}
	equal(t, connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{p.start(t)}}).tools(), "a b c d")
}

func TestOneNewSessionServesAllCalls(t *testing.T) {
	p := &peer{post: emptyResult}
	server := p.start(t)
	t.Cleanup(func() { equal(t, fmt.Sprint(p.session.Load(), p.deleted.Load()), "3 3") }) // After the relay has ended.
	a := connectRaw(t, server)
	p.session.Add(1)
	for id := range 8 {
		a.say(callOf(id, "t"))
	}
	for range 8 {
		contains(t, a.hear(), `,"result":{}`)
	}
}

func TestACallThatMayHaveRunIsNotSentAgain(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	p := &peer{}
	p.post = func(_ http.ResponseWriter, _ *http.Request, m request) string {
		if m.Method != "tools/call" {
			return ""
		}
		switch calls.Add(1) {
		case 1:
			panic(http.ErrAbortHandler)
		case 3:
			p.session.Add(1)
		}
		return "id: 1\nretry: 1\ndata:\n\n"
	}
	a := connectRaw(t, p.start(t))
	for i, want := range []string{`\"peer\": EOF`, "ended without an answer: HTTP 405", "ended without an answer: the server has forgotten the session"} {
		contains(t, a.ask(callOf(1, "t")), want)
		equal(t, fmt.Sprint(calls.Load()), fmt.Sprint(i+1))
	}
}

func TestListeningGoesOn(t *testing.T) {
	t.Parallel()
	// More streams without an event than the SDK would put up with.
	const polls = 10
	var opened atomic.Int32
	lastEvents := make(chan string, polls+2)
	listed := make(chan struct{})
	p := &peer{list: func(_ http.ResponseWriter, r *http.Request, m request) string {
		return result(m, `{"tools":[{"name":"t`+r.Header.Get(sessionHeader)+`"}]}`)
	}}
	p.get = func(w http.ResponseWriter, r *http.Request) string {
		<-listed // So the handshake cannot wait for these headers.
		n := opened.Add(1)
		if n <= polls+2 {
			lastEvents <- r.Header.Get("Last-Event-ID")
		}
		switch {
		case n <= 2:
			return fmt.Sprintf("id: %d\nretry: 1\ndata:\n\n", n)
		case n == polls:
			return "id: 3\nretry: 1\n\n"
		case n == polls+1:
			w.WriteHeader(http.StatusBadRequest) // Those events are gone.
		case n == polls+2:
			p.session.Add(1)
		case n > polls+2:
			w.WriteHeader(http.StatusMethodNotAllowed)
		}
		return "retry: 1\n\n"
	}
	a := connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{p.start(t)}})
	equal(t, a.tools(), "t1")
	close(listed)
	var got []string
	for range polls + 2 {
		got = append(got, <-lastEvents)
	}
	equal(t, strings.Join(got, ","), ",1,2,2,2,2,2,2,2,2,3,")
	<-a.changed // It has lost the session.
	equal(t, a.tools(), "t3")
}

func TestCancellationArrivesWithItsReason(t *testing.T) {
	called, told := make(chan struct{}), make(chan string)
	a := connectRaw(t, (&peer{post: func(_ http.ResponseWriter, r *http.Request, m request) string {
		if m.Method == "tools/call" {
			close(called)
			<-r.Context().Done()
		} else {
			told <- m.Method + string(m.Params)
		}
		return ""
	}}).start(t))
	a.say(callOf(7, "t"))
	<-called
	a.say(`"method":"notifications/cancelled","params":{"requestId":7,"reason":"enough"}`)
	equal(t, <-told, `notifications/cancelled{"reason":"enough","requestId":3}`)
	equal(t, a.ask(`"id":8,"method":"ping"`), `"id":8,"result":{}`)
}
