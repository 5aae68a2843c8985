package probe

import (
	"context"
	"errors"
)

// Later lets planning use a [Prober] without running agy, locking or writing.
// A question that the cache cannot answer fails with [ErrOffline] and is noted.
// Whoever planned then calls [Later.Ask], and plans again.
type Later struct {
	replies map[string]reply
	// open is the first question without an answer. Those after it may rest on a
	// guess at that answer, so they are not noted.
	open *Question
}

type reply struct {
	answer Answer
	err    error
}

// Set gives the reply to the question of that name.
func (l *Later) Set(name string, answer Answer, err error) {
	if l.replies == nil {
		l.replies = map[string]reply{}
	}
	l.replies[name] = reply{answer, err}
}

func (l *Later) lookUp(ctx context.Context, p Prober, q Question) (Answer, error) {
	if r, ok := l.replies[q.Name]; ok {
		return r.answer, r.err
	}
	p.Later, p.Offline = nil, true
	answer, err := p.Ask(ctx, q)
	if !errors.Is(err, ErrOffline) {
		l.Set(q.Name, answer, err)
	} else if l.open == nil {
		l.open = &q
	}
	return answer, err
}

// Open reports whether there is a question for [Later.Ask].
func (l *Later) Open() bool { return l.open != nil }

// Ask puts the open question to p's agy.
func (l *Later) Ask(ctx context.Context, p Prober) {
	answer, err := p.Ask(ctx, *l.open)
	l.Set(l.open.Name, answer, err)
	l.open = nil
}
