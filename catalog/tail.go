package catalog

import "slices"

// ReadEnd is [Catalog.Read] that may leave out the start: it has at least the last n
// items that are not thinking. Its cost does not grow with the conversation, unless one
// of those needs a transcript or an earlier step.
func (c Catalog) ReadEnd(id string, n int) (Transcript, error) {
	return c.read(id, func(r *reader) ([]step, error) {
		if steps := r.lastSteps(n); steps != nil {
			return steps, nil
		}
		return r.steps()
	})
}

// lastSteps returns an end of the conversation that gives n items, or nil if only the
// whole can tell what they are.
func (r *reader) lastSteps(n int) []step {
	if r.db == nil {
		return nil
	}
	var newest []step
	enough := n
	for row, err := range r.db.selected(wholeSteps(true)) {
		if err != nil {
			return nil
		}
		s := decodeStep(row.int(0), row.int(1), row.int(2), row.message(3))
		gap := len(newest) > 0 && newest[len(newest)-1].index != s.index+1
		if gap || s.lacking || s.unsure || !row.message(3).wellFormed() {
			return nil
		}
		newest = append(newest, s)
		// No call is paired with a result across a message, so items can start at one.
		if len(newest) < enough || (s.role != RoleUser && s.role != RoleAssistant) {
			continue
		}
		steps := slices.Clone(newest)
		slices.Reverse(steps)
		shown := slices.DeleteFunc(items(steps), func(item Item) bool { return item.Role == RoleThinking })
		if len(shown) >= n {
			return steps
		}
		enough = 2 * len(newest)
	}
	return nil
}
