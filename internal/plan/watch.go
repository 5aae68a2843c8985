package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/dialect"
	"agy-wrap/internal/turn/recovery"
)

// openClawIdleTimeout outlasts a healthy agy's 10 minutes of silent thinking, with a wait
// of 4 on a rate limit before them.
const openClawIdleTimeout = 15 * time.Minute

// A Watch is how the wrapper follows a run whose events it reads.
type Watch struct {
	// Turn is what [Plan.Attempt] starts from.
	Turn      turn.Turn
	Dialect   dialect.Options
	InBand    bool
	Verbose   bool
	Heartbeat time.Duration
	Recovery  recovery.Policy

	// models are those of Recovery, and sent is the prompt.
	models []pricedModel
	sent   string
}

// ModelFlag returns the value of --model for one of the policy's models, or "".
func (w *Watch) ModelFlag(model int) string { return w.models[model].flag }

// planWatch returns nil unless something needs to see agy's events. st has the steps before it.
func planWatch(spec Spec, this turnInput, wish modelWish, st turnSteps, notes *note.List) (*Watch, error) {
	in, sent, chosen, args := this.prompt, st.sent, st.chosen, spec.Grant.Args
	w, asked := watchSettings(spec.Call, spec.row)
	var folder, why string
	if sent.folder != nil {
		folder = sent.folder.Path
	}
	w.Turn.Watch, why = st.grant.Watch(spec.folders.workspaces(sent.added...), folder)
	if st.lean != nil {
		w.Turn.Watch, why = watchLean(w.Turn.Watch, this.slash), "a lean turn must end if a tool starts"
	}
	if chosen.Binding != nil {
		why = cmp.Or(why, "the id of the new conversation must be stored")
	}
	if spec.Fed {
		why = cmp.Or(why, "it treats each turn of the stream as a one-shot turn")
	}
	if sent.stdin != nil {
		why = cmp.Or(why, "agy takes a prompt on stdin only with stream-json output")
	}
	why = cmp.Or(why, asked, toolRestriction(spec))
	if why == "" {
		return nil, nil
	}
	notes.Change("read agy's events as its parent", why)
	w.Turn.Check = w.Turn.Check || settings.Check.In(spec.Settings) || !settings.Check.Given(spec.Settings)

	// The heartbeat keeps OpenClaw's own watchdog from ever firing.
	if w.Heartbeat > 0 && spec.isOpenClawTurn() && !settings.IdleTimeout.Given(spec.Settings) {
		w.Turn.IdleTimeout = openClawIdleTimeout
		notes.Change("stop agy after "+w.Turn.IdleTimeout.String()+" of silence", "the heartbeat hides that silence from OpenClaw")
	}

	format := args.Get("output-format")
	w.Dialect.Format = cmp.Or(format, "text")
	w.Turn.Schema = args.Get("json-schema") != ""
	switch {
	case !slices.Contains([]string{"text", "json", "stream-json"}, w.Dialect.Format):
		return nil, fmt.Errorf("unknown --output-format %q; use text, json or stream-json", w.Dialect.Format)
	case w.Turn.Schema && w.Dialect.Format == "text" && w.Dialect.Name == "agy":
		// agy would refuse this itself, if it saw the caller's format.
		return nil, errors.New("text has no place for the output of --json-schema; add --output-format json")
	case w.Dialect.Format != "stream-json":
		notes.Change("have agy print stream-json", "only its events show how a turn goes")
	}
	if w.Dialect.Name == "gemini" && format == "" {
		w.Dialect.Format = "stream-json"
	}
	if in.Chat != nil {
		w.Dialect.OpenAI = dialect.OpenAI{Stream: in.Chat.Stream, UsageChunk: in.Chat.UsageChunk, Tools: in.Chat.Tools}
	}
	w.Turn.CheckAnswer, w.Turn.CheckOutput = answerChecks(spec, in, w.Turn.Check, notes)
	w.Turn.Images = sent.imagePaths()
	w.Turn.Prompt, w.Turn.Slash = sent.stdin, this.slash
	w.Turn.Resume, w.Turn.Home, w.Turn.LogFile = st.line.conversation.id, spec.home, cmp.Or(st.line.logFile, args.Get("log-file"))
	w.Turn.MustOpen, w.Turn.Flags = sent.messageFile, flagNames(spec.Settings)
	// Plain text has no place for the model or the wrap field, unless it has a footer.
	if w.Dialect.Format != "text" || w.Dialect.Name != "agy" || w.Verbose || spec.Question != nil {
		w.Turn.Model, w.Turn.Measure = cmp.Or(st.line.model.flag, spec.savedModel()), w.Dialect.Name != "openai"
	}
	w.Turn.Prices = priceList(spec.Settings.Prices)
	w.Turn.ContextLimit = settings.ContextLimit.In(spec.Settings)
	w.Dialect.Schema, w.Dialect.Model = w.Turn.Schema, w.Turn.Model
	if w.Dialect.Name == "gemini" || w.Dialect.Name == "openclaw" {
		w.Dialect.SignIn, _ = spec.SignIn()
	}
	if w.Dialect.Name == "openclaw" {
		w.Dialect.OpenClaw = dialect.OpenClaw{Data: spec.home.Data, CapsFail: policy.StandingOf(spec.Env.StateDir(), spec.prober) == policy.Failed}
	}

	var err error
	if this.opening != nil {
		w.models, w.Recovery = this.opening.models, this.opening.Recovery
	} else {
		w.models, w.Recovery, err = planRecovery(spec, wish, st.line.model, sent.images > 0, notes)
	}
	w.sent, w.Turn.Fresh = sent.text, chosen.Replaces
	w.Turn.MayRetry = w.Recovery.On()
	w.Turn.Unattended = w.Turn.Check || w.Turn.MayRetry
	return &w, err
}

