package turn

import (
	"fmt"

	"agy-wrap/internal/agy"
)

// A Spending is what a turn has used, or may use. In a budget, 0 is no limit.
type Spending struct {
	// Calls counts those to the model, and Tokens their input and output.
	Calls, Tokens int64
	Cost          float64
}

// A Price is what a million tokens cost.
type Price struct{ Input, Output, CacheRead float64 }

// A PriceList returns the price of a model, or nil.
type PriceList interface{ Of(model string) *Price }

func (p Price) of(u agy.Usage) float64 {
	return (float64(u.Input)*p.Input + float64(u.Output)*p.Output + float64(u.CacheRead)*p.CacheRead) / 1e6
}

// spending returns what the turn has used, with the steps of this attempt.
func (t Turn) spending(steps *stepFacts) Spending {
	s := t.Prior.spent
	s.Calls += steps.calls
	s.Tokens += steps.usage.Input + steps.usage.Output
	if t.Price != nil {
		s.Cost += t.Price.of(steps.usage)
	}
	return s
}

// Meets names the limit of budget that s has reached, or returns "".
func (s Spending) Meets(budget Spending) string {
	switch {
	case budget.Calls > 0 && s.Calls >= budget.Calls:
		return fmt.Sprintf("%d model calls, with max-steps at %d", s.Calls, budget.Calls)
	case budget.Tokens > 0 && s.Tokens >= budget.Tokens:
		return fmt.Sprintf("%d tokens, with max-tokens at %d", s.Tokens, budget.Tokens)
	case budget.Cost > 0 && s.Cost >= budget.Cost:
		return fmt.Sprintf("a cost of %.4g, with max-cost at %g", s.Cost, budget.Cost)
	}
	return ""
}

func (s Spending) exceeds(budget Spending) bool {
	over := func(used, limit float64) bool { return limit > 0 && used > limit }
	return over(float64(s.Tokens), float64(budget.Tokens)) || over(s.Cost, budget.Cost)
}

// overBudget returns the judgement of a turn that was stopped at limit, from [Spending.Meets].
func overBudget(limit string) Judgement {
	return judgement(Budget, "the turn was stopped after "+limit+"; resume the conversation to go on")
}

// WithoutBudgetToRetry returns the outcome of a turn that failed as o, and would have had
// another attempt but for limit.
func WithoutBudgetToRetry(o Outcome, limit string) *Outcome {
	o.Judgement, o.Judged, o.Code = overBudget(limit), true, int(Budget)
	return &o
}

// limitBefore names the limit of the budget that is used up, if step begins more work. A
// call's usage shows only at its end, so a turn that ends there is never stopped.
func (t *openTurn) limitBefore(step *agy.Step) string {
	_, running := t.steps.running[step.Index]
	newCall := step.Type == agy.AgentResponse && (!t.steps.began || step.Index != t.steps.response)
	newTool := step.IsTool() && !running
	if !newCall && !newTool {
		return ""
	}
	return t.spending(&t.steps).Meets(t.Budget)
}
