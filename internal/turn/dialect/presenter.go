package dialect

// A Presenter is a dialect for a person, which has the terminal to itself.
type Presenter interface {
	Dialect
	// Say prints one of the wrapper's messages, whose level is "error" or "warning".
	// A warning may come from any goroutine.
	Say(level, message string)
	// Rest shows what is held back and stops drawing, until the next call of Pass or Tick.
	// It is called throughout a wait, and at the end of the run, however that comes.
	Rest()
}
