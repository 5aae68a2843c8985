package gemini

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// A local endpoint takes any word for a key, and to replace that word would garble other
// text. So a key is looked for only from these lengths: anywhere, and in a model's answer.
const shortestKey, shortestKeyInAnswer = 8, 16

var errRedirect = errors.New("it redirects, and the key follows no redirect; set " + BaseURLVariable + " to where it leads")

// A Key is an API key, and the token that stands for it in one run. The zero value conceals nothing.
type Key struct {
	Token string
	real  string
}

// NewKey makes up a token for a key, unless that is empty.
func NewKey(key string) Key {
	if key = strings.TrimSpace(key); key == "" {
		return Key{}
	}
	return Key{Token: "agy-wrap-" + rand.Text(), real: key}
}

// Conceal returns s with the token in place of the key, also where that is part of a URL's query.
func (k Key) Conceal(s string) string {
	if len(k.real) < shortestKey {
		return s
	}
	return strings.ReplaceAll(strings.ReplaceAll(s, k.real, k.Token), url.QueryEscape(k.real), k.Token)
}

// hideIn keeps the key from coming back in a response. Google quotes a key that it has suspended.
func (k Key) hideIn(r *http.Response) error {
	switch {
	case r.StatusCode/100 == 3:
		return errRedirect
	case r.StatusCode < http.StatusOK, r.Header.Get("Content-Encoding") != "" && r.Header.Get("Content-Encoding") != "identity":
		return errors.New("it answers in a form that was not asked for")
	}
	r.Header, r.Trailer, r.ContentLength = only(r.Header, "Content-Type", "Retry-After"), nil, -1
	for _, values := range r.Header {
		values[0] = k.Conceal(values[0])
	}
	body := &concealer{response: r, body: r.Body}
	if len(k.real) >= shortestKeyInAnswer || (len(k.real) >= shortestKey && r.StatusCode != http.StatusOK) {
		body.key = k
	}
	r.Body = body
	return nil
}

// A concealer is a body with the token in place of the key. It holds back only an end that
// could be the key's beginning, so a whole event never waits.
type concealer struct {
	response *http.Response
	body     io.ReadCloser
	key      Key

	ready, held []byte
	err         error
}

func (c *concealer) Read(p []byte) (int, error) {
	for len(c.ready) == 0 && c.err == nil && len(p) > 0 {
		var n int
		n, c.err = c.body.Read(p)
		data := []byte(c.key.Conceal(string(c.held) + string(p[:n])))
		end := len(data)
		if c.err == nil {
			end -= overlap(data, []byte(c.key.real))
		}
		c.ready, c.held = data[:end], data[end:]
	}
	n := copy(p, c.ready)
	if c.ready = c.ready[n:]; len(c.ready) > 0 {
		return n, nil
	}
	return n, c.err
}

// Close also drops the trailers, which arrive with the body's end.
func (c *concealer) Close() error {
	err := c.body.Close()
	c.response.Trailer = nil
	return err
}

// overlap returns the length of the longest end of data that key begins with.
func overlap(data, key []byte) int {
	n := min(len(data), len(key))
	for !bytes.HasSuffix(data, key[:n]) {
		n--
	}
	return n
}
