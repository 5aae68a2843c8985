package main

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"agy-wrap/internal/test/agysim/store"
)

// generateRequest is the body of a call of the Gemini API.
type generateRequest struct {
	System   content    `json:"systemInstruction"`
	Contents []content  `json:"contents"`
	Tools    []toolList `json:"tools,omitempty"`
	Config   struct {
		Thinking struct {
			IncludeThoughts bool `json:"includeThoughts"`
		} `json:"thinkingConfig"`
	} `json:"generationConfig"`
}

type toolList struct {
	Declarations []declaration `json:"functionDeclarations"`
}

type content struct {
	Role  string `json:"role"`
	Parts []part `json:"parts"`
}

type part struct {
	Text     string            `json:"text,omitempty"`
	Thought  bool              `json:"thought,omitempty"`
	Call     *functionCall     `json:"functionCall,omitempty"`
	Response *functionResponse `json:"functionResponse,omitempty"`
}

type functionCall struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

type functionResponse struct {
	Name     string `json:"name"`
	Response struct {
		Output string `json:"output"`
	} `json:"response"`
}

type chunk struct {
	Candidates []struct {
		Content      content
		FinishReason string
	}
	UsageMetadata struct{ PromptTokenCount, CachedContentTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
}

func textFrom(role, text string) content { return content{role, []part{{Text: text}}} }

func userRequest(prompt string) content {
	return textFrom("user", "<USER_REQUEST>\n"+prompt+"\n</USER_REQUEST>")
}

// storedContents is what the model is told of a resumed conversation.
func storedContents(steps []store.Step) (contents []content) {
	for _, step := range steps {
		switch {
		case step.Type == store.TypeUser:
			contents = append(contents, userRequest(cutPrompt(cleanPrompt(step.Text))))
		case step.Type == store.TypePlanner && step.Text != "":
			contents = append(contents, textFrom("model", step.Text))
		case step.Type == store.TypeCheckpoint && !step.TitleOnly:
			contents = []content{textFrom("user", step.Text)}
		}
	}
	return contents
}

// endpoint is the base URL whose model takes the place of the make-believe one, or "".
func (s *sim) endpoint() string {
	if s.signIn() != byKey || s.knobs.on("IGNORE_ENDPOINT") {
		return ""
	}
	return strings.TrimSuffix(os.Getenv("GOOGLE_GEMINI_BASE_URL"), "/")
}

// followEndpoint gives the prompt to the endpoint's model.
func (t *turn) followEndpoint() error {
	request := userRequest(t.prompt)
	if t.knobs.broken("prompt-tag") {
		request = textFrom("user", t.prompt)
	}
	if skill := t.skillFile(t.prompt); skill != "" && (!t.flags.streamInput() || !t.knobs.broken("stream-skill")) {
		data, _ := os.ReadFile(skill) // it was found a moment ago
		request.Parts = append(request.Parts, part{Text: "\n" + string(data)})
	}
	t.contents = append(t.contents, request)
	if t.history.turns == 1 {
		title := generateRequest{System: textFrom("user", "You are a conversation title generator."), Contents: t.contents}
		_ = t.post(title, func(chunk) error { return nil }) // a conversation can do without
	}
	return t.runModel()
}

// notify is step for a message that an endpoint's model is shown too.
func (t *turn) notify(step store.Step, kind string) error {
	t.contents = append(t.contents, textFrom("user", "<SYSTEM_MESSAGE>\n"+step.Text+"\n</SYSTEM_MESSAGE>"))
	return t.step(step, kind)
}

// askForSummary has the model sum up the conversation, and leaves it no more than that.
func (t *turn) askForSummary() (summary string, err error) {
	request := generateRequest{System: textFrom("user", filler(2000)), Contents: append(t.contents, textFrom("user", "Sum up the conversation."))}
	err = t.post(request, func(c chunk) error {
		for _, p := range c.Candidates[0].Content.Parts {
			if !p.Thought {
				summary += p.Text
			}
		}
		return nil
	})
	if err == nil {
		t.contents = []content{textFrom("user", summary)}
	}
	return summary, err
}

// runModel calls the model, and runs the tools that it asks for, until it asks for none and no work is out.
func (t *turn) runModel() error {
	for {
		calls, err := t.callModelAgain()
		if err != nil {
			return err
		}
		if len(calls) == 0 {
			if woken, err := t.awaitWork(); !woken || err != nil {
				return err
			}
		}
		for _, call := range calls {
			if err := t.obey(call); err != nil || t.structured != nil {
				return err
			}
		}
	}
}

// obey runs one of the model's calls, and notes its result under the role "model", as agy does.
func (t *turn) obey(call store.Call) (err error) {
	if call.Name == "finish" && t.schema != nil && t.canCall("finish") {
		t.answered = true
		return t.finish(json.RawMessage(call.Args))
	}
	result, undeclared := &functionResponse{Name: call.Name}, t.checkDeclared(call)
	call = t.servers.asLazy(call)
	t.announceTool(call)
	var args toolArgs
	badArgs := cmp.Or(undeclared, json.Unmarshal([]byte(call.Args), &args))
	result.Response.Output, err = t.runTool(call, args, badArgs)
	if t.knobs.broken("tool-result") {
		result.Response.Output = ""
	}
	t.contents = append(t.contents, content{"model", []part{{Response: result}}})
	if err == nil && call.Name == "invoke_subagent" && t.version.from("1.5.14") {
		return t.remind()
	}
	return err
}

// callModelAgain is callModel with agy's retries.
func (t *turn) callModelAgain() ([]store.Call, error) {
	const tries = 9
	for try := 1; ; try++ {
		calls, err := t.callModel()
		var failed *failure
		if !errors.As(err, &failed) || try == tries || (failed.CodeKind == "http" && !failed.Retryable) {
			return calls, err
		}
		if err := t.retry(failed); err != nil {
			return nil, err
		}
	}
}

// callModel streams one reply, and returns its tool calls.
func (t *turn) callModel() (calls []store.Call, err error) {
	if err := t.preInvocation(); err != nil {
		return nil, err
	}
	request := generateRequest{System: textFrom("user", t.systemPrompt()), Contents: t.contents}
	request.Config.Thinking.IncludeThoughts = true
	if declared := t.declarations(); len(declared) > 0 {
		request.Tools = []toolList{{declared}}
	}
	var last chunk
	reply := content{Role: "model"}
	err = t.post(request, func(c chunk) error {
		last = c
		t.beginGeneration()
		var err error
		for _, p := range c.Candidates[0].Content.Parts {
			reply.Parts = append(reply.Parts, p)
			switch {
			case p.Call != nil:
				calls = append(calls, store.Call{Name: p.Call.Name, Args: string(p.Call.Args)})
			case p.Thought:
				t.thinking += p.Text
			case t.text != "" && t.knobs.broken("whole-answer"):
			case err == nil:
				err = t.stream(p.Text)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	t.contents = append(t.contents, reply)
	u := last.UsageMetadata
	return calls, t.closeGeneration(store.Usage{
		Input: u.PromptTokenCount - u.CachedContentTokenCount, CacheRead: u.CachedContentTokenCount,
		Output: u.CandidatesTokenCount + u.ThoughtsTokenCount, Thinking: u.ThoughtsTokenCount,
	}, calls)
}

// post sends a request, and hands on each event of the answer.
func (t *turn) post(body generateRequest, each func(chunk) error) error {
	model, _ := t.model.split()
	address := t.endpoint() + "/v1beta/models/" + model + ":streamGenerateContent?alt=sse"
	request, err := http.NewRequestWithContext(t.ctx, http.MethodPost, address, bytes.NewReader(jsonLine(body)))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Goog-Api-Key", os.Getenv("GEMINI_API_KEY"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return cmp.Or[error](context.Cause(t.ctx), &failure{Text: fmt.Sprintf("agent executor error: request failed: %v", err)})
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		var said struct{ Error struct{ Message string } }
		_ = json.NewDecoder(response.Body).Decode(&said) // the status is enough
		if t.knobs.broken("error-status") {
			return scriptedFailure("generic")
		}
		return httpFailure(response.StatusCode, said.Error.Message)
	}
	events := bufio.NewScanner(response.Body)
	for events.Buffer(nil, 64<<20); events.Scan(); {
		var c chunk
		data, isData := bytes.CutPrefix(events.Bytes(), []byte("data: "))
		if !isData || json.Unmarshal(data, &c) != nil || len(c.Candidates) == 0 {
			continue
		}
		if err := each(c); err != nil || c.Candidates[0].FinishReason != "" {
			return err
		}
	}
	return cmp.Or(context.Cause(t.ctx), scriptedFailure("cut"))
}
