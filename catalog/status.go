package catalog

import (
	"strings"
	"time"

	"agy-wrap/strip"
)

// Status measures a conversation. What agy did not store is nil, never 0.
type Status struct {
	Summary
	// Model made the latest reply.
	Model string `json:"model,omitempty"`
	// ContextTokens is the size of the latest request to the model. It is nil
	// between a compaction and the next request.
	ContextTokens *int64 `json:"context_tokens"`
	// ContextLimit is the size that agy compacts to stay under.
	ContextLimit *int64 `json:"context_limit"`
	// ContextLimitGiven says that this is [Catalog.ContextLimit], and not agy's own.
	ContextLimitGiven bool `json:"context_limit_given,omitempty"`
	// Headroom is what is left of the limit.
	Headroom *int64 `json:"headroom"`
	// Usage sums the calls, without those that a fork inherited from a
	// conversation that still exists.
	Usage *Usage `json:"usage"`
	// CacheHitRate is the share of Usage's input that the cache served, from 0 to 1.
	CacheHitRate *float64 `json:"cache_hit_rate"`
	// Growth is the size of every request, in order.
	Growth      []int64      `json:"growth"`
	Compactions []Compaction `json:"compactions"`
}

// A Compaction is a point at which agy replaced the history with a summary.
type Compaction struct {
	Index int       `json:"index"`
	Time  time.Time `json:"time,omitzero"`
	// Manual is set for the first one in a turn of /compact. The model takes steps before it.
	Manual bool `json:"manual"`
	// Before and After are the sizes of the requests on either side.
	Before *int64 `json:"before_tokens"`
	After  *int64 `json:"after_tokens"`
}

// Status measures the conversation id.
func (c Catalog) Status(id string) (Status, error) {
	s, err := one(c, id, (*reader).status)
	if c.ContextLimit > 0 {
		s.ContextLimit, s.ContextLimitGiven = new(c.ContextLimit), true
	}
	if s.ContextLimit != nil && s.ContextTokens != nil {
		s.Headroom = new(max(*s.ContextLimit-*s.ContextTokens, 0))
	}
	return s, err
}

func (r *reader) status() (s Status, err error) {
	s.Summary, err = r.summary()
	if err != nil {
		return s, err
	}
	steps, err := r.steps()
	if err != nil {
		return s, err
	}
	s.trace(steps)
	calls, err := r.calls()
	if err != nil {
		return s, err
	}
	s.sum(calls, steps)
	if r.db == nil {
		return s, nil
	}
	limit, err := contextLimit(r.db)
	s.ContextLimit = known(limit)
	return s, err
}

// trace follows the size of the context through the steps.
func (s *Status) trace(steps []step) {
	s.Growth, s.Compactions = []int64{}, []Compaction{}
	asked := false
	for i, step := range steps {
		switch step.role {
		case RoleUser:
			rest, ok := strings.CutPrefix(strings.TrimSpace(strip.UserText(step.text)), "/compact")
			asked = ok && (rest == "" || rest[0] <= ' ')
		case RoleAssistant:
			if size := step.context(); size > 0 {
				s.Growth, s.ContextTokens = append(s.Growth, size), &size
			}
		case RoleCompaction:
			before, after := contextAround(steps, i)
			s.Compactions = append(s.Compactions, Compaction{step.index, step.time, asked, known(before), known(after)})
			asked, s.ContextTokens = false, nil
		}
	}
}

func (s *Status) sum(calls []Call, steps []step) {
	if len(calls) == 0 {
		return
	}
	s.Usage = new(Usage)
	for _, call := range calls {
		s.Usage.Add(call.Usage)
		if step := stepAt(steps, call.Index); step != nil && step.role == RoleAssistant {
			s.Model = call.Model
		}
	}
	if input := s.Usage.context(); input > 0 {
		s.CacheHitRate = new(float64(s.Usage.CacheRead) / float64(input))
	}
}

func known(n int64) *int64 {
	if n == 0 {
		return nil
	}
	return &n
}
