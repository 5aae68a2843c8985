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

func (p Price) of(u agy.Usage) float64 {
	return (float64(u.Input)*p.Input + float64(u.Output)*p.Output + float64(u.CacheRead)*p.CacheRead) / 1e6
}

// spending returns what the turn has used, in earlier attempts too.
func (p *process) spending() Spending {
	s := p.Spent
	s.Calls += p.steps.calls
	s.Tokens += p.steps.usage.Input + p.steps.usage.Output
	if p.Price != nil {
		s.Cost += p.Price.of(p.steps.usage)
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

// OverBudget returns the judgement of a turn that was stopped at limit, from [Spending.Meets].
func OverBudget(limit string) Judgement {
	return judgement(Budget, "the turn was stopped after "+limit+"; resume the conversation to go on")
}

// checkBudget stops agy if step begins more work although the budget is used up. A
// call's usage shows only at its end, so a turn that ends there is never stopped.
func (p *process) checkBudget(step *agy.Step) {
	_, running := p.steps.running[step.Index]
	newCall := step.Type == agy.AgentResponse && (!p.steps.began || step.Index != p.steps.response)
	newTool := step.IsTool() && !running
	if !newCall && !newTool {
		return
	}
	if limit := p.spending().Meets(p.Budget); limit != "" {
		p.stop(OverBudget(limit), stopGrace)
	}
}
