package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// keptBytes is how much of each end of a long field the short transcript keeps.
const keptBytes = 2048

type line struct {
	Index     int        `json:"step_index"`
	Source    string     `json:"source"`
	Type      string     `json:"type"`
	Status    string     `json:"status"`
	Created   string     `json:"created_at"`
	Content   string     `json:"content,omitempty"`
	Thinking  string     `json:"thinking,omitempty"`
	Calls     []lineCall `json:"tool_calls,omitempty"`
	Truncated []string   `json:"truncated_fields,omitempty"`
	Input     *int       `json:"input_tokens,omitempty"`
	CacheRead *int       `json:"cache_read_tokens,omitempty"`
	Output    *int       `json:"output_tokens,omitempty"`
}

type lineCall struct {
	Name string                     `json:"name"`
	Args map[string]json.RawMessage `json:"args"`
}

// TranscriptPath is the short transcript of a conversation; transcript_full.jsonl lies beside it.
func TranscriptPath(root, id string) string {
	return filepath.Join(root, "brain", id, ".system_generated", "logs", "transcript.jsonl")
}

func (c *Conversation) appendTranscripts(first int, steps []Step) error {
	var short, full bytes.Buffer
	shortLines, fullLines := json.NewEncoder(&short), json.NewEncoder(&full)
	shortLines.SetEscapeHTML(false)
	fullLines.SetEscapeHTML(false)
	for i, step := range steps {
		l, err := newLine(first+i, step)
		if err != nil {
			return err
		}
		if err := errors.Join(fullLines.Encode(l), shortLines.Encode(l.shortened())); err != nil {
			return err
		}
	}
	path := TranscriptPath(c.root, c.ID)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	fullPath := filepath.Join(filepath.Dir(path), "transcript_full.jsonl")
	return errors.Join(appendFile(path, short.Bytes()), appendFile(fullPath, full.Bytes()))
}

func appendFile(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

func newLine(index int, s Step) (line, error) {
	_, source := s.source()
	created := s.Time.UTC().Format(time.RFC3339)
	l := line{
		Index: index, Source: source, Type: typeName(s.Type), Status: statusName(s.Status),
		Created: created, Content: content(s, created), Thinking: s.Thinking,
	}
	for _, call := range s.Calls {
		c := lineCall{Name: call.Name}
		if err := json.Unmarshal([]byte(call.Args), &c.Args); err != nil {
			return l, fmt.Errorf("the arguments of %s are not a JSON object: %w", call.Name, err)
		}
		l.Calls = append(l.Calls, c)
	}
	if s.Type == TypePlanner && s.Usage != (Usage{}) {
		l.Input, l.CacheRead, l.Output = &s.Usage.Input, &s.Usage.CacheRead, &s.Usage.Output
	}
	return l, nil
}

func content(s Step, created string) string {
	switch {
	case s.Type == TypeUser:
		return "<USER_REQUEST>\n" + s.Text + "\n</USER_REQUEST>\n<ADDITIONAL_METADATA>\nThe current local time is: " +
			created + ".\n</ADDITIONAL_METADATA>"
	case s.Type == TypeCheckpoint && s.TitleOnly:
		return "{{ CHECKPOINT 0 }}\n **The earlier parts of this conversation have been truncated.**\n\n\n# USER Objective:\n" + s.Text + "\n"
	case s.Type == TypeCheckpoint:
		return "# Resuming from a compaction\n\n<summary>\n" + s.Text + "\n</summary>"
	case s.Type == TypeSystem:
		return "<SYSTEM_MESSAGE>\n" + s.Text + "\n</SYSTEM_MESSAGE>"
	case s.Type == TypeEphemeral:
		return "<EPHEMERAL_MESSAGE>\n" + s.Text + "\n</EPHEMERAL_MESSAGE>"
	case s.Call.Name != "" && s.Status == Failed:
		return "Encountered error in step: " + s.Text
	case s.Call.Name != "":
		return "Created At: " + created + "\nCompleted At: " + created + "\n\n" + s.Text
	}
	return s.Text
}

// shortened cuts the middle out of long fields and encodes each argument a second time.
func (l line) shortened() line {
	cut := func(name, text string) string {
		if len(text) <= 2*keptBytes {
			return text
		}
		l.Truncated = append(l.Truncated, name)
		return fmt.Sprintf("%s\n<truncated %d bytes>\n%s", text[:keptBytes], len(text)-2*keptBytes, text[len(text)-keptBytes:])
	}
	l.Content = cut("content", l.Content)
	l.Thinking = cut("thinking", l.Thinking)
	l.Calls = slices.Clone(l.Calls)
	for i, call := range l.Calls {
		l.Calls[i].Args = make(map[string]json.RawMessage, len(call.Args))
		for key, value := range call.Args {
			l.Calls[i].Args[key], _ = json.Marshal(string(value)) // a string always encodes
		}
	}
	return l
}

func typeName(t Type) string {
	return map[Type]string{
		TypeViewFile: "VIEW_FILE", TypeUser: "USER_INPUT", TypePlanner: "PLANNER_RESPONSE", TypeError: "ERROR_MESSAGE",
		TypeRunCommand: "RUN_COMMAND", TypeCheckpoint: "CHECKPOINT", TypeMCPTool: "MCP_TOOL", TypeGeneric: "GENERIC",
		TypeEphemeral: "EPHEMERAL_MESSAGE", TypeHistory: "CONVERSATION_HISTORY", TypeSystem: "SYSTEM_MESSAGE",
	}[t]
}

func statusName(s Status) string {
	return map[Status]string{
		Running: "RUNNING", Done: "DONE", Cleared: "DONE", Canceled: "CANCELED", Failed: "ERROR", Generating: "GENERATING",
	}[s]
}
