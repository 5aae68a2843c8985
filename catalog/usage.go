package catalog

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// Usage counts tokens. Input excludes what was read from or written to the
// cache; Output includes Thinking.
type Usage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	Thinking   int64 `json:"thinking_tokens"`
	CacheRead  int64 `json:"cache_read_tokens"`
	CacheWrite int64 `json:"cache_write_tokens,omitempty"`
}

// Add adds v to u.
func (u *Usage) Add(v Usage) {
	*u = Usage{u.Input + v.Input, u.Output + v.Output, u.Thinking + v.Thinking, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite}
}

// Total counts every token once.
func (u *Usage) Total() int64 { return u.Input + u.Output + u.CacheRead + u.CacheWrite }

func (u *Usage) context() int64 {
	if u == nil {
		return 0
	}
	return u.Input + u.CacheRead
}

// A Call is one request to a model. Each attempt at a step is one.
type Call struct {
	Index int
	Time  time.Time
	// Model is the name that agy shows, else its id. For the model that writes
	// titles agy stores only a number, which gives a name such as "model-1050".
	Model string
	// ModelID may be empty, or an alias such as "gemini-pro-default".
	ModelID string
	Usage   Usage

	owner   string
	attempt int
}

// A Ledger is the calls that one conversation made.
type Ledger struct {
	Summary
	Calls []Call
}

// Usage yields the conversations that have counted calls, the last written
// first. Here f's times choose calls, not conversations. A call that forks have
// copied counts once, with the conversation that made it if that still exists.
func (c Catalog) Usage(ctx context.Context, f Filter) iter.Seq2[Ledger, error] {
	return func(yield func(Ledger, error) bool) {
		timeless := f
		timeless.Since, timeless.Before = time.Time{}, time.Time{}
		keep := timeless.keeper()
		read := func(r *reader) (l Ledger, err error) {
			l.Summary, err = r.summary()
			if err == nil && keep(l.Summary) {
				l.Calls, err = r.calls()
			}
			return l, err
		}
		type origin struct {
			owner          string
			index, attempt int
			nanos          int64
		}
		counted, count := map[origin]bool{}, 0
		err := scan(ctx, c, f, read, func(_ entry, l Ledger) bool {
			l.Calls = slices.DeleteFunc(l.Calls, func(call Call) bool {
				if call.owner != "" && call.owner != l.ID {
					key := origin{call.owner, call.Index, call.attempt, call.Time.UnixNano()}
					if counted[key] {
						return true
					}
					counted[key] = true
				}
				return !f.covers(call.Time)
			})
			if len(l.Calls) == 0 {
				return true
			}
			count++
			return yield(l, nil) && count != f.Limit
		})
		if err != nil {
			yield(Ledger{}, err)
		}
	}
}

// calls reads usage from the steps, the only place that has every call, and
// leaves out what belongs to the existing source of a fork.
func (r *reader) calls() (calls []Call, err error) {
	var steps []step
	empty := true
	if r.db != nil {
		steps = make([]step, 0, 32)
		for row, err := range r.db.rows("SELECT idx, metadata, step_type FROM steps ORDER BY idx") {
			if err != nil {
				return nil, err
			}
			empty = false
			usage := usageIn(row.message(1))
			if usage == nil && row.int(2) != typePlanner {
				continue
			}
			s := decodeMetadata(row.int(0), row.message(1))
			s.retried = retried(row.message(1).each(28), usage)
			if row.int(2) == typePlanner {
				s.role, s.execution = RoleAssistant, row.message(1).text(12)
			}
			steps = append(steps, s)
		}
	}
	var models requests
	if empty {
		steps = r.transcript()
	} else {
		models, err = readRequests(r.db.rows(executions), r.db.rows(generations))
		if err != nil {
			return nil, err
		}
	}
	selected, elsewhere := "", map[string]bool{"": false, r.id: false}
	for _, s := range steps {
		selected = cmp.Or(s.model, selected)
		if _, known := elsewhere[s.owner]; !known {
			elsewhere[s.owner] = Exists(r.side.root, s.owner) || countedInTranscript(r.side.root, s.owner)
		}
		if elsewhere[s.owner] {
			continue
		}
		// A reply's attempts are listed with its step, with its generation, or with both.
		attempts := s.retried
		if copied := models.retried[s.index]; s.role == RoleAssistant && len(copied) > len(attempts) {
			attempts = copied
		}
		if s.usage != nil {
			attempts = append(slices.Clip(attempts), *s.usage)
		}
		m := models.of(s)
		for i, usage := range attempts {
			calls = append(calls, Call{s.index, s.time, cmp.Or(m.label, m.id, selected, s.modelID, "unknown"), cmp.Or(m.id, s.modelID), usage, s.owner, i})
		}
	}
	return calls, nil
}

