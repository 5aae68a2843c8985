package contract

import (
	"fmt"
	"runtime"

	"agy-wrap/internal/agy"
)

// A trial is the case for one assumption, or for a part of one.
type trial struct {
	// name marks its row on the page.
	name string
	// since is the first release of agy that it applies to. A flag that agy's help lacks
	// skips the case too.
	since agy.Version
	// unix says what it needs that Windows lacks.
	unix string
	// breaks are the values of AGYSIM_BREAK under which it fails. The default is its name,
	// unless it has a reading.
	breaks []string
	// reading is for a point on which reports conflict: the knob of the fake agy under which
	// the case still holds, and finds the other answer.
	reading string
	run     func(*lab)
}

var trials []trial

func add(more ...trial) { trials = append(trials, more...) }

func (c trial) breakNames() []string {
	if c.breaks == nil && c.reading == "" {
		return []string{c.name}
	}
	return c.breaks
}

// A status is how a case ended.
type status string

const (
	holds  status = "holds"
	broken status = "BROKEN"
	// undecided is a case whose control failed, so that it says nothing of the assumption.
	undecided status = "UNDECIDED"
	skipped   status = "skipped"
)

type outcome struct {
	status status
	detail string
}

// try runs the case in l. A case ends early by a panic with its outcome.
func (c trial) try(l *lab) (o outcome) {
	defer func() {
		switch ended := recover().(type) {
		case nil:
		case outcome:
			o = ended
		default:
			o = outcome{undecided, fmt.Sprint("the case itself failed: ", ended)}
		}
	}()
	switch {
	case c.unix != "" && runtime.GOOS == "windows":
		l.skip("it needs %s, which Windows lacks", c.unix)
	case !l.agy.from(c.since):
		l.skip("it needs agy %s", c.since)
	}
	c.run(l)
	return outcome{holds, l.finding}
}

// want ends the case as broken unless ok. Like control and skip, it is for the case's own
// goroutine, and not for a model or a hook.
func (*lab) want(ok bool, format string, args ...any) {
	if !ok {
		panic(outcome{broken, fmt.Sprintf(format, args...)})
	}
}

// control ends the case as undecided unless ok.
func (*lab) control(ok bool, format string, args ...any) {
	if !ok {
		panic(outcome{undecided, fmt.Sprintf(format, args...)})
	}
}

func (l *lab) check(err error) { l.control(err == nil, "%v", err) }

func (*lab) skip(format string, args ...any) { panic(outcome{skipped, fmt.Sprintf(format, args...)}) }

// found notes for the report which of two readings this agy has.
func (l *lab) found(first bool, one, other string) {
	if l.finding = other; first {
		l.finding = one
	}
}
