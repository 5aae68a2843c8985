package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A reader puts one conversation together from its files.
type reader struct {
	entry
	side     *sideFiles
	db       *database // nil if there is none that can be read
	warnings []error

	lines     []step
	haveLines bool
}

func (r *reader) warn(err error) {
	if err != nil {
		r.warnings = append(r.warnings, err)
	}
}

// transcript returns the steps that the transcripts have.
func (r *reader) transcript() []step {
	if !r.haveLines {
		lines, warnings := transcriptSteps(r.side.root, r.id)
		r.lines, r.haveLines = lines, true
		for _, err := range warnings {
			r.warn(incomplete{err})
		}
		settleCheckpoints(r.lines)
	}
	return r.lines
}

// steps returns the whole conversation. The database says which steps there
// are, since a rewind deletes them there; transcripts supply what it has lost.
func (r *reader) steps() ([]step, error) {
	if r.db == nil {
		return r.transcript(), nil
	}
	var steps []step
	damaged := 0
	for row, err := range r.db.rows(wholeSteps + " ORDER BY idx") {
		if err != nil {
			return nil, err
		}
		s := decodeStep(row.int(0), row.int(1), row.int(2), row.message(3))
		if !row.message(3).wellFormed() {
			s.lacking = true
			damaged++
		}
		steps = append(steps, s)
	}
	if damaged > 0 {
		r.warn(incomplete{fmt.Errorf("%s: %d of its %d steps could not be decoded", r.db.path, damaged, len(steps))})
	}
	if len(steps) == 0 {
		return r.transcript(), nil
	}
	steps = r.mend(steps, r.id)
	// What a fork inherited may be only in the transcripts of its source.
	tried := []string{r.id}
	for i := range steps {
		if s := steps[i]; s.lacking && s.status == statusCleared && ValidID(s.owner) && !slices.Contains(tried, s.owner) {
			tried = append(tried, s.owner)
			steps = r.mend(steps, s.owner)
		}
	}
	settleCheckpoints(steps)
	return steps, nil
}

// mend fills lacking steps, and gaps between steps, from the transcripts of id.
func (r *reader) mend(steps []step, id string) []step {
	for i, path := range transcriptPaths(r.side.root, id) {
		gaps := steps[len(steps)-1].index >= len(steps)
		if !gaps && !slices.ContainsFunc(steps, func(s step) bool { return s.lacking }) {
			break
		}
		// wanted finds the place of a line, if the database needs one there.
		wanted := func(index int) (at int, present, ok bool) {
			at, present = slices.BinarySearchFunc(steps, step{index: index}, byIndex)
			return at, present, at < len(steps) && (!present || steps[at].lacking)
		}
		found := map[int]step{}
		r.warn(eachLine(path, func(data []byte) error {
			if index, known := leadingIndex(data); known {
				if _, _, ok := wanted(index); !ok {
					return nil
				}
			}
			line, err := parseLine(data, i > 0)
			if err != nil {
				return err
			}
			// A rewind reuses indexes, so the time has to agree as well.
			at, present, ok := wanted(line.index)
			if ok && ((present && sameSecond(steps[at].time, line.time)) || (!present && fitsBefore(steps, at, line.time))) {
				if old, repeated := found[line.index]; !repeated || line.text != "" || old.text == "" {
					found[line.index] = line
				}
			}
			return nil
		}))
		var missing []step
		for index, line := range found {
			if at, present, _ := wanted(index); present {
				steps[at].fill(line)
			} else {
				line.usage = nil // Totals come from the database alone, as in Catalog.Usage.
				missing = append(missing, line)
			}
		}
		steps = append(steps, missing...)
		slices.SortFunc(steps, byIndex)
	}
	return steps
}

func sameSecond(stored, line time.Time) bool { return stored.IsZero() || stored.Unix() == line.Unix() }

func fitsBefore(steps []step, at int, t time.Time) bool {
	return t.Unix() <= steps[at].time.Unix() && (at == 0 || t.Unix() >= steps[at-1].time.Unix())
}

func (s *step) fill(line step) {
	if line.status == statusCleared && line.text == "" {
		return
	}
	if s.status == statusCleared {
		s.status = line.status
	}
	if s.time.IsZero() {
		s.time = line.time
	}
	switch {
	case s.unsure:
		s.role, s.unsure = line.role, line.unsure
	case s.role == RoleNotice: // A type that is not known here.
		s.role, s.typeName = line.role, line.typeName
	}
	s.text, s.thinking, s.title = cmp.Or(line.text, s.text), line.thinking, cmp.Or(s.title, line.title)
	s.calls, s.problem, s.lacking = line.calls, cmp.Or(s.problem, line.problem), false
}

// settleCheckpoints decides the checkpoints that do not say what they were by
// whether the context shrank.
func settleCheckpoints(steps []step) {
	for i := range steps {
		if !steps[i].unsure {
			continue
		}
		if before, after := contextAround(steps, i); after > 0 && after < before {
			steps[i].role = RoleCompaction
		} else if after > 0 && before > 0 {
			steps[i].role = ""
		}
	}
}

// contextAround returns the sizes of the requests on either side of a step, or
// 0 where there is none before the next compaction.
func contextAround(steps []step, at int) (before, after int64) {
	nearest := func(direction int) int64 {
		for i := at + direction; i >= 0 && i < len(steps) && steps[i].role != RoleCompaction; i += direction {
			if size := steps[i].context(); size > 0 {
				return size
			}
		}
		return 0
	}
	return nearest(-1), nearest(1)
}

// context returns the size of the conversation when s was requested. A
// checkpoint has usage too, but of a request of its own.
func (s *step) context() int64 {
	if s.role != RoleAssistant {
		return 0
	}
	return s.usage.context()
}

// stepAt returns the step with an index, or nil.
func stepAt(steps []step, index int) *step {
	if i, ok := slices.BinarySearchFunc(steps, step{index: index}, byIndex); ok {
		return &steps[i]
	}
	return nil
}