// countedInTranscript reports whether a conversation that has lost its database
// still has its calls counted. Older transcripts have no counters.
func countedInTranscript(root, id string) bool {
	if !ValidID(id) {
		return false
	}
	lines, _ := transcriptSteps(root, id) // Its own reading warns.
	return slices.ContainsFunc(lines, func(s step) bool { return s.usage != nil })
}

type model struct{ id, label string }

// requests is what gen_metadata and executor_metadata add to the steps.
type requests struct {
	byStep   map[int]model
	byNumber map[int64]model
	// byExecution has the id of each turn's model. In some versions nothing else
	// tells its level.
	byExecution map[string]string
	// retried has the attempts that were given up, by step.
	retried map[int][]Usage
}

func (n requests) of(s step) model {
	m := cmp.Or(n.byStep[s.index], n.byNumber[s.modelNumber])
	selected := n.byExecution[s.execution]
	addsLevel := strings.HasPrefix(selected, m.id+"-") && !strings.Contains(m.label, "(")
	if selected != "" && (m.label == "" || addsLevel) {
		m = model{id: selected}
	}
	if m == (model{}) && s.modelNumber != 0 {
		m.label = "model-" + strconv.FormatInt(s.modelNumber, 10)
	}
	return m
}

const (
	executions = "SELECT idx, data FROM executor_metadata ORDER BY idx"
	// generations keeps away from the one row that holds the whole prompt once that is
	// large; it can reach 100 MB.
	generations = "SELECT idx, data FROM gen_metadata WHERE length(data) < 1000000 ORDER BY idx"
)

// readRequests reads rows of [executions] and of [generations].
func readRequests(executions, generations iter.Seq2[row, error]) (requests, error) {
	names := requests{map[int]model{}, map[int64]model{}, map[string]string{}, map[int][]Usage{}}
	for row, err := range executions {
		if err != nil {
			return names, err
		}
		if execution := row.message(1).text(9); execution != "" {
			names.byExecution[execution] = row.message(1).text(10, 1, 28)
		}
	}
	for row, err := range generations {
		if err != nil {
			return names, err
		}
		request := row.message(1).at(1)
		m := model{request.text(19), request.text(21)}
		earlier := retried(request.each(17), request.at(4))
		if m != (model{}) {
			names.byNumber[request.int(3)] = m
		}
		for packed := row.message(1).at(2); len(packed) > 0; {
			index, size := protowire.ConsumeVarint(packed)
			if size < 0 {
				break
			}
			names.byStep[int(index)], packed = cmp.Or(m, names.byStep[int(index)]), packed[size:]
			if len(earlier) > 0 {
				names.retried[int(index)] = earlier
			}
		}
	}
	return names, nil
}

// retried returns the usage of the attempts that agy gave up before the one whose
// usage is last. agy's list of attempts may or may not have that one too.
func retried(attempts iter.Seq[message], last message) (earlier []Usage) {
	const responseID = 11
	for attempt := range attempts {
		u := attempt.at(2)
		if id := u.at(responseID); len(id) > 0 && slices.Equal(id, last.at(responseID)) {
			last = nil
		} else if usage := decodeUsage(u); usage != (Usage{}) {
			earlier = append(earlier, usage)
		}
	}
	// Without ids, only the counts tell.
	if n := len(earlier); n > 0 && earlier[n-1] == decodeUsage(last) {
		return earlier[:n-1]
	}
	return earlier
}
