// Package gemini is the Gemini API on a loopback port. An [Endpoint] answers from a script,
// so that a real agy can be tried with no account, network or tokens.
package gemini

import (
	"encoding/json"
	"slices"
	"strings"
)

// A Request is one call of the model, with the parts of its body that a script needs.
type Request struct {
	// Model is from the URL.
	Model string `json:"-"`
	// Size is that of the body, in bytes.
	Size int `json:"-"`

	System   Content   `json:"systemInstruction"`
	Contents []Content `json:"contents"`
	Tools    []struct {
		Declarations []Declaration `json:"functionDeclarations"`
	} `json:"tools"`
}

// A Content is one message.
type Content struct {
	Role  string `json:"role,omitempty"`
	Parts []Part `json:"parts"`
}

// A Part holds text, a tool call or a tool's result.
type Part struct {
	Text    string        `json:"text,omitempty"`
	Thought bool          `json:"thought,omitempty"`
	Call    *FunctionCall `json:"functionCall,omitempty"`
	Result  *struct {
		Response struct {
			Output string `json:"output"`
			Error  string `json:"error"`
		} `json:"response"`
	} `json:"functionResponse,omitempty"`
}

// A FunctionCall is a tool call as the API writes it.
type FunctionCall struct {
	Name string                     `json:"name"`
	Args map[string]json.RawMessage `json:"args"`
}

// Text returns the message's text.
func (c Content) Text() string {
	var all strings.Builder
	for _, part := range c.Parts {
		all.WriteString(part.Text)
	}
	return all.String()
}

func (c Content) hasResult() bool {
	return slices.ContainsFunc(c.Parts, func(part Part) bool { return part.Result != nil })
}

// Declarations returns the tools that the model is offered.
func (r *Request) Declarations() (all []Declaration) {
	for _, tool := range r.Tools {
		all = append(all, tool.Declarations...)
	}
	return all
}

// turn returns the messages from the latest prompt on. agy tags the user's prompts, and
// sends its own reminders under the same role.
func (r *Request) turn() []Content {
	fromUser := func(c Content) bool { return c.Role == "user" && !c.hasResult() }
	tagged := func(c Content) bool { return fromUser(c) && strings.Contains(c.Text(), "<USER_REQUEST>") }
	isPrompt := fromUser
	if slices.ContainsFunc(r.Contents, tagged) {
		isPrompt = tagged
	}
	for i, c := range slices.Backward(r.Contents) {
		if isPrompt(c) {
			return r.Contents[i:]
		}
	}
	return []Content{{}}
}

// Prompt returns the text of the latest prompt, with what the client has put around it.
func (r *Request) Prompt() string { return r.turn()[0].Text() }

// Step counts the model's replies since the latest prompt. A script that goes by it needs
// no state, so a retried request gets the same reply.
func (r *Request) Step() (n int) {
	inReply := false
	for _, c := range r.turn() {
		// agy sends a tool's result under the role "model" too.
		isReply := c.Role == "model" && !c.hasResult()
		if isReply && !inReply {
			n++
		}
		inReply = isReply
	}
	return n
}

// Results returns what the tools have answered since the latest prompt.
func (r *Request) Results() (all []string) {
	for _, c := range r.turn() {
		for _, part := range c.Parts {
			if part.Result != nil {
				all = append(all, part.Result.Response.Output+part.Result.Response.Error)
			}
		}
	}
	return all
}

// wantsTitle reports whether the request is agy's for a conversation's title.
func (r *Request) wantsTitle() bool {
	return len(r.Declarations()) == 0 && strings.Contains(strings.ToLower(r.System.Text()+r.Prompt()), "conversation title generator")
}
