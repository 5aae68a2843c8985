package plan

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"agy-wrap/effort"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/agy/quota"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/recovery"
	"agy-wrap/internal/usage"
)

// A model is one that a turn may be given to.
type model struct {
	// flag and effort are the values of --model and --effort, or "".
	flag, effort string
	price        *turn.Price
}

// An Attempt says how one try at a turn differs from the first.
type Attempt struct {
	// Model is an index of the recovery policy's models.
	Model int
	// CarryOn, unless it is "", is the conversation in which the turn broke off.
	CarryOn string
	// Resume, unless it is "", is the conversation to send the turn to again.
	Resume string
}

// Attempt returns the turn to run for a. The plan must have a Watch.
func (p Plan) Attempt(a Attempt) turn.Turn {
	w := p.Watch
	t, m, args := w.Turn, w.models[a.Model], p.args.Clone()
	if a.Model > 0 {
		setModel(args, m.flag, m.effort)
		t.Model = m.flag
	}
	t.Price = m.price
	if id := cmp.Or(a.CarryOn, a.Resume); id != "" {
		setResumeFlag(args, id)
		t.Resume, t.Fresh = id, false
	}
	switch {
	case a.CarryOn == "":
	case t.Prompt != nil:
		t.Prompt, t.Slash = agy.UserEvent(prompt.CarryOn(w.sent)), false
	default:
		args.Set("print", prompt.CarryOn(w.sent))
		t.Slash = false
	}
	t.Command = p.Command
	t.Command.Args = args.Argv()
	t.Command.Env = p.trail.Extend(t.Command.Env, t.Command.Path, t.Command.Args)
	if t.Fed {
		setResumeFlag(args, "")
		t.Process = strings.Join(args.Argv(), "\x00")
	}
	return t
}

// withLastingFiles returns the call's arguments. If agy may be started more than once,
// they hold the contents of any pipe that they name, which only the first would get.
func withLastingFiles(c Call, notes *note.List) (*agy.Args, error) {
	s := c.Settings
	mayRecover := s.Retries > 0 || len(s.FallbackModels) > 0 || s.WaitQuota > 0
	if !c.Fed && (c.Kind != agy.OneShot || !mayRecover) {
		return c.Args, nil
	}
	_, _ = c.config.Given() // Turn passes on what this reads from a pipe, and agy says what is wrong.
	path := c.Args.Get("json-schema")
	info, err := os.Stat(path)
	if err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return c.Args, nil //nolint:nilerr // It is a schema itself, or agy will say what is wrong.
	}
	schema, err := safefile.Read(path, maxInlineSchema)
	if err != nil {
		return nil, exit.Usage.Errorf("--json-schema: %w; give it as a file", err)
	}
	args := c.Args.Clone()
	args.Set("json-schema", strings.TrimSpace(string(schema)))
	notes.Change("give --json-schema inline", "its pipe can be read only once")
	return args, nil
}

// maxInlineSchema fits in an argument on the systems that have such pipes.
const maxInlineSchema = 120_000

func setModel(args *agy.Args, model, level string) {
	args.Set("model", model)
	if level == "" {
		args.Remove("effort")
	} else {
		args.Set("effort", level)
	}
}

