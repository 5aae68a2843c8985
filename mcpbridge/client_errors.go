package mcpbridge

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"agy-wrap/internal/launch"
	"agy-wrap/internal/text"
)

var (
	errSessionLost = lostError{errors.New("the server has forgotten the session")}
	errNoAnswer    = errors.New("the response ended without an answer")
)

type (
	// An ownError marks an error of the relay's, to be found among the SDK's.
	ownError struct{ error }
	// A refusal is a handshake that failed in a way that another protocol may not.
	refusal struct{ error }
	// A connectError is a failure to make a link.
	connectError struct{ error }
	// A lostError is a link that was gone before the server got the request.
	lostError struct{ error }
	// A goneError is the end of a server's process or stream. status is nil if no process has ended.
	goneError struct {
		error
		status *launch.Status
	}
	// A statusError is an HTTP response that holds no answer.
	statusError struct {
		error
		code int
	}
	// A serverError is the error that a server answered a request with.
	serverError struct{ answer *jsonrpc.Error }
)

func (e connectError) Unwrap() error { return e.error }

func (e lostError) Unwrap() error { return e.error }

func (e serverError) Error() string { return "the server answered: " + e.answer.Message }

func isA[E error](err error) bool { return errors.As(err, new(E)) }

// ownErrorIn returns what an [ownError] in err holds, or nil.
func ownErrorIn(err error) error {
	own, _ := errors.AsType[ownError](err)
	return own.error
}

// isUnsent reports whether the server cannot have seen the request that failed with err.
func isUnsent(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return isA[lostError](err) || (ok && failure.Op == "dial")
}

// mayPass reports whether err is how a server fails while it starts or restarts.
func mayPass(err error) bool {
	status, _ := errors.AsType[statusError](err)
	return status.code >= http.StatusInternalServerError ||
		isA[lostError](err) || isA[goneError](err) || isA[*net.OpError](err) || errors.Is(err, io.EOF)
}

// isRefusal reports whether err is how a server answers a protocol that it does not speak.
func isRefusal(err error) bool {
	status, _ := errors.AsType[statusError](err)
	codes := []int{
		http.StatusOK, http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed,
		http.StatusNotAcceptable, http.StatusUnsupportedMediaType,
	}
	return isA[refusal](err) || slices.Contains(codes, status.code)
}

// withoutURL keeps an address, which may hold a token, out of messages.
func withoutURL(err error) error {
	wrapped, ok := errors.AsType[*url.Error](err)
	if ok {
		return wrapped.Err
	}
	return err
}

// withoutSecrets returns err as one short line. A server may have quoted its
// headers, its environment or its address in it, so their words are taken out.
func (s Server) withoutSecrets(err error) error {
	const shortestSecret, longestLine = 6, 500
	values := slices.AppendSeq(slices.Collect(maps.Values(s.Headers)), maps.Values(s.Env))
	u, badURL := url.Parse(s.URL)
	if badURL == nil {
		password, _ := u.User.Password()
		values = append(values, u.User.Username(), password, u.Path, u.EscapedPath(), u.RawQuery)
		values = slices.Concat(values, slices.Concat(slices.Collect(maps.Values(u.Query()))...))
	}
	words := strings.FieldsFunc(strings.Join(values, " "), func(r rune) bool { return strings.ContainsRune(" /&=;", r) })
	// The longest first, since one may be a part of another.
	slices.SortFunc(words, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	message := err.Error()
	for _, word := range words {
		if len(word) >= shortestSecret {
			message = strings.ReplaceAll(message, word, "***")
		}
	}
	return errors.New(text.Line(text.Head(message, longestLine)))
}
