package gemini

import "context"

// A Model gives the reply to a request. It is called from many goroutines, and may wait
// until ctx ends, as a service that never answers does.
type Model func(ctx context.Context, r *Request) Reply

// A Reply is what one call of the model streams, in the order of its fields.
type Reply struct {
	Thinking string
	// Text has one event for each piece.
	Text  []string
	Calls []Call
	// Usage is made up from the request's size if it is zero.
	Usage Usage
	// Cut breaks the connection before the last event.
	Cut bool
	// Status, unless 0, makes the reply an error with that HTTP status and Message.
	Status  int
	Message string
}

// Usage counts the tokens of a call as the API does: Prompt includes Cached, and Answer
// does not include Thinking.
type Usage struct {
	Prompt   int `json:"promptTokenCount"`
	Cached   int `json:"cachedContentTokenCount,omitempty"`
	Answer   int `json:"candidatesTokenCount"`
	Thinking int `json:"thoughtsTokenCount,omitempty"`
}

// Say is an answer in pieces.
func Say(pieces ...string) Reply { return Reply{Text: pieces} }

// Do is a reply that calls tools.
func Do(calls ...Call) Reply { return Reply{Calls: calls} }

// Fail is an error of the API.
func Fail(status int, message string) Reply { return Reply{Status: status, Message: message} }

// Script gives each turn these replies in order, and "Done." after them.
func Script(replies ...Reply) Model {
	return func(_ context.Context, r *Request) Reply {
		if step := r.Step(); step < len(replies) {
			return replies[step]
		}
		return Say("Done.")
	}
}
