package session

import (
	"cmp"
	"errors"
	"fmt"

	"agy-wrap/catalog"
)

// A State is what is stored about the conversation that a [Ref] leads to.
type State struct {
	// Target is what [Store.Resolve] returned.
	Target
	// Stored says that agy has the conversation, and Bytes is the size of what
	// its model is still sent.
	Stored bool
	Bytes  int64
	// Empty says that it is stored without a message.
	Empty bool
	// Diverged says that the caller's own transcript no longer goes on from it.
	Diverged bool
}

// Limits say what a run may do about its conversation.
type Limits struct {
	// MaxBytes is the size of the largest conversation to resume; 0 is no limit.
	MaxBytes int64
	// Strict refuses a conversation that agy does not have.
	Strict bool
	// CanBind says that the run will learn the id of a conversation that it starts.
	CanBind bool
	// KeepsID says that the caller goes on sending the same id, whichever
	// conversation agy starts for it.
	KeepsID bool
}

// An Action is what a run does about its conversation.
type Action int

// The actions.
const (
	// Resume continues a stored conversation.
	Resume Action = iota
	// Start begins one, as there is none to resume.
	Start
	// RollOver begins one in place of a stored conversation.
	RollOver
)

// A Choice is the conversation for a turn.
type Choice struct {
	Action Action
	// Why gives the reason for a RollOver.
	Why string
	// ID is the conversation to ask agy for, or "". It is set for a Start too if
	// the caller named one that agy does not have.
	ID string
	// Bind says that the ref must lead to the new conversation from now on.
	// Previous is then the [Target.Previous] to store.
	Bind     bool
	Previous string
	// RecapOf is the conversation whose recap should open the turn, or "".
	RecapOf string
}

// ErrNotFound reports that [Limits.Strict] refused a conversation.
var ErrNotFound = errors.New("conversation not found")

// Choose decides whether a turn resumes, starts or replaces the conversation
// that ref leads to. It reads nothing.
func Choose(ref Ref, state State, limits Limits) (Choice, error) {
	if !state.Stored {
		return chooseStart(ref, state, limits)
	}
	replace := Choice{Action: RollOver, Bind: true, Previous: state.ID}
	switch {
	case limits.MaxBytes > 0 && state.Bytes > limits.MaxBytes:
		replace.Why = fmt.Sprintf("conversation %s has %d bytes, more than max-resume-bytes (%d)", state.ID, state.Bytes, limits.MaxBytes)
		replace.RecapOf = state.ID
		return replace, nil
	case state.Diverged:
		replace.Why = "the host has rewritten its history"
		return replace, nil
	case state.Empty:
		// The turn that carried the recap failed before agy stored it.
		return Choice{Action: Resume, ID: state.ID, RecapOf: state.Previous}, nil
	}
	return Choice{Action: Resume, ID: state.ID}, nil
}

func chooseStart(ref Ref, state State, limits Limits) (Choice, error) {
	if state.ID != "" && limits.Strict {
		return Choice{}, ErrNotFound
	}
	choice := Choice{Action: Start, ID: state.ID, RecapOf: state.Previous}
	idComesBack := (limits.KeepsID || state.Previous != "") && catalog.ValidID(ref.ID)
	if limits.CanBind && (ref.Name != "" || idComesBack) {
		// A conversation that never got a database is nothing to recap from later.
		choice.Bind, choice.Previous = true, cmp.Or(state.Previous, state.ID)
	}
	return choice, nil
}
