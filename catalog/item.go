package catalog

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/rawjson"
	"agy-wrap/strip"
)

// A Role says what kind of thing an [Item] is.
type Role string

// The roles of items.
const (
	RoleUser       Role = "user"
	RoleAssistant  Role = "assistant"
	RoleThinking   Role = "thinking"
	RoleTool       Role = "tool"
	RoleError      Role = "error"
	RoleNotice     Role = "notice"
	RoleCompaction Role = "compaction"
)

// An Item is one thing that was said or done in a conversation.
type Item struct {
	// Index is the number of agy's step. One step can give several items.
	Index int  `json:"index"`
	Role  Role `json:"role"`
	// Text is a compaction's summary, and a tool's name.
	Text string `json:"text"`
	// Time is when the step began, or zero if that is unknown.
	Time time.Time `json:"time,omitzero"`
	// Tool is set when Role is [RoleTool].
	Tool *Tool `json:"tool,omitempty"`
	// Final marks an assistant's text that is complete and calls no tool.
	Final bool `json:"-"`
	// Running marks an item that agy may still add to.
	Running bool `json:"running,omitempty"`
	// Cleared marks an item whose text agy has emptied from the database and
	// which no transcript has either.
	Cleared bool `json:"cleared,omitempty"`
}

// A Tool is a tool call with its result.
type Tool struct {
	Name string `json:"name"`
	// Args is a JSON object. Arguments that are none stand in it as the text "raw".
	Args   json.RawMessage `json:"args"`
	Output string          `json:"output"`
	// Failed marks a call that ended in an error or was cancelled. A command
	// that exits with a status other than 0 has not failed.
	Failed bool `json:"failed,omitempty"`
	// Unanswered marks a call from which the conversation went on with no result
	// stored. Before 1.2.4 that is all a transcript shows of a failure.
	Unanswered bool `json:"unanswered,omitempty"`
}

// A Transcript is a whole conversation.
type Transcript struct {
	Summary
	Items []Item `json:"items"`
}

// Read returns a conversation from its start, thinking included. A user's item
// is their own message, without the blocks that the wrapper or OpenClaw put
// before it. Steps that were rewound are left out.
func (c Catalog) Read(id string) (Transcript, error) { return c.read(id, (*reader).steps) }

func (c Catalog) read(id string, stepsOf func(*reader) ([]step, error)) (Transcript, error) {
	return one(c, id, func(r *reader) (Transcript, error) {
		steps, err := stepsOf(r)
		if err != nil {
			return Transcript{}, err
		}
		summary, err := r.summary()
		return Transcript{summary, c.items(steps)}, err
	})
}

// items turns steps into items, with raw prompts if c asks for them.
func (c Catalog) items(steps []step) []Item {
	list := items(steps)
	for i, item := range list {
		if c.RawPrompts && item.Role == RoleUser {
			list[i].Text = stepAt(steps, item.Index).text
		}
	}
	return list
}

// items turns steps into items. A call stands twice in the steps, in the
// model's reply and with its result, and becomes one item.
func items(steps []step) []Item {
	list := make([]Item, 0, len(steps))
	var planner step
	var waiting []call
	abandon := func(n int, running bool) {
		for _, c := range waiting[:n] {
			tool := c.tool()
			tool.Unanswered = !running
			list = append(list, Item{Index: planner.index, Role: RoleTool, Time: planner.time, Running: running, Tool: tool, Text: c.name})
		}
		waiting = waiting[n:]
	}
	for i, s := range steps {
		item := Item{Index: s.index, Role: s.role, Text: s.text, Time: s.time, Running: running(s.status), Cleared: s.status == statusCleared && s.text == ""}
		switch s.role {
		case "":
			continue
		case RoleUser:
			abandon(len(waiting), false)
			item.Text = strip.UserText(s.text)
		case RoleAssistant:
			abandon(len(waiting), false)
			planner, waiting = s, slices.Clone(s.calls)
			if s.thinking != "" {
				list = append(list, Item{Index: s.index, Role: RoleThinking, Text: s.thinking, Time: s.time, Running: item.Running})
			}
			item.Final = s.status == statusDone && len(s.calls) == 0
			if s.text != "" || item.Cleared {
				list = append(list, item)
			}
			if s.problem == "" {
				continue
			}
			item = Item{Index: s.index, Role: RoleError, Text: s.problem, Time: s.time}
		case RoleTool:
			if s.call.name == "" && len(waiting) > 0 {
				// A transcript names no tool beside a result, and may have no
				// line for a call that failed. Gaps show where those were.
				abandon(max(0, min(s.index-steps[i-1].index-1, len(waiting)-results(steps[i:]))), false)
				s.call = waiting[0]
			}
			if j := s.call.among(waiting); j >= 0 {
				waiting = slices.Delete(waiting, j, j+1)
			}
			item.Tool = s.call.tool()
			item.Tool.Name = cmp.Or(item.Tool.Name, s.typeName)
			item.Tool.Output, item.Tool.Failed, item.Text = s.text, failed(s.status), item.Tool.Name
		}
		list = append(list, item)
	}
	abandon(len(waiting), true)
	return list
}

// results counts the tool steps before the next message.
func results(steps []step) (n int) {
	for _, s := range steps {
		if s.isMessage() {
			break
		} else if s.role == RoleTool {
			n++
		}
	}
	return n
}

// among finds c by its id or else by its name.
func (c call) among(calls []call) int {
	if i := slices.IndexFunc(calls, func(o call) bool { return o.id == c.id && o.name == c.name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(calls, func(o call) bool { return o.name == c.name })
}

func (c call) tool() *Tool {
	const deepest = 100 // that can be printed with indentation
	args := json.RawMessage(cmp.Or(strings.ToValidUTF8(strings.TrimSpace(c.args), "\ufffd"), "{}"))
	if args[0] != '{' || !rawjson.NestsWithin(args, deepest) || !json.Valid(args) { // A model can write anything.
		args, _ = json.Marshal(map[string]string{"raw": c.args})
	}
	return &Tool{Name: c.name, Args: args}
}
