package gemini

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/environ"
)

const (
	streamRoute = "/v1beta/models/some-model:streamGenerateContent?alt=sse"
	plainBody   = `{"contents":[{"role":"user","parts":[{"text":"hi"}]}]}`
)

func serve(t *testing.T, replies ...Reply) *Endpoint {
	t.Helper()
	e, err := Serve(Script(replies...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Close)
	return e
}

// An answer has the error that ended its body, if any.
type answer struct {
	status int
	body   string
	err    error
}

func post(t *testing.T, client *http.Client, address, key, body string) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("x-goog-api-key", key)
	response, err := client.Do(request)
	if err != nil {
		return answer{err: err}
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, string(data), err}
}

func ask(t *testing.T, e *Endpoint, body string) answer {
	t.Helper()
	return post(t, http.DefaultClient, e.URL+streamRoute, e.Key, body)
}

func (a answer) is(t *testing.T, status int, part string) {
	t.Helper()
	if a.err != nil || a.status != status || !strings.Contains(a.body, part) {
		t.Errorf("got %d %s (%v), want %d with %s", a.status, a.body, a.err, status, part)
	}
}

func TestEventsOfAReply(t *testing.T) {
	const start = `data: {"candidates":[{"content":{"role":"model","parts":[`
	piece := func(part string) string { return start + part + "]}}]}\n\n" }
	last := func(parts string) string {
		return start + parts + `]},"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":60,` +
			`"candidatesTokenCount":20,"thoughtsTokenCount":3,"totalTokenCount":123}}` + "\n\n"
	}
	const call = `{"functionCall":{"name":"read_file","args":{"Path":"/a"}}}`
	for _, test := range []struct {
		name  string
		reply Reply
		want  string
		err   error
	}{
		{"text", Say("a\n\n", "b"), piece(`{"text":"a\n\n"}`) + last(`{"text":"b"}`), nil},
		{"thinking, text and calls", Reply{Thinking: "hm", Text: []string{"a"}, Calls: []Call{ReadFile("/a"), ReadFile("/a")}},
			piece(`{"text":"hm","thought":true}`) + piece(`{"text":"a"}`) + last(call+","+call), nil},
		{"nothing", Say(), last(""), nil},
		{"cut", Reply{Text: []string{"a", "b"}, Cut: true}, piece(`{"text":"a"}`) + piece(`{"text":"b"}`), io.ErrUnexpectedEOF},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.reply.Usage = Usage{Prompt: 100, Cached: 60, Answer: 20, Thinking: 3}
			got := ask(t, serve(t, test.reply), `{"tools":[{"functionDeclarations":[`+tool("read_file", "Path")+`]}]}`)
			if got.status != http.StatusOK || got.body != test.want || !errors.Is(got.err, test.err) {
				t.Errorf("got %d (%v)\n%swant\n%s", got.status, got.err, got.body, test.want)
			}
		})
	}
}

func TestErrorsOfAScript(t *testing.T) {
	ask(t, serve(t, Fail(429, "Slow down.")), plainBody).is(t, 429, `{"error":{"code":429,"message":"Slow down.","status":"RESOURCE_EXHAUSTED"}}`)
	ask(t, serve(t, Reply{Text: []string{"a"}, Calls: []Call{ReadFile("/a")}}), plainBody).is(t, 400, "declares no tool that fits")
}

func TestTitleIsNoStepOfTheScript(t *testing.T) {
	const asks = `{"role":"user","parts":[{"text":"You are a Conversation Title Generator."}]}`
	e := serve(t, Say("scripted"))
	ask(t, e, `{"systemInstruction":`+asks+`}`).is(t, 200, "A scripted conversation")
	ask(t, e, `{"contents":[`+asks+`]}`).is(t, 200, "A scripted conversation")
	if n := len(e.Requests()); n != 0 {
		t.Errorf("the model was given %d requests for a title", n)
	}
	ask(t, e, `{"contents":[`+asks+`],"tools":[{"functionDeclarations":[{"name":"t"}]}]}`).is(t, 200, `"scripted"`)
	ask(t, e, plainBody).is(t, 200, `"scripted"`)
	if got := e.Requests(); len(got) != 2 || got[1].Model != "some-model" || got[1].Size != len(plainBody) || got[1].Prompt() != "hi" {
		t.Errorf("requests %+v", got)
	}
}

func TestBadRequestsReachNoModel(t *testing.T) {
	e := serve(t)
	for _, key := range []string{"", "wrong", serve(t).Key} {
		post(t, http.DefaultClient, e.URL+streamRoute, key, plainBody).is(t, 400, "API key not valid")
	}
	for _, route := range []string{"/", "/v1beta/models/m:countTokens", "/v1beta/models/:streamGenerateContent"} {
		post(t, http.DefaultClient, e.URL+route, e.Key, plainBody).is(t, 404, "has no route")
	}
	ask(t, e, `{"contents":`).is(t, 400, "unexpected end of JSON")
	if n := len(e.Requests()); n != 0 {
		t.Errorf("the model was given %d requests", n)
	}
}

func TestSizeLimit(t *testing.T) {
	e := serve(t)
	full := plainBody + strings.Repeat(" ", maxRequestBytes-len(plainBody))
	ask(t, e, full).is(t, 200, "Done.")
	ask(t, e, full+" ").is(t, 400, "too large")
}

func TestProxyRefusesEveryOtherHost(t *testing.T) {
	e := serve(t)
	env := e.Env(environ.Env{"HTTPS_PROXY=http://proxy.invalid", "NO_PROXY=.invalid", "no_proxy=*", "GEMINI_API_KEY=the user's"})
	if env.Get("GEMINI_API_KEY") != e.Key || env.Get(BaseURLVariable) != e.URL || env.Get("HTTPS_PROXY") != e.URL ||
		strings.ContainsAny(env.Get("no_proxy"), "*") || strings.Contains(env.Get("NO_PROXY"), "invalid") {
		t.Fatalf("environment %q", env)
	}
	proxy, err := url.Parse(e.URL)
	if err != nil {
		t.Fatal(err)
	}
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}
	post(t, client, "http://plain.invalid"+streamRoute, e.Key, plainBody).is(t, 403, "reaches no host")
	if got := post(t, client, "https://tunnel.invalid"+streamRoute, e.Key, plainBody); got.err == nil || !strings.Contains(got.err.Error(), "Forbidden") {
		t.Errorf("CONNECT: %+v", got)
	}
	// A client that ignores NO_PROXY asks for the endpoint itself.
	post(t, client, e.URL+streamRoute, e.Key, plainBody).is(t, 200, "Done.")
	if want := []string{"plain.invalid", "tunnel.invalid:443"}; !slices.Equal(e.Refused(), want) || len(e.Requests()) != 1 {
		t.Errorf("refused %q, want %q; %d requests", e.Refused(), want, len(e.Requests()))
	}
}
