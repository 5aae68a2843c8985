package gemini

import (
	"bytes"
	"cmp"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/text"
)

// maxForwardBytes is more than the API takes in one request.
const maxForwardBytes = 128 << 20

// BaseURL returns the endpoint that an agy with env would send its API key to.
func BaseURL(env environ.Env) (*url.URL, error) {
	u, err := url.Parse(cmp.Or(env.Get(BaseURLVariable), "https://generativelanguage.googleapis.com"))
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		// The error leaves the value out: it may hold a password.
		return nil, errors.New(BaseURLVariable + " is not the URL of an endpoint; write https://HOST, or unset it")
	}
	return u, nil
}

// Forward returns a handler that passes calls of a model on to endpoint, with the real key
// in place of its token. It refuses every other request.
func Forward(endpoint *url.URL, key Key, transport http.RoundTripper) http.Handler {
	proxy := &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(endpoint)
			// Other headers could change the method, or who pays.
			r.Out.Header = only(r.In.Header, "Accept", "Content-Encoding", "Content-Type", "User-Agent", "X-Goog-Api-Client", "X-Server-Timeout")
			r.Out.Header.Set(keyHeader, key.real)
			if endpoint.User != nil {
				password, _ := endpoint.User.Password()
				r.Out.SetBasicAuth(endpoint.User.Username(), password)
			}
		},
		ModifyResponse: key.hideIn,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			status := http.StatusServiceUnavailable // agy tries that again.
			if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, errRedirect) {
				status = http.StatusBadRequest
			}
			writeError(w, status, key.Conceal(fmt.Sprintf("agy-wrap cannot reach the model at %s: %v", endpoint.Host, err)))
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get(keyHeader)), []byte(key.Token)) != 1 {
			writeError(w, http.StatusUnauthorized, "API key not valid. Under --confine, send the value of GEMINI_API_KEY in "+keyHeader+".")
			return
		}
		if r.Method != http.MethodPost || !isModelRoute(r.RequestURI) {
			writeError(w, http.StatusForbidden, "--confine forwards only calls of a model, and not "+r.Method+" "+text.Head(r.URL.EscapedPath(), 200))
			return
		}
		// An answer that began while the body was still being read would break the request off.
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxForwardBytes))
		if err != nil {
			writeError(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("--confine forwards whole requests of up to %d MiB: %v", maxForwardBytes>>20, err))
			return
		}
		r = r.WithContext(r.Context())
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		proxy.ServeHTTP(finalOnly{w}, r)
	})
}

// isModelRoute judges the target of a request as it was sent, so that no server can read
// it another way.
func isModelRoute(target string) bool {
	const nameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	path, query, _ := strings.Cut(target, "?")
	version, call, _ := strings.Cut(path, "/models/")
	model, method, _ := strings.Cut(call, ":")
	return slices.Contains([]string{"/v1", "/v1beta", "/v1alpha"}, version) &&
		model != "" && model[0] != '.' && strings.Trim(model, nameBytes) == "" &&
		slices.Contains([]string{"streamGenerateContent", "generateContent", "countTokens"}, method) &&
		slices.Contains([]string{"", "alt=sse", "alt=json"}, query)
}

// only returns the first value of each of the named headers.
func only(all http.Header, names ...string) http.Header {
	kept := http.Header{}
	for _, name := range names {
		if value := all.Get(name); value != "" {
			kept.Set(name, value)
		}
	}
	return kept
}

// finalOnly drops interim responses, whose headers a reverse proxy passes on unseen.
type finalOnly struct{ http.ResponseWriter }

func (w finalOnly) WriteHeader(status int) {
	if status >= http.StatusOK {
		w.ResponseWriter.WriteHeader(status)
	}
}

func (w finalOnly) Unwrap() http.ResponseWriter { return w.ResponseWriter }
