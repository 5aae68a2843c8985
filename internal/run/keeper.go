package run

import (
	"agy-wrap/internal/agy"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/thread"
	"agy-wrap/internal/turn"
)

// A keeper holds each conversation that agy names, and stores its id for the caller.
type keeper struct {
	lease *thread.Lease
	// binding, if not nil, must lead to the latest conversation.
	binding *thread.Binding
	latest  string
	warn    func(message string)
}

func (k *keeper) meet(id string) {
	if id == "" {
		return
	}
	k.latest = id
	k.check(k.lease.Meet(id))
	if k.binding != nil {
		k.check(k.binding.Bind(id))
	}
}

func (k *keeper) check(err error) {
	if err != nil {
		k.warn(err.Error())
	}
}

// before returns a sink that shows k each line, and then passes it on.
func (k *keeper) before(sink turn.Sink) turn.Sink { return keptSink{sink, k} }

type keptSink struct {
	turn.Sink
	keeper *keeper
}

func (s keptSink) Pass(line agy.Line) {
	k, event := s.keeper, line.Event
	// A subagent's steps may name its own conversation.
	if event != nil && (event.Init != nil || k.latest == "") {
		k.meet(event.Conversation())
	}
	if step := line.Step(); step != nil {
		k.check(k.lease.See(step))
	}
	s.Sink.Pass(line)
}

// recordingLeanAgent returns watch, but first stores agent with the conversation of each step.
// It is part of the watch since the turn must end if that fails.
func recordingLeanAgent(root string, agent policy.LeanAgent, watch func(*agy.Step) error) func(*agy.Step) error {
	var recorded string
	return func(step *agy.Step) error {
		if id := step.ConversationID; id != recorded {
			if err := thread.RecordLeanAgent(root, id, agent); err != nil {
				return err
			}
			recorded = id
		}
		return watch(step)
	}
}
