package turn

import (
	"agy-wrap/internal/agy"
)

// A Wrap is the "wrap" field of a result.
type Wrap struct {
	Judgement
	Usage agy.Usage `json:"turn_usage"`
	// Reply is the model's last response alone, after any part of it that an earlier attempt gave.
	Reply string `json:"reply"`
	Model string `json:"model"`
	// Attempts counts the times that agy was given the turn.
	Attempts int `json:"attempts"`
	// Cost is by [Turn.Price].
	Cost *float64 `json:"cost,omitempty"`
	// ContextPercent is how full the context is, of the size at which agy compacts.
	ContextPercent *float64 `json:"context_percent,omitempty"`
	// Compacted says that agy replaced the history with a summary during the turn, or
	// was made to just before it.
	Compacted bool `json:"compacted,omitempty"`
	// Refused are the tool calls that agy was not allowed.
	Refused []Refusal `json:"refused,omitempty"`
}

// An Outcome is the end of a turn, with all its attempts so far. Nothing changes it.
type Outcome struct {
	Wrap
	Conversation string
	// Response is all that the model said, or as much of it as there is.
	Response string
	// Answer is the structured output, or else Response without the starts that a
	// fault broke off.
	Answer     string
	Structured bool
	// Spent is what the turn has used of its budget.
	Spent Spending
	// Size is that of the conversation, by [SizeOf] and [Turn.SizeCap], or 0 if it is unknown.
	Size int64
	// FellBack says that the last attempt ran on a fallback model.
	FellBack bool
	// Began says that agy showed a step, and Tools counts those that were tools.
	Began bool
	Tools int
	// Result is agy's own result, or nil if it gave none.
	Result *agy.Line

	// Missed says that the model finished an answer, which is not what the caller demands.
	Missed bool

	// Judged says that the caller gets the Judgement rather than agy's word. Even
	// without [Turn.Check] they do where the wrapper has had a hand in the turn.
	Judged bool
	// Stopped says that the runner stopped agy. Forbidden is the error of
	// [Turn.Watch], if that was why.
	Stopped   bool
	Forbidden error
	// Code, unless it is 0, is the exit code even without [Turn.Check].
	Code int

	// These are for an attempt that carries on. notice is the quota message that ended the
	// text, or "", and openReply the rest of what the model said after its last tool.
	notice, openReply string
	// unopened are the files of the prompt that no tool opened.
	unopened []string
}

// agyError returns the error in agy's own result, or "".
func (o *Outcome) agyError() agy.Text {
	if o.Result == nil {
		return ""
	}
	return o.Result.Event.Result.Error
}
