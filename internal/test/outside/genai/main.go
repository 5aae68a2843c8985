// Command genai sends its arguments as the prompts of a chat through Google's Go SDK, and
// prints what the SDK understood. As a module of its own, it keeps the SDK out of the wrapper's.
// The SDK takes the key and the base URL from the environment.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"google.golang.org/genai"
)

// tools has a schema under each of the two keys.
var tools = []*genai.Tool{{FunctionDeclarations: []*genai.FunctionDeclaration{
	{Name: "view_file", Parameters: &genai.Schema{
		Type:       genai.TypeObject,
		Properties: map[string]*genai.Schema{"AbsolutePath": {Type: genai.TypeString}, "StartLine": {Type: genai.TypeInteger}},
		Required:   []string{"AbsolutePath", "StartLine"},
	}},
	{Name: "write_file", ParametersJsonSchema: map[string]any{
		"type":       "object",
		"properties": map[string]any{"Path": map[string]any{"type": "string"}, "Content": map[string]any{"type": "string"}},
		"required":   []string{"Path", "Content"},
	}},
}}}

func main() {
	err := converse(context.Background(), os.Args[1:])
	if api, ok := errors.AsType[genai.APIError](err); ok {
		fmt.Printf("API error %d %s: %s\n", api.Code, api.Status, api.Message)
	} else if err != nil {
		fmt.Println("error:", err)
	}
}

func converse(ctx context.Context, prompts []string) error {
	client, err := genai.NewClient(ctx, &genai.ClientConfig{Backend: genai.BackendGeminiAPI})
	if err != nil {
		return err
	}
	chat, err := client.Chats.Create(ctx, "some-model", &genai.GenerateContentConfig{Tools: tools}, nil)
	if err != nil {
		return err
	}
	for _, prompt := range prompts {
		if err := turn(ctx, chat, prompt); err != nil {
			return err
		}
	}
	return nil
}

func turn(ctx context.Context, chat *genai.Chat, prompt string) error {
	// The limit ends a script that never gets past one step.
	next := []*genai.Part{{Text: prompt}}
	for step := 0; len(next) > 0 && step < 5; step++ {
		stream := chat.SendStream(ctx, next...)
		next = nil
		for event, err := range stream {
			if err != nil {
				return err
			}
			describe(event)
			for _, call := range event.FunctionCalls() {
				next = append(next, genai.NewPartFromFunctionResponse(call.Name, run(call)))
			}
		}
	}
	return nil
}

func describe(event *genai.GenerateContentResponse) {
	candidate := event.Candidates[0]
	for _, part := range candidate.Content.Parts {
		switch {
		case part.FunctionCall != nil:
			fmt.Println("call", part.FunctionCall.Name, part.FunctionCall.Args)
		case part.Thought:
			fmt.Printf("thought %q\n", part.Text)
		default:
			fmt.Printf("text %q\n", part.Text)
		}
	}
	if u := event.UsageMetadata; u != nil {
		fmt.Printf("%s prompt %d cached %d answer %d thinking %d total %d\n", candidate.FinishReason,
			u.PromptTokenCount, u.CachedContentTokenCount, u.CandidatesTokenCount, u.ThoughtsTokenCount, u.TotalTokenCount)
	}
}

func run(call *genai.FunctionCall) map[string]any {
	arg := func(name string) string { return fmt.Sprint(call.Args[name]) }
	output, err := []byte("written"), error(nil)
	if call.Name == "write_file" {
		err = os.WriteFile(arg("Path"), []byte(arg("Content")), 0o600)
	} else {
		output, err = os.ReadFile(arg("AbsolutePath"))
	}
	if err != nil {
		return map[string]any{"error": err.Error()}
	}
	return map[string]any{"output": string(output)}
}
