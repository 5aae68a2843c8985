package openai

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"agy-wrap/internal/rawjson"
)

type wireMessage struct {
	Role         string
	Content      json.RawMessage
	Refusal      string
	Name         string
	ToolCallID   string     `json:"tool_call_id"`
	ToolCalls    []wireCall `json:"tool_calls"`
	FunctionCall *wireCall  `json:"function_call"`
}

// A wireCall has its function nested, as in a request, or spelled out, as the
// model is told to write it.
type wireCall struct {
	ID        string
	Name      string
	Arguments json.RawMessage
	Function  *wireCall
}

func (w wireCall) call() Call {
	id := w.ID
	if w.Function != nil {
		w = *w.Function
	}
	var arguments string
	if w.Arguments != nil && json.Unmarshal(w.Arguments, &arguments) != nil {
		arguments = encode(w.Arguments)
	}
	return Call{ID: id, Name: w.Name, Arguments: cmp.Or(strings.TrimSpace(arguments), "{}")}
}

func (r *ChatRequest) readMessages(wire *wireRequest) error {
	var instructions []string
	instruct := func(m Message) {
		if text := strings.TrimSpace(m.Text); text != "" {
			instructions = append(instructions, text)
		}
		if len(m.Images) > 0 {
			r.addUnread("an image in the instructions")
		}
	}
	for _, member := range []struct {
		name    string
		content json.RawMessage
	}{{"system", wire.System}, {"instructions", wire.Instructions}} {
		var m Message
		if err := m.readContent(member.content); err != nil {
			return fmt.Errorf("%q is read as a message's content: %w", member.name, err)
		}
		instruct(m)
	}
	calls := map[string]Call{}
	for i, data := range wire.Messages {
		m, err := readMessage(data)
		if err != nil {
			return fmt.Errorf("message %d: %w", i+1, err)
		}
		r.noteUnread(data, membersOf(m.Role), " of a message")
		if m.Role == system {
			instruct(m)
			continue
		}
		for _, c := range m.Calls {
			calls[c.ID] = c
		}
		if c, ok := calls[m.Answers.ID]; ok && m.Role == ToolResult {
			m.Answers = c
		}
		r.Messages = append(r.Messages, m)
	}
	r.Instructions = strings.Join(instructions, "\n\n")
	return nil
}

const system Role = "system"

func readMessage(data []byte) (Message, error) {
	var wire wireMessage
	if err := json.Unmarshal(data, &wire); err != nil {
		return Message{}, explain(err, data)
	}
	m := Message{Role: Role(keyword(wire.Role))}
	switch m.Role {
	case system, "developer":
		m.Role = system
	case ToolResult, "function":
		m.Role, m.Answers = ToolResult, Call{ID: wire.ToolCallID, Name: wire.Name}
	case Assistant:
		if wire.FunctionCall != nil {
			wire.ToolCalls = append(wire.ToolCalls, *wire.FunctionCall)
		}
		for i, w := range wire.ToolCalls {
			m.Calls = append(m.Calls, w.call())
			if m.Calls[i].Name == "" {
				return m, fmt.Errorf(`tool call %d has no "name"`, i+1)
			}
		}
	case User:
	default:
		return m, fmt.Errorf("the role is %.40q; use system, developer, user, assistant or tool", wire.Role)
	}
	err := m.readContent(wire.Content)
	m.Text = cmp.Or(m.Text, wire.Refusal)
	return m, err
}

func (m *Message) readContent(content json.RawMessage) error {
	if content == nil || json.Unmarshal(content, &m.Text) == nil {
		return nil
	}
	var parts []struct {
		Type, Text, Refusal string
		ImageURL            json.RawMessage `json:"image_url"`
	}
	if json.Unmarshal(content, &parts) != nil {
		return errors.New(`"content" must be a string, null, or an array of parts such as {"type": "text", "text": "..."}`)
	}
	var texts []string
	for i, p := range parts {
		switch keyword(p.Type) {
		case "text", "input_text", "output_text", "refusal":
			texts = append(texts, p.Text+p.Refusal)
		case "image_url", "input_image":
			var image struct{ URL string }
			if (json.Unmarshal(p.ImageURL, &image.URL) != nil && json.Unmarshal(p.ImageURL, &image) != nil) || image.URL == "" {
				return fmt.Errorf(`part %d has no "image_url": {"url": ...}`, i+1)
			}
			m.Images = append(m.Images, image.URL)
		default:
			return fmt.Errorf(`part %d has the type %.40q; only "text" and "image_url" are supported`, i+1, p.Type)
		}
	}
	m.Text = strings.Join(texts, "\n")
	return nil
}

// DecodeImage returns the bytes of an image part. Only data URLs are read: a
// request often comes from someone else, and must not name a file or a server.
func DecodeImage(url string) ([]byte, error) {
	header, payload, _ := strings.Cut(strings.TrimSpace(url), ",")
	header = keyword(header)
	if !strings.HasPrefix(header, "data:") || !strings.HasSuffix(header, ";base64") {
		return nil, fmt.Errorf("the image %.60q is not a base64 data URL; embed it as one, or pass the file with --image", url)
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(payload, "=\r\n"))
	if err != nil {
		return nil, fmt.Errorf("an image's data URL is damaged: %w", err)
	}
	return data, nil
}

// canonical returns JSON text in a form that a host's re-encoding leaves alone.
func canonical(text string) string {
	var value any
	d := json.NewDecoder(strings.NewReader(text))
	d.UseNumber()
	if rawjson.CheckItems([]byte(text)) != nil || d.Decode(&value) != nil {
		return text
	}
	return encode(value)
}
