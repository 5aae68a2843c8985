package contract

import (
	"encoding/json"
	"slices"
	"strings"
)

// An event is a line of agy's stream, in the form of the recordings.
type event struct {
	Event        string
	Conversation string `json:"conversation_id"`
	Step         *step  `json:"step_update"`
	Result       *result
}

type step struct {
	Index   int `json:"step_index"`
	State   string
	Type    string `json:"step_type"`
	Text    string `json:"text_delta"`
	Tool    string `json:"tool_name"`
	Usage   usage
	Started struct {
		Subagents []struct {
			ID string `json:"conversation_id"`
		}
	} `json:"subagent_info"`
}

type usage struct {
	Total int `json:"total_tokens"`
}

type result struct {
	Status, Response, Error string
	Usage                   usage
	Reason                  string                    `json:"finished_reason"`
	Structured              json.RawMessage           `json:"structured_output"`
	Denied                  []struct{ Action string } `json:"denied_actions"`
}

// events returns those that agy has printed so far.
func (p *process) events() (all []event) {
	for line := range strings.Lines(p.stdout.String()) {
		var e event
		if json.Unmarshal([]byte(line), &e) == nil {
			all = append(all, e)
		}
	}
	return all
}

// conversation returns the id in the init event, or "".
func (p *process) conversation() string {
	for _, e := range p.events() {
		if e.Event == "init" {
			return e.Conversation
		}
	}
	return ""
}

// steps returns the updates of one type that are in one of the states, or in any.
func (p *process) steps(kind string, states ...string) (all []step) {
	for _, e := range p.events() {
		if e.Step != nil && e.Step.Type == kind && (states == nil || slices.Contains(states, e.Step.State)) {
			all = append(all, *e.Step)
		}
	}
	return all
}

// text returns what the model has said in the step of that index.
func (p *process) text(index int) (text string) {
	for _, s := range p.steps("agent_response") {
		if s.Index == index {
			text += s.Text
		}
	}
	return strings.TrimSpace(text)
}

// reply returns the text of the last finished response.
func (p *process) reply() string {
	done := append([]step{{Index: -1}}, p.steps("agent_response", "DONE")...)
	return p.text(done[len(done)-1].Index)
}

func (p *process) results() (all []result) {
	for _, e := range p.events() {
		if e.Result != nil {
			all = append(all, *e.Result)
		}
	}
	return all
}

// result returns the latest result, or an empty one.
func (p *process) result() result {
	all := append([]result{{}}, p.results()...)
	return all[len(all)-1]
}
