package gemini

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"

	"agy-wrap/internal/environ"
)

const (
	realKey    = "made-up-key-0123456789"
	modelRoute = "/v1beta/models/gemini-3.8-flash:streamGenerateContent?alt=sse"
)

// A forwarder is [Forward] on a port.
type forwarder struct{ url, token string }

func listen(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func forwardTo(t testing.TB, endpoint string) forwarder {
	t.Helper()
	u, err := url.Parse(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	key := NewKey(realKey + "\n")
	return forwarder{listen(t, Forward(u, key, new(http.Transport)).ServeHTTP), key.Token}
}

// send leaves target as it is.
func (f forwarder) send(t testing.TB, method, target string) *http.Response {
	t.Helper()
	r, err := http.NewRequest(method, f.url, strings.NewReader("{}"))
	if err != nil {
		t.Fatal(err)
	}
	r.URL.Opaque = target
	r.Header = http.Header{keyHeader: {f.token}, "User-Agent": {"agy"}, "X-Http-Method-Override": {"DELETE"}, "Accept-Encoding": {"br"}}
	response, err := new(http.Transport).RoundTrip(r)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { response.Body.Close() })
	return response
}

func whole(response *http.Response) string {
	body, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body), response.Header, response.Trailer, err)
}

func TestForwardSwapsTheKey(t *testing.T) {
	endpoint := listen(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		user, password, _ := r.BasicAuth()
		fmt.Fprintln(w, r.RequestURI, r.Header.Get(keyHeader) == realKey, r.UserAgent(), r.Header["X-Http-Method-Override"], user, password, string(body))
	})
	got := whole(forwardTo(t, strings.Replace(endpoint, "//", "//me:pw@", 1)+"/team/").send(t, "POST", modelRoute))
	if want := "200 /team" + modelRoute + " true agy [] me pw {}\n"; !strings.HasPrefix(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestForwardRefusesAllButCallsOfAModel(t *testing.T) {
	f := forwardTo(t, listen(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was forwarded", r.RequestURI) }))
	for _, target := range []string{
		"/", "/v1beta/files", "/upload/v1beta/files", "/v1beta/cachedContents", "/v1beta/tunedModels/x:generateContent",
		"/v1beta/models/x:batchGenerateContent", "/v1beta/models/:generateContent", "/v1beta/models/../files:generateContent",
		"/v1beta/models/x%2F..:generateContent", "/v1beta/models/x:generateContent/../../files", "/v1beta/files/../models/x:generateContent",
		modelRoute + "&key=other", "/v1/models/x:countTokens?key=other", f.url + modelRoute,
	} {
		if got := f.send(t, "POST", target).StatusCode; got != http.StatusForbidden {
			t.Errorf("%s: status %d", target, got)
		}
	}
	if got := f.send(t, "DELETE", modelRoute).StatusCode; got != http.StatusForbidden {
		t.Errorf("DELETE: status %d", got)
	}
	for _, f.token = range []string{"", "other", realKey} {
		if got := f.send(t, "POST", modelRoute).StatusCode; got != http.StatusUnauthorized {
			t.Errorf("the token %q: status %d", f.token, got)
		}
	}
}

func TestForwardNeverReturnsTheKey(t *testing.T) {
	elsewhere := listen(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	for name, c := range map[string]struct {
		answer func(http.ResponseWriter)
		want   string
	}{
		"error": {func(w http.ResponseWriter) { writeError(w, 403, "api_key:"+realKey+" is suspended") }, "is suspended"},
		"headers and trailers": {func(w http.ResponseWriter) {
			w.Header().Set("Content-Type", realKey)
			w.Header().Set("Echo", realKey)
			w.Header().Set(http.TrailerPrefix+"Late", realKey)
			fmt.Fprint(w, "text ", realKey)
		}, "200 text agy-wrap-"},
		"redirect": {func(w http.ResponseWriter) {
			w.Header().Set("Location", elsewhere+"?key="+realKey)
			w.WriteHeader(http.StatusTemporaryRedirect)
		}, "follows no redirect"},
		"encoding": {func(w http.ResponseWriter) { w.Header().Set("Content-Encoding", "br") }, "not asked for"},
		"no HTTP": {func(w http.ResponseWriter) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprint(conn, realKey+"\r\n\r\n")
			conn.Close()
		}, "503 "},
	} {
		f := forwardTo(t, listen(t, func(w http.ResponseWriter, _ *http.Request) { c.answer(w) }))
		if got := whole(f.send(t, "POST", modelRoute)); strings.Contains(got, realKey) || !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAKeyIsConcealedAcrossReads(t *testing.T) {
	const text = "made KEY made-up-KEYKEY made-up"
	for value, wantKept := range map[string]bool{realKey: false, "anything": true} {
		key, sent := NewKey(value), strings.ReplaceAll(text, "KEY", value)
		r := &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(iotest.OneByteReader(strings.NewReader(sent)))}
		if err := key.hideIn(r); err != nil {
			t.Fatal(err)
		}
		want := strings.ReplaceAll(text, "KEY", key.Token)
		if wantKept {
			want = sent
		}
		if err := iotest.TestReader(r.Body, []byte(want)); err != nil {
			t.Error(err)
		}
	}
}

func TestForwardTellsAnOutageFromABadCertificate(t *testing.T) {
	cut := listen(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	untrusted := httptest.NewTLSServer(nil)
	defer untrusted.Close()
	for endpoint, want := range map[string]string{cut: `503 .*UNAVAILABLE`, untrusted.URL: `400 .*certificate`} {
		status, word, _ := strings.Cut(want, ".*")
		if got := whole(forwardTo(t, endpoint).send(t, "POST", modelRoute)); !strings.HasPrefix(got, status) || !strings.Contains(got, word) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// lockstep returns a function that has the endpoint send one event, and reads it. The endpoint
// sends no more until then, so an event that is held back never comes.
func lockstep(t testing.TB, forwarded bool) (event func() (string, error), cut func()) {
	next := make(chan bool)
	f := forwarder{url: listen(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for {
			_ = http.NewResponseController(w).Flush()
			select {
			case more := <-next:
				if !more {
					panic(http.ErrAbortHandler)
				}
				fmt.Fprintf(w, "data: %200s\n", "text")
			case <-r.Context().Done():
				return
			}
		}
	})}
	if forwarded {
		f = forwardTo(t, f.url)
	}
	body := bufio.NewReader(f.send(t, "POST", modelRoute).Body)
	return func() (string, error) {
			next <- true
			return body.ReadString('\n')
		}, func() {
			next <- false
			if _, err := io.ReadAll(body); err == nil {
				t.Error("a stream that was cut looks whole")
			}
		}
}

func TestForwardStreamsEachEventAndACut(t *testing.T) {
	event, cut := lockstep(t, true)
	for range 3 {
		if got, err := event(); err != nil || !strings.HasSuffix(got, " text\n") {
			t.Fatalf("got %q, %v", got, err)
		}
	}
	cut()
}

func BenchmarkEvent(b *testing.B) {
	for _, forwarded := range []bool{false, true} {
		b.Run(fmt.Sprint("forwarded=", forwarded), func(b *testing.B) {
			event, _ := lockstep(b, forwarded)
			for b.Loop() {
				if _, err := event(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestBaseURL(t *testing.T) {
	if u, err := BaseURL(nil); err != nil || u.String() != "https://generativelanguage.googleapis.com" {
		t.Errorf("got %v, %v", u, err)
	}
	for _, bad := range []string{"secret.test", "ftp://secret.test", "http://me:secret@", "http://secret test"} {
		if _, err := BaseURL(environ.Env{BaseURLVariable + "=" + bad}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}
