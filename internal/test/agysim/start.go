package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
)

// refuseStart fails before there is a conversation: the JSON formats get a result and no init.
func (s *sim) refuseStart(text string) error {
	s.out.result(result{Error: text})
	return exitf(1, "%s%s", s.version.fatalPrefix(), text)
}

// startFault is the AGYSIM_START value that applies to this process.
func (s *sim) startFault() (string, error) {
	fault := s.knobs.get("START")
	if fault == "" || s.knobs.get("START_FAILURES") == "" {
		return fault, nil
	}
	if failing, err := s.record.amongFirst(s.knobs.number("START_FAILURES")); !failing {
		return "", err
	}
	return fault, nil
}

func (s *session) failStart(ctx context.Context, fault string) error {
	if (isSignedOut(fault) || fault == "terms") && s.signIn() != byAccount {
		return nil
	}
	switch fault {
	case "", "mcp-stall": // the stall comes after init
		return nil
	case "signin-prompt":
		if s.flags.get("print") == "" && !s.interactive {
			return s.refuseStart("authentication failed or timed out") // stdin is taken, so no code can be pasted
		}
		// The URL holds 429 and 401, as a real one may by chance.
		stderrf("Authentication required. Please visit the URL to log in:\n" +
			"  https://accounts.example/auth?state=a429b401\n\nWaiting for authentication (timeout 60s)...")
		if sleep(ctx, time.Minute) != nil {
			return s.refuseStart("interrupted")
		}
		return s.refuseStart("authentication failed or timed out")
	case "terms":
		return s.refuseStart(termsBlock)
	case "signed-out", "offline":
		if fault == "offline" {
			s.logf("token refresh failed due to network error")
		}
		const text = "authentication required. Run 'agy' to log in."
		s.out.result(result{Error: text})
		return exitf(1, "Error: %s", text)
	case "unavailable":
		return s.refuseStart("Eligibility check failed: UNAVAILABLE (code 503): The service is currently unavailable.")
	case "hang":
		<-ctx.Done()
		return exitf(1, "")
	}
	return fmt.Errorf("AGYSIM_START %q is not signin-prompt, signed-out, offline, terms, unavailable, hang or mcp-stall", fault)
}

// replay prints a recorded run in place of a turn.
func (s *sim) replay() error {
	for _, stream := range []struct {
		knob string
		to   *os.File
	}{{"REPLAY", os.Stdout}, {"REPLAY_STDERR", os.Stderr}} {
		path := s.knobs.get(stream.knob)
		if path == "" {
			continue
		}
		data, err := os.ReadFile(path)
		if err == nil {
			_, err = stream.to.Write(data)
		}
		if err != nil {
			return fmt.Errorf("AGYSIM_%s: %w", stream.knob, err)
		}
	}
	return exitf(s.knobs.number("REPLAY_EXIT"), "")
}

// inlineOrFile reads the value of a flag that takes a JSON object or the path of one.
func inlineOrFile(value string) ([]byte, error) {
	if strings.HasPrefix(strings.TrimSpace(value), "{") {
		return []byte(value), nil
	}
	return os.ReadFile(value)
}

func isObject(data []byte) bool {
	var object map[string]json.RawMessage
	return json.Unmarshal(data, &object) == nil && object != nil
}

func hasObjectRoot(schema []byte) bool {
	var root struct {
		Type string `json:"type"`
	}
	return json.Unmarshal(schema, &root) == nil && root.Type == "object"
}

func (s *sim) loadSchema() (json.RawMessage, error) {
	value := s.flags.get("json-schema")
	if value == "" {
		return nil, nil
	}
	schema, _ := inlineOrFile(value) // a file that cannot be read is no schema
	switch {
	case s.version.from("1.2.14") && !hasObjectRoot(schema):
		return nil, exitf(1, `Error: --json-schema must be a schema whose root has "type":"object", inline or in a file`)
	case !isObject(schema):
		return json.RawMessage(`{"type":"string"}`), nil
	}
	return schema, nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