// planRecovery returns the models that a turn may be given to, and how it goes from
// one attempt to the next. args are those of the first.
func planRecovery(spec Spec, in prompt.Input, hasImages bool, args *agy.Args, notes *note.List) ([]model, recovery.Policy, error) {
	if spec.opening != nil {
		return spec.opening.models, spec.opening.Recovery, nil
	}
	s := spec.Settings
	var policy recovery.Policy
	models := []model{{flag: args.Get("model"), effort: args.Get("effort")}}
	if spec.takes(settings.RetryStep) {
		policy.Retries = int(s.Retries)
	}
	if spec.takes(settings.RecoverStep) {
		policy.WaitQuota = s.WaitQuota
		for _, name := range s.FallbackModels {
			next, err := fitFallback(spec, in, name, models[0], notes)
			takesImages, known := effort.TakesImages(next.flag)
			switch {
			case err != nil:
				return nil, policy, fmt.Errorf("%s: %w", s.Named("fallback-model"), err)
			case hasImages && known && !takesImages:
				notes.Warnf("the fallback model %q reads only text, so this turn does without it", next.flag)
			case !slices.Contains(models, next):
				models = append(models, next)
				notes.Change("fall back to "+strings.TrimSpace(next.flag+" "+next.effort), "it is in "+s.Named("fallback-model"))
			}
		}
	}
	for i, m := range models {
		entry := recovery.Model{Name: cmp.Or(m.flag, "the default model")}
		if len(models) > 1 || policy.WaitQuota > 0 {
			_, entry.Pool = spec.PoolOf(m.flag)
		}
		policy.Models = append(policy.Models, entry)
		price, err := spec.priceOf(m)
		if err != nil && s.MaxCost > 0 && spec.takes(settings.BudgetStep) {
			return nil, policy, fmt.Errorf("%s needs a price: %w", s.Named("max-cost"), err)
		}
		models[i].price = price
	}
	return models, policy, nil
}

// fitFallback returns the model name at the level that was asked for, or else at the
// level nearest to first's.
func fitFallback(spec Spec, in prompt.Input, name string, first model, notes *note.List) (model, error) {
	args := spec.args.Clone()
	args.Set("model", name)
	level := cmp.Or(first.effort, levelIn(first.flag))
	if args.Get("effort") == "" && spec.Settings.Thinking == "" && level != "" {
		args.Set("effort", level)
	}
	var own note.List
	err := chooseModel(spec, in.Chat, args, &own)
	notes.Warnings = append(notes.Warnings, own.Warnings...)
	return model{flag: args.Get("model"), effort: args.Get("effort")}, err
}

// levelIn returns the level that a model's id or label ends in, or "".
func levelIn(name string) string {
	name = strings.ToLower(strings.TrimSuffix(name, ")"))
	last := name[strings.LastIndexAny(name, "-(")+1:]
	if !slices.Contains(effort.HostLevels(), last) {
		return ""
	}
	return last
}

// PoolOf returns the quota that a run spends with this value of --model, which may be "".
func (spec Spec) PoolOf(model string) (config.SignIn, string) {
	effective, _ := spec.Grant.Config.Effective() // agy will say what is wrong.
	signIn := effective.SignIn(spec.env)
	known := func() quota.Report { return quota.Cached(spec.prober) }
	return signIn, quota.PoolOf(cmp.Or(model, effective.Model), signIn, known)
}

// SpentPools returns the memory of them that all runs on this agy's folder share.
func (c Call) SpentPools() quota.Memory { return quota.NewMemory(c.Env.StateDir(), c.home.Data) }

// SpentNow returns the pools that are spent for the call's way of signing in.
func (c Call) SpentNow() []quota.Spent {
	signIn, _ := c.SignIn()
	return slices.DeleteFunc(c.SpentPools().All(time.Now()), func(s quota.Spent) bool { return s.SignIn != signIn })
}

// priceOf returns what m costs by [prices]. Cached tokens without a price count as input.
func (spec Spec) priceOf(m model) (*turn.Price, error) {
	name := m.flag
	if name == "" && len(spec.Settings.Prices) > 0 {
		name = spec.savedModel()
	}
	if name == "" {
		return nil, errors.New("name a model with --model, and give it one under [prices]")
	}
	withLevel := strings.TrimSuffix(name+"-"+m.effort, "-")
	price := usage.NewPrices(spec.Settings.Prices).Of(withLevel, name)
	if price.Input == nil || price.Output == nil {
		return nil, fmt.Errorf("give input and output under [prices.%q] in the config", name)
	}
	return &turn.Price{Input: *price.Input, Output: *price.Output, CacheRead: *cmp.Or(price.CacheRead, price.Input)}, nil
}
