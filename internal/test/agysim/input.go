package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// interruptible runs a read that cannot itself be cancelled.
func interruptible(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", exitf(1, "error: stream input cancelled: context canceled")
	}
}

func readStdin(ctx context.Context) (string, error) {
	return interruptible(ctx, func() (string, error) {
		data, err := io.ReadAll(os.Stdin)
		return string(data), err
	})
}

// eachLine calls handle for every line of stdin that is not blank.
func eachLine(ctx context.Context, handle func(line string) error) error {
	stdin := bufio.NewReader(os.Stdin)
	for {
		line, err := interruptible(ctx, func() (string, error) { return stdin.ReadString('\n') })
		line = strings.TrimSpace(line)
		if line != "" {
			if err := handle(line); err != nil {
				return err
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// streamPrompt reads one line of stream-json input. An event that is ignored gives "".
func streamPrompt(line string) (string, *exitError) {
	refuse := func(status int, format string, args ...any) (string, *exitError) {
		return "", &exitError{status, "stream input " + fmt.Sprintf(format, args...)}
	}
	var input struct {
		Event   string `json:"event"`
		Message *struct {
			Content json.RawMessage `json:"content"`
		} `json:"message"`
	}
	err := json.Unmarshal([]byte(line), &input)
	switch {
	case err != nil:
		return "", &exitError{1, "failed to decode stream input: " + err.Error()}
	case input.Event == "":
		return refuse(1, `message is missing the "event" field`)
	case input.Event == "control_request":
		return refuse(2, `event "control_request" is not supported`)
	case input.Event != "user":
		stderrf("warning: ignoring unsupported stream input message event %q", input.Event)
		return "", nil
	case input.Message == nil:
		return refuse(1, `"user" message is missing the "message" field`)
	}
	var prompt string
	var blocks []struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	if json.Unmarshal(input.Message.Content, &prompt) != nil && json.Unmarshal(input.Message.Content, &blocks) == nil {
		for _, block := range blocks {
			if block.Type != "text" {
				return refuse(1, `content block type %q is not supported (only "text")`, block.Type)
			}
			prompt += block.Text
		}
	}
	if strings.TrimSpace(prompt) == "" {
		return refuse(1, `"user" message has no content`)
	}
	return prompt, nil
}
