package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// modelNumber fills the usage field that careless readers take for a token count.
const modelNumber = 1016

func (c *Conversation) stepMetadata(index int, s Step) message {
	source, _ := s.source()
	m := message{}.time(1, s.Time).num(3, source)
	if s.Call.Name != "" {
		m = m.sub(4, encodeCall(index, s.Call))
	}
	if s.Type != TypeUser && s.Status != Running && s.Status != Generating {
		m = m.time(8, s.Time)
	}
	if s.Usage != (Usage{}) {
		m = m.sub(9, c.encodeUsage(index, s)).num(11, modelNumber)
		if s.Type == TypeCheckpoint {
			m = m.sub(28, message{}.sub(2, c.encodeUsage(index, s)))
		}
	}
	origin := message{}.str(1, c.trajectory).num(2, index)
	if s.Type == TypePlanner {
		origin = origin.num(3, c.generations)
	}
	return m.str(12, c.execution).sub(20, origin.str(4, cmp.Or(s.InheritedFrom, c.ID)))
}

func (c *Conversation) encodeUsage(index int, s Step) message {
	u := s.Usage
	response := fmt.Sprintf("%s-%d", cmp.Or(s.InheritedFrom, c.ID), index)
	return message{}.num(1, modelNumber).num(2, u.Input).num(3, u.Output).num(5, u.CacheRead).num(6, 24).
		num(9, u.Thinking).num(10, max(u.Output-u.Thinking, 0)).str(11, response)
}

func encodeCall(index int, call Call) message {
	return message{}.str(1, fmt.Sprintf("call-%d", index)).str(2, call.Name).str(3, call.Args)
}

func encodePayload(index int, s Step, metadata message) message {
	m := message{}.num(1, int(s.Type)).num(4, int(s.Status)).sub(5, metadata)
	items := message{}
	if s.Type == TypeUser {
		items = items.sub(3, message{}.str(1, s.Text))
	}
	if s.Status == Cleared {
		if s.Type == TypeUser {
			return m.sub(19, items)
		}
		return m
	}
	if details := errorDetails(s); details != nil {
		return m.sub(31, details)
	}
	args := arguments(s.Call)
	switch s.Type {
	case TypeUser:
		return m.sub(19, items.str(2, s.Text))
	case TypePlanner:
		body := message{}.str(1, s.Text).str(3, s.Thinking)
		for i, call := range s.Calls {
			body = body.sub(7, encodeCall(index+1+i, call))
		}
		return m.sub(20, body.str(8, s.Text))
	case TypeGeneric:
		body := message{}
		for _, key := range slices.Sorted(maps.Keys(args)) {
			body = body.sub(1, message{}.str(1, key).str(2, args[key]))
		}
		return m.sub(140, body.sub(2, message{}.str(1, s.Text)))
	case TypeRunCommand:
		return m.sub(28, message{}.str(2, args["Cwd"]).num(6, s.ExitCode).
			sub(21, message{}.str(1, s.Text)).str(23, args["CommandLine"]))
	case TypeViewFile:
		return m.sub(14, message{}.str(1, FileURI(args["AbsolutePath"])).str(4, s.Text))
	case TypeMCPTool:
		return m.sub(47, message{}.str(1, args["ServerName"]).sub(2, encodeCall(index, s.Call)).str(3, s.Text))
	case TypeCheckpoint:
		if s.TitleOnly {
			return m.sub(30, message{}.str(4, s.Text).num(9, 1).num(12, index))
		}
		return m.sub(30, message{}.str(5, s.Text).num(12, index))
	case TypeError:
		return m.sub(24, message{}.sub(3, message{}.str(1, s.Text).str(2, s.Text)))
	case TypeSystem:
		return m.sub(114, message{}.str(1, s.Text))
	case TypeEphemeral:
		return m.sub(103, message{}.str(1, s.Text))
	case TypeHistory:
		return m.sub(111, nil)
	}
	return m
}

// errorDetails is what a failed tool step holds in place of its output.
func errorDetails(s Step) message {
	if s.Status != Failed || s.Call.Name == "" {
		return nil
	}
	return message{}.str(1, s.Text).str(2, s.Text)
}

// arguments gives a call's string arguments as they are, and the others as JSON.
func arguments(call Call) map[string]string {
	var raw map[string]json.RawMessage
	if json.Unmarshal([]byte(call.Args), &raw) != nil {
		return nil
	}
	args := make(map[string]string, len(raw))
	for key, value := range raw {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		args[key] = text
	}
	return args
}

func (c *Conversation) encodeGeneration(index int, s Step) message {
	usage := c.encodeUsage(index, s)
	chat := message{}.num(3, modelNumber).sub(4, usage).sub(17, message{}.sub(2, usage)).
		str(19, s.Model.ID).str(21, s.Model.Label)
	return message{}.sub(1, chat).sub(2, protowire.AppendVarint(nil, uint64(index))).str(4, c.execution)
}

func (c *Conversation) encodeExecutor(index int, model Model) message {
	limits := message{}.num(1, 50_000).num(5, c.ContextLimit).num(11, 16_384)
	config := message{}.sub(1, message{}.str(28, model.ID)).sub(2, limits)
	return message{}.num(3, index).str(9, c.execution).sub(10, config)
}

func (c *Conversation) encodeTrajectory() message {
	m := message{}
	if c.Workspace != "" {
		m = m.sub(1, message{}.str(1, FileURI(c.Workspace))).str(7, FileURI(c.Workspace))
	}
	if c.Parent != "" {
		m = m.str(5, c.Parent).num(17, 1)
	}
	return m.time(2, c.Created).str(6, cmp.Or(c.Parent, c.ID)).str(18, "default-cli-project")
}

// FileURI gives the file: URI of an absolute path.
func FileURI(path string) string {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return uri.String()
}