// followingSteps are those whose settings make the wrapper read agy's events.
func followingSteps() []settings.Step {
	return []settings.Step{settings.SuperviseStep, settings.RetryStep, settings.RecoverStep, settings.BudgetStep}
}

// toolRestriction returns why a restriction of agy's tools needs the turn judged, or "".
// agy reports success after a refused tool.
func toolRestriction(spec Spec) string {
	for _, setting := range spec.Settings.Restrictions() {
		if setting.Needs == settings.PermitStep && spec.takes(setting.Needs) {
			return setting.Named(spec.Settings) + " restricts its tools"
		}
	}
	return ""
}

// flagNames returns the names of the wrapper's flags and agy's.
func flagNames(s *settings.Settings) []string {
	names := s.Names()
	for _, flag := range agy.Flags() {
		names = append(names, flag.Name)
	}
	return names
}

// watchSettings returns the part of a watch that the settings decide, and names the
// first of them that asks for one.
func watchSettings(c Call, row int) (w Watch, why string) {
	s := c.Settings
	for _, setting := range s.All() {
		if why == "" && slices.Contains(followingSteps(), setting.Needs) && applies(row, setting) {
			why = setting.Name + " is set by " + setting.Origin.Where()
		}
	}
	dialectName := valueOn(row, s, settings.Dialect)
	w = Watch{Dialect: dialect.Options{Name: cmp.Or(dialectName, "agy")}, Heartbeat: valueOn(row, s, settings.Heartbeat)}
	w.Verbose = valueOn(row, s, settings.Verbose)
	// Only the caller of this run can know that it reads the result.
	w.InBand = dialectName != "" && !settings.Check.In(s) && settings.Check.Origin(s).Source == settings.Flag
	w.Turn = turn.Turn{
		Stream: c.Kind == agy.StreamInput, Fed: c.Fed, Check: dialectName != "",
		StartTimeout: valueOn(row, s, settings.StartTimeout), IdleTimeout: valueOn(row, s, settings.IdleTimeout),
		Budget: turn.Spending{Calls: valueOn(row, s, settings.MaxSteps), Tokens: valueOn(row, s, settings.MaxTokens), Cost: valueOn(row, s, settings.MaxCost)},
	}
	return w, why
}
