// Package turn runs agy under watch. A [Runner] follows its events, stops an agy
// that stalls, and judges each turn. It prints nothing of its own.
package turn

import (
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/launch"
)

// A Turn is a prepared call of an agy whose output is stream-json.
type Turn struct {
	Command launch.Command
	// Prompt, unless it is nil, is written to agy's stdin in place of the caller's.
	Prompt []byte
	// Stream says that agy takes one turn after another on stdin. They are the
	// caller's own, unless Fed says that each is the Prompt of a Turn.
	Stream, Fed bool
	// Process is the same for two fed turns that one agy can take, if they are of one
	// conversation. Fresh asks for a new conversation.
	Process string
	Fresh   bool
	// Until, for a fed turn without a Prompt, ends the wait for agy's output.
	Until <-chan struct{}
	// Resume is the id of the conversation that agy is asked to resume, or "".
	Resume string
	// Schema says that structured output is due, and Slash that the prompt is a
	// slash command.
	Schema, Slash bool
	// MustOpen is the path of a file that holds the message, or "".
	MustOpen string
	// Images are the paths of the pictures that the prompt tells the model to open.
	Images []string
	// Prior is what came before this attempt, and FellBack says that it runs on a fallback model.
	Prior    Prior
	FellBack bool
	// Model is the one that the run was planned with, for an agy that names none.
	Model string
	// Measure asks for the fields of [Wrap] that need the conversation's database.
	Measure bool
	// ContextLimit, unless it is 0, replaces the stored limit there.
	ContextLimit int64
	// SizeCap, unless it is 0, asks for [Outcome.Size] while that is open.
	SizeCap int64
	// Flags are the names to suggest in place of a flag that agy does not know.
	Flags []string

	// Check gives the caller the wrapper's verdict in place of agy's.
	Check bool
	// Unattended stops agy at a sign-in prompt, which nobody would answer.
	Unattended bool
	// MayRetry keeps a result that may be a failure until agy has ended.
	MayRetry                  bool
	StartTimeout, IdleTimeout time.Duration
	// Budget limits the turn with all its attempts. Price is nil if it is unknown.
	Budget Spending
	Price  *Price
	// Prices, if not nil, is for a model that only agy names.
	Prices PriceList
	// Home and LogFile are where to look for the cause of a stall.
	Home    agy.Home
	LogFile string

	// Watch, if set, sees each step. An error kills agy and fails the turn as denied.
	Watch func(*agy.Step) error
	// CheckAnswer, if set, sees the answer of a good turn, and CheckOutput one that is
	// structured output. An error fails the turn as incomplete.
	CheckAnswer, CheckOutput func(answer string) error
}
