package client

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"agy-wrap/internal/launch"
)

var (
	errSessionLost = lostError{errors.New("the server has forgotten the session")}
	errNoAnswer    = errors.New("the response ended without an answer")
)

type (
	// An ownError marks an error of this package's, to be found among the SDK's.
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

// ErrorAnswer returns the error with which the server answered a request, or nil.
func ErrorAnswer(err error) *jsonrpc.Error {
	failure, _ := errors.AsType[serverError](err)
	return failure.answer
}

// IsUnreachable reports whether a request failed for want of a connection.
func IsUnreachable(err error) bool { return isA[connectError](err) || isUnsent(err) }

// IsUnauthorized reports whether the server answered with HTTP 401.
func IsUnauthorized(err error) bool { return statusOf(err) == http.StatusUnauthorized }

// statusOf returns the code of a [statusError] in err, or 0.
func statusOf(err error) int {
	status, _ := errors.AsType[statusError](err)
	return status.code
}

// isUnsent reports whether the server cannot have seen the request that failed with err.
func isUnsent(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return isA[lostError](err) || (ok && failure.Op == "dial")
}

// IsTransient reports whether err is how a server fails while it starts or restarts.
func IsTransient(err error) bool {
	return statusOf(err) >= http.StatusInternalServerError ||
		isA[lostError](err) || isA[goneError](err) || isA[*net.OpError](err) || errors.Is(err, io.EOF)
}

// isRefusal reports whether err is how a server answers a protocol that it does not speak.
func isRefusal(err error) bool {
	codes := []int{
		http.StatusOK, http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed,
		http.StatusNotAcceptable, http.StatusUnsupportedMediaType,
	}
	return isA[refusal](err) || slices.Contains(codes, statusOf(err))
}

// withoutURL keeps an address, which may hold a token, out of messages.
func withoutURL(err error) error {
	wrapped, ok := errors.AsType[*url.Error](err)
	if ok {
		return wrapped.Err
	}
	return err
}
