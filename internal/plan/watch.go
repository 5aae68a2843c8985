package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/openai"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/dialect"
	"agy-wrap/internal/turn/recovery"
)

// A Watch is how the wrapper follows a run whose events it reads.
type Watch struct {
	// Turn is what [Plan.Attempt] starts from.
	Turn      turn.Turn
	Dialect   dialect.Options
	InBand    bool
	Heartbeat time.Duration
	Recovery  recovery.Policy

	// models are those of Recovery, and sent is the prompt.
	models []model
	sent   string
}

// ModelFlag returns the value of --model for one of the policy's models, or "".
func (w *Watch) ModelFlag(model int) string { return w.models[model].flag }

// planWatch has agy stream its events if anything needs to see them, and returns
// nil otherwise.
func planWatch(spec Spec, in prompt.Input, sent delivery, chosen conversation, args *agy.Args, notes *note.List) (*Watch, error) {
	w, asked := watchSettings(spec)
	var folder, why string
	if sent.folder != nil {
		folder = sent.folder.Path
	}
	w.Turn.Watch, why = spec.Grant.Watch(spec.workspaces(args), folder)
	if chosen.binding != nil {
		why = cmp.Or(why, "the id of the new conversation must be stored")
	}
	if spec.Fed {
		why = cmp.Or(why, "it treats each turn of the stream as a one-shot turn")
	}
	if sent.stdin != nil {
		why = cmp.Or(why, "agy takes a prompt on stdin only with stream-json output")
	}
	why = cmp.Or(why, asked)
	if why == "" {
		return nil, nil
	}
	notes.Change("read agy's events as its parent", why)

	w.Dialect.Format = cmp.Or(args.Get("output-format"), "text")
	w.Turn.Schema = args.Get("json-schema") != ""
	switch {
	case !slices.Contains([]string{"text", "json", "stream-json"}, w.Dialect.Format):
		return nil, fmt.Errorf("unknown --output-format %q; use text, json or stream-json", w.Dialect.Format)
	case w.Turn.Schema && w.Dialect.Format == "text" && w.Dialect.Name == "agy":
		// agy would refuse this itself, if it saw the caller's format.
		return nil, errors.New("text has no place for the output of --json-schema; add --output-format json")
	case w.Dialect.Format != "stream-json":
		args.Set("output-format", "stream-json")
		notes.Change("have agy print stream-json", "only its events show how a turn goes")
	}
	if in.Chat != nil {
		w.Dialect.OpenAI = dialect.OpenAI{Stream: in.Chat.Stream, UsageChunk: in.Chat.UsageChunk, Tools: in.Chat.Tools}
	}
	if w.Dialect.Name == "openai" && len(w.Dialect.OpenAI.Tools) > 0 {
		w.Turn.CheckAnswer = func(answer string) error { return openai.CheckCalls(answer, in.Chat.Tools) }
	}
	if spec.Question != nil {
		w.Turn.CheckAnswer = spec.Question.Check
	}
	w.Turn.Prompt, w.Turn.Slash = sent.stdin, spec.Kind == agy.Slash || spec.fedCommand
	w.Turn.Resume, w.Turn.Home, w.Turn.LogFile = args.Get("conversation"), spec.home, args.Get("log-file")
	w.Turn.MustOpen, w.Turn.Flags = sent.messageFile, flagNames(spec.Settings)
	// Plain text has no place for the model or the wrap field.
	if w.Dialect.Format != "text" || w.Dialect.Name != "agy" {
		w.Turn.Model, w.Turn.Measure = cmp.Or(args.Get("model"), spec.savedModel()), w.Dialect.Name != "openai"
	}
	w.Turn.ContextLimit = spec.Settings.ContextLimit
	w.Dialect.Schema, w.Dialect.Model = w.Turn.Schema, w.Turn.Model
	if w.Dialect.Name == "gemini" || w.Dialect.Name == "openclaw" {
		w.Dialect.SignIn, _ = spec.SignIn()
	}
	if w.Dialect.Name == "openclaw" {
		w.Dialect.OpenClaw = dialect.OpenClaw{Data: spec.home.Data, CapsFail: !policy.ProvenOrRenewable(spec.Env.StateDir(), spec.prober)}
	}

	var err error
	w.models, w.Recovery, err = planRecovery(spec, in, sent.images > 0, args, notes)
	w.sent, w.Turn.Fresh = sent.text, chosen.replaces
	w.Turn.MayRetry = w.Recovery.On()
	w.Turn.Unattended = w.Turn.Check || w.Turn.MayRetry
	return &w, err
}

// flagNames returns the names of the wrapper's flags and agy's.
func flagNames(s *settings.Settings) (names []string) {
	for _, setting := range s.All() {
		names = append(names, setting.Name)
	}
	for _, flag := range agy.Flags() {
		names = append(names, flag.Name)
	}
	return names
}

// watchSettings returns the part of a watch that the settings decide, and names the
// first of them that asks for one.
func watchSettings(spec Spec) (w Watch, why string) {
	s := spec.Settings
	w = Watch{Turn: turn.Turn{Stream: spec.Kind == agy.StreamInput, Fed: spec.Fed}, Dialect: dialect.Options{Name: "agy"}}
	watching := []settings.Step{settings.SuperviseStep, settings.RetryStep, settings.RecoverStep, settings.BudgetStep}
	for _, setting := range s.All() {
		if !slices.Contains(watching, setting.Needs) || !setting.Asks() || whyNot(spec.rowOf(), setting) != "" {
			continue
		}
		why = cmp.Or(why, setting.Name+" is set by "+setting.Origin.Where())
		// These act on the verdict, so their caller gets it, unless they said no.
		if setting.Needs == settings.RecoverStep || setting.Needs == settings.BudgetStep {
			w.Turn.Check = w.Turn.Check || !s.Given("check")
		}
		switch setting.Name {
		case "dialect":
			w.Dialect.Name, w.Turn.Check = s.Dialect, true
			// Only the caller of this run can know that it reads the result.
			w.InBand = !s.Check && s.Origin("check").Source == settings.Flag
		case "check":
			w.Turn.Check = true
		case "start-timeout":
			w.Turn.StartTimeout = s.StartTimeout
		case "idle-timeout":
			w.Turn.IdleTimeout = s.IdleTimeout
		case "heartbeat":
			w.Heartbeat = s.Heartbeat
		case "max-steps", "max-tokens", "max-cost":
			w.Turn.Budget = turn.Spending{Calls: s.MaxSteps, Tokens: s.MaxTokens, Cost: s.MaxCost}
		}
	}
	return w, why
}
