package turn

import (
	"cmp"
	"syscall"

	"agy-wrap/internal/launch"
)

// agyTurnFailed is agy's exit code for a failure of the model or its service.
const agyTurnFailed = 3

// A Summary is all that decides how a supervised run exits.
type Summary struct {
	// Check and Stream are those of the [Turn], and PromptOnStdin says that it had
	// a Prompt.
	Check, Stream, PromptOnStdin bool
	// InBand leaves the verdict to the result alone: a failed turn exits 0.
	InBand bool

	// Verdict is that of the last turn that failed, or else OK.
	Verdict Verdict
	// Code is that turn's [Outcome.Code].
	Code int
	// AgyError is the latest error in a result of agy's.
	AgyError string

	Ending
	// Signal is the one with which the caller asked the wrapper to stop, or 0.
	Signal syscall.Signal
}

// Add takes in the outcome of a turn.
func (s *Summary) Add(o *Outcome) {
	if o.Verdict != OK {
		s.Verdict, s.Code = o.Verdict, o.Code
	}
	s.AgyError = cmp.Or(string(o.agyError()), s.AgyError)
}

// agyStatus returns the status that agy would have had with its prompt in -p. With
// stream input it may only warn of a failed turn, and that route was our choice.
func (s Summary) agyStatus() launch.Status {
	if s.PromptOnStdin && !s.Stream && s.Status.OK() && !s.Stopped && s.AgyError != "" && s.Verdict != OK {
		return launch.Status{Code: agyTurnFailed}
	}
	return s.Status
}

// Unexplained reports whether the run fails with an AgyError that nothing has put
// on stderr. With stream-json underneath, agy need not.
func (s Summary) Unexplained() bool {
	return !s.Check && !s.Stopped && !s.SaidWhy && s.AgyError != "" && !s.agyStatus().OK()
}

// ExitStatus returns the status for the wrapper to end with.
func (s Summary) ExitStatus() launch.Status {
	status := s.agyStatus()
	failed := s.Verdict != OK
	switch {
	case s.InBand && failed && s.Signal == 0 && (s.Code == 0 || s.Code == int(s.Verdict)):
		return launch.Status{}
	case s.Code != 0:
		return launch.Status{Code: s.Code}
	case s.Signal != 0 && status.Signal != 0:
		return status
	case s.Check && !failed && s.Stream && !status.OK() && !s.Stopped && !s.Lingered:
		return launch.Status{Code: int(Error)}
	case s.Check, s.Stopped && (!failed || status.OK()):
		return launch.Status{Code: int(s.Verdict)}
	case s.Lingered && failed:
		return launch.Status{Code: int(Error)}
	case s.Lingered:
		return launch.Status{}
	}
	return status
}
