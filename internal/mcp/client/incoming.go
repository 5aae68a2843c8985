package client

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"agy-wrap/internal/mcp/wire"
	"agy-wrap/internal/rawjson"
)

// incoming returns the messages in a server's line, event or body, in a form that
// the SDK accepts. What is no message, such as a banner, is passed over.
func (l *link) incoming(data []byte) (messages []jsonrpc.Message) {
	members, _ := wire.Split(data)
	for _, member := range members {
		switch m := decodeLeniently(member).(type) {
		case *jsonrpc.Response:
			messages = append(messages, l.takeAnswer(checkedAnswer(m)))
		case *jsonrpc.Request:
			switch m.Method {
			case wire.MethodProgress:
				// Not left to the SDK, which would let the answer overtake it.
				l.client.reportProgress(rawjson.ParseObject(m.Params))
			case "notifications/subscriptions/acknowledged":
				l.client.noteChange() // One may have come before the subscription.
			default:
				messages = append(messages, m)
			}
		}
	}
	return messages
}

// decodeLeniently returns the message in data, which may lack the member "jsonrpc".
// An answer that cannot be decoded becomes an error, and anything else nil.
func decodeLeniently(data []byte) jsonrpc.Message {
	message, err := jsonrpc.DecodeMessage(data)
	if err != nil {
		message, err = jsonrpc.DecodeMessage(slices.Concat([]byte(`{"jsonrpc":"2.0",`), data[1:]))
	}
	if err == nil {
		return message
	}
	answer := rawjson.ParseObject(data)
	id, _ := jsonrpc.MakeID(json.Number(answer.Get("id")))
	if !id.IsValid() || answer.Get("method") != nil {
		return nil
	}
	reason := cmp.Or(answer.Object("error").Text("message"), answer.Text("error"), err.Error())
	return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: reason}}
}

// checkedAnswer returns answer with either an object as its result or an error.
// If agy were passed any other, it might hang up on all servers.
func checkedAnswer(answer *jsonrpc.Response) *jsonrpc.Response {
	// Our ids are numbers, but some servers return them as strings.
	id, _ := jsonrpc.MakeID(json.Number(fmt.Sprint(answer.ID.Raw())))
	id = cmp.Or(id, answer.ID)
	failure, failed := errors.AsType[*jsonrpc.Error](answer.Error)
	if !failed && bytes.HasPrefix(answer.Result, []byte("{")) {
		return &jsonrpc.Response{ID: id, Result: answer.Result}
	}
	if !failed {
		failure = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the server's answer has no result"}
	}
	return &jsonrpc.Response{ID: id, Error: failure}
}

// watchProgress calls report with each notification that names token. When stop
// has returned, report is no longer running and is not called again.
func (c *Client) watchProgress(token json.RawMessage, report func(params rawjson.Object)) (stop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers[tokenKey(token)] = report
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.watchers, tokenKey(token))
	}
}

func (c *Client) reportProgress(params rawjson.Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	report := c.watchers[tokenKey(params.Get("progressToken"))]
	if report != nil {
		report(params)
	}
}

// tokenKey is the same for all spellings of a progress token, since a server
// writes one in its own way, and may round it.
func tokenKey(token json.RawMessage) string {
	var value any
	_ = json.Unmarshal(token, &value)
	return string(rawjson.Encode(value))
}
