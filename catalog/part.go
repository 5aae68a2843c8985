package catalog

import (
	"database/sql/driver"
	"iter"
	"slices"
)

// ReadEnd is [Catalog.Read] that may leave out the start: it has at least the last n
// items that are not thinking. Its cost does not grow with the conversation, unless one
// of those needs a transcript or an earlier step.
func (c Catalog) ReadEnd(id string, n int) (Transcript, error) {
	return c.read(id, func(r *reader) ([]step, error) { return r.orAll(r.lastSteps(n)) })
}

// ReadFrom is [Catalog.Read] that may leave out items before the step first, and after
// the next n steps that have more than thinking. Its cost is as that of [Catalog.ReadEnd].
func (c Catalog) ReadFrom(id string, first, n int) (Transcript, error) {
	return c.read(id, func(r *reader) ([]step, error) { return r.orAll(r.stepsFrom(first, n)) })
}

func (r *reader) orAll(part []step) ([]step, error) {
	if part != nil {
		return part, nil
	}
	return r.steps()
}

// isMessage reports whether items can start or end at s: no call is paired with a result
// across a message.
func (s *step) isMessage() bool { return s.role == RoleUser || s.role == RoleAssistant }

// adjacentSteps yields the steps that the clauses choose, each with whether the database
// alone tells what it is and that none is missing since the last.
func (r *reader) adjacentSteps(clauses string, args ...driver.Value) iter.Seq2[step, bool] {
	return func(yield func(step, bool) bool) {
		if r.db == nil {
			return
		}
		last := -1
		for row, err := range r.db.rows(wholeSteps+clauses, args...) {
			if err != nil {
				yield(step{}, false)
				return
			}
			s := decodeStep(row.int(0), row.int(1), row.int(2), row.message(3))
			adjacent := last < 0 || s.index == last+1 || s.index == last-1
			if !yield(s, adjacent && !s.lacking && !s.unsure && row.message(3).wellFormed()) {
				return
			}
			last = s.index
		}
	}
}

func withoutThinking(steps []step) []Item {
	return slices.DeleteFunc(items(steps), func(item Item) bool { return item.Role == RoleThinking })
}

// lastSteps returns an end of the conversation that gives n items, or nil if only the
// whole can tell what they are.
func (r *reader) lastSteps(n int) []step {
	var newest []step
	enough := n
	for s, sure := range r.adjacentSteps(" ORDER BY idx DESC") {
		if !sure {
			return nil
		}
		newest = append(newest, s)
		if len(newest) < enough || !s.isMessage() {
			continue
		}
		steps := slices.Clone(newest)
		slices.Reverse(steps)
		if len(withoutThinking(steps)) >= n {
			return steps
		}
		enough = 2 * len(newest)
	}
	return nil
}

// stepsFrom returns the steps for [Catalog.ReadFrom], or nil if only the whole can tell
// what they are.
func (r *reader) stepsFrom(first, n int) (steps []step) {
	const fromMessage = ` WHERE idx >= coalesce(
		(SELECT idx FROM steps WHERE idx <= ? AND +step_type IN (14, 15) ORDER BY idx DESC LIMIT 1), 0) ORDER BY idx`
	enough := n
	for s, sure := range r.adjacentSteps(fromMessage, int64(first)) {
		if !sure || (steps == nil && s.index > 0 && (s.index > first || !s.isMessage())) {
			return nil
		}
		if len(steps) >= enough && s.isMessage() {
			// An empty reply gives no item, but shows that the calls before it get no result.
			part := append(slices.Clip(steps), step{index: s.index, role: RoleAssistant})
			shown := map[int]bool{}
			for _, item := range withoutThinking(part) {
				if item.Index >= first {
					shown[item.Index] = true
				}
			}
			if len(shown) >= n {
				return part
			}
			enough = 2 * len(steps)
		}
		steps = append(steps, s)
	}
	return steps
}
