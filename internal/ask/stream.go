package ask

import (
	"agy-wrap/internal/agy"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/dialect"
	"agy-wrap/internal/view"
	"agy-wrap/internal/view/markdown"
)

// A stream shows all that the model says on a terminal, each response as a document of its own.
type stream struct {
	screen view.Screen
	page   *markdown.Writer
	// text writes the deltas to page, and at the end what they lacked.
	text dialect.Dialect
	// response is the step of the latest text, or nil.
	response *agy.Step
	// whole says that it came to its end. cut says that a fault came first, and carriedOn
	// that the model was then asked to go on.
	whole, cut, carriedOn bool
	// adjoins says that the last row on the screen is the model's.
	adjoins bool
}

func newStream(screen view.Screen, stderr *dialect.Writer) *stream {
	page := markdown.New(screen)
	return &stream{screen: screen, page: page, text: dialect.New(dialect.Options{Format: "text"}, &dialect.Writer{To: page}, stderr)}
}

func (s *stream) pass(l agy.Line) {
	step := l.Step()
	if step == nil {
		// An init after text opens another attempt.
		s.carriedOn = s.carriedOn || (s.response != nil && !s.whole && l.Event != nil && l.Event.Init != nil)
		return
	}
	isLatest := s.response != nil && step.Index == s.response.Index && step.ConversationID == s.response.ConversationID
	if l.Delta() != "" && !isLatest {
		s.begin(step)
		isLatest = true
	}
	s.text.Pass(l)
	switch {
	case s.response == nil || s.whole:
	case step.IsTool():
		s.whole = !s.cut
		s.page.Flush()
	case step.Type == agy.ErrorMessage || (isLatest && step.State == agy.Failed):
		s.cut = true
		s.page.Flush()
	case isLatest && step.State == agy.Done && step.Usage != (agy.Usage{}): // One that was cut has no usage.
		s.whole = true
		s.page.Flush()
	}
	s.adjoins = s.adjoins && !step.IsTool()
}

// begin starts a response, and sets it off from one that broke off.
func (s *stream) begin(step *agy.Step) {
	switch {
	case s.carriedOn:
		s.page.Flush()
		s.note("[The answer broke off here, and goes on below.]")
	case s.cut:
		s.page.End()
		s.note("[Cut off: ignore the text above. The answer starts again.]")
	default:
		if s.page.End(); s.adjoins {
			_, _ = s.screen.Write([]byte("\n"))
		}
	}
	s.response = &agy.Step{ConversationID: step.ConversationID, Index: step.Index}
	s.whole, s.cut, s.carriedOn, s.adjoins = false, false, false, true
}

func (s *stream) note(words string) {
	rows := "\n"
	for _, row := range s.screen.Wrap(words, 1) {
		rows += s.screen.Paint(view.Yellow, row) + "\n"
	}
	_, _ = s.screen.Write([]byte(rows + "\n"))
}

func (s *stream) finish(o *turn.Outcome) {
	s.text.Finish(o)
	s.page.End()
}
