package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"agy-wrap/effort"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/agy/quota"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/recovery"
)

// A pricedModel is one that a turn may be given to. price may be nil.
type pricedModel struct {
	model
	price *turn.Price
}

// planRecovery returns the models that a turn may be given to, of which first came of wish,
// and how it goes from one attempt to the next.
func planRecovery(spec Spec, wish modelWish, first model, hasImages bool, notes *note.List) (models []pricedModel, policy recovery.Policy, err error) {
	s := spec.Settings
	models = []pricedModel{{model: first}}
	if spec.takes(settings.RetryStep) {
		policy.Retries = int(settings.Retries.In(s))
	}
	if spec.takes(settings.RecoverStep) {
		policy.WaitQuota = settings.WaitQuota.In(s)
		for _, name := range settings.FallbackModels.In(s) {
			next, err := wish.fallback(spec, name, first, notes)
			takesImages, known := effort.TakesImages(next.flag)
			switch {
			case err != nil:
				return nil, policy, fmt.Errorf("%s: %w", settings.FallbackModels.Named(s), err)
			case hasImages && known && !takesImages:
				notes.Warnf("the fallback model %q reads only text, so this turn does without it", next.flag)
			case !slices.Contains(models, pricedModel{model: next}):
				models = append(models, pricedModel{model: next})
				notes.Change("fall back to "+strings.TrimSpace(next.flag+" "+next.effort), "it is in "+settings.FallbackModels.Named(s))
			}
		}
	}
	for i, m := range models {
		entry := recovery.Model{Name: cmp.Or(m.flag, "the default model"), Pool: recovery.NoPool}
		if spec.takes(settings.RecoverStep) && (len(models) > 1 || policy.On()) {
			_, entry.Pool = spec.PoolOf(m.flag)
		}
		policy.Models = append(policy.Models, entry)
		models[i].price, err = priceOf(spec.Call, m.model)
		if err != nil && settings.MaxCost.In(s) > 0 && spec.takes(settings.BudgetStep) {
			return nil, policy, fmt.Errorf("%s needs a price: %w", settings.MaxCost.Named(s), err)
		}
	}
	return models, policy, nil
}

// PoolOf returns the quota that a run spends with this value of --model, which may be "".
func (spec Spec) PoolOf(model string) (config.SignIn, string) {
	effective, _ := spec.Grant.Config.Effective() // agy will say what is wrong.
	signIn := effective.SignIn(spec.env)
	known := func() quota.Report { return quota.Cached(spec.prober) }
	return signIn, quota.PoolOf(cmp.Or(model, effective.Model), signIn, known)
}

// SpentPools returns the record of spent quotas, which all runs on this agy's folder share.
func (c Call) SpentPools() quota.Memory { return quota.NewMemory(c.Env.StateDir(), c.home.Data) }

// SpentNow returns the pools that are spent for the call's way of signing in.
func (c Call) SpentNow() []quota.Spent {
	signIn, _ := c.SignIn()
	return slices.DeleteFunc(c.SpentPools().All(time.Now()), func(s quota.Spent) bool { return s.SignIn != signIn })
}
