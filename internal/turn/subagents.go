package turn

import (
	"encoding/json"
	"slices"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
)

// A team is the subagents that a turn has set to work.
type team struct {
	// started counts the new ones, and woken the idle ones that were sent a message.
	started, woken int
	// out holds the id of each that has yet to report, or "" where agy gave none.
	out []string
	// justAsked says that the model has not been called since it last set one to work.
	justAsked bool
}

// addTool takes in a tool that has succeeded.
func (t *team) addTool(step *agy.Step) {
	var call struct {
		Action, Recipient string
		ConversationIDs   []string
	}
	switch {
	case step.Type == agy.SubagentStep:
		ids := step.SubagentIDs()
		t.out, t.started, t.justAsked = append(t.out, ids...), t.started+len(ids), true
	case step.Name() == "send_message":
		_ = json.Unmarshal(step.Tool.Parameters, &call) // A call of another shape wakes none.
		if catalog.ValidID(call.Recipient) && call.Recipient != "user" && t.find(call.Recipient) < 0 {
			t.out, t.woken, t.justAsked = append(t.out, call.Recipient), t.woken+1, true
		}
	case step.Name() == "manage_subagents":
		_ = json.Unmarshal(step.Tool.Parameters, &call) // A call of another shape kills none.
		switch call.Action {
		case "kill_all":
			t.out = nil
		case "kill":
			for _, id := range call.ConversationIDs {
				t.remove(t.find(id))
			}
		}
	}
}

// addMessage takes in a message for the model, and reports whether it is the report of
// a subagent that was out. If agy's database has not told its sender, it is taken for
// one unless it comes where agy puts its own reminder.
func (t *team) addMessage(sender string, known bool) bool {
	switch {
	case known:
		return catalog.ValidID(sender) && t.remove(t.find(sender))
	case t.justAsked:
		t.justAsked = false
		return false
	}
	return t.addFailure()
}

// addFailure takes in the end of a subagent without a name, and reports whether one was out.
func (t *team) addFailure() bool { return t.remove(len(t.out) - 1) }

// find returns the place in out of the subagent id, or of one that may be it, or -1.
func (t *team) find(id string) int {
	if i := slices.Index(t.out, id); i >= 0 {
		return i
	}
	return slices.Index(t.out, "")
}

func (t *team) remove(i int) bool {
	if i >= 0 {
		t.out = slices.Delete(t.out, i, i+1)
	}
	return i >= 0
}
