package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agy-wrap/effort"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/openai"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
)

// translateGeminiFlags rewrites the flags of a host that takes agy for Gemini CLI. It
// returns the approval mode, whose limits are for [policy.Decide] to enforce.
func translateGeminiFlags(args *agy.Args, notes *note.List) (mode string, err error) {
	for _, f := range slices.Clone(args.Flags) {
		switch {
		case f.Name == "yolo" || f.Name == "y":
			if f.Open || f.Value == "true" {
				mode = "yolo"
			}
		case f.Name == "approval-mode" && f.Value == "":
			return "", errors.New("--approval-mode needs a value; use default, auto_edit, yolo or plan")
		case f.Open:
			continue
		case f.Name == "approval-mode":
			mode = f.Value
		case f.Name == "m":
			args.Set("model", f.Value)
		case f.Name == "o":
			args.Set("output-format", f.Value)
		case f.Name == "include-directories":
			for dir := range strings.SplitSeq(f.Value, ",") {
				args.Add("add-dir", dir)
			}
		case f.Name == "conversation" && f.Value == "latest":
			args.Enable("continue")
		case f.Name != "sandbox" || f.Value != "none":
			continue
		}
		args.Drop(f)
		notes.Change("translate "+f.Spelling(), "it is Gemini CLI's")
	}
	switch mode {
	case "yolo":
		if args.Get("mode") != "plan" {
			args.Enable(agy.SkipFlag)
		}
	case "auto_edit":
		args.Set("mode", "accept-edits")
	case "plan":
		args.Set("mode", "plan")
	case "", "default":
	default:
		return "", fmt.Errorf("unknown --approval-mode %q; use default, auto_edit, yolo or plan", mode)
	}
	return mode, nil
}

// chooseModel leaves in args a --model and --effort that agy accepts. A chat
// request, which may be nil, fills in what the command line does not give.
func chooseModel(spec Spec, request *openai.Request, args *agy.Args, notes *note.List) error {
	s := spec.Settings
	want := effort.Request{Model: args.Get("model"), Effort: args.Get("effort"), Thinking: s.Thinking, TieUp: s.EffortTie == "up", Aliases: s.Aliases}
	if request != nil && request.Model != "" && want.Model == "" {
		want.Model = request.Model
		notes.Change("take the model from the request", "no --model is given")
	}
	if request != nil && request.Effort != "" && want.Effort == "" && s.Origin("thinking").Source != settings.Flag {
		want.Thinking = request.Effort
		if request.Effort == "none" {
			want.Thinking = "off"
		}
		notes.Change("take the thinking level from the request", "no --thinking or --effort is given")
	}
	if want.Model+want.Effort+want.Thinking == "" || spec.opening != nil {
		return nil
	}

	facts := spec.prober.Agy()
	facts.SavedModel = spec.savedModel
	got, err := effort.Resolve(want, facts)
	if err != nil {
		return err
	}
	if got.Model != args.Get("model") {
		args.Set("model", got.Model)
	}
	switch got.Effort {
	case want.Effort:
	case "":
		args.Remove("effort")
	default:
		args.Set("effort", got.Effort)
	}
	for _, c := range got.Changes {
		notes.Change(c.What, c.Why)
	}
	if got.Warning != "" {
		notes.Warnf("%s", got.Warning)
	}
	return nil
}

// savedModel returns the model that agy uses without --model, or "".
func (spec Spec) savedModel() string {
	effective, _ := spec.config.Effective() // agy will say what is wrong.
	return effective.Model
}

func checkTakesImages(spec Spec, args *agy.Args) error {
	model := cmp.Or(args.Get("model"), spec.savedModel())
	takes, known := effort.TakesImages(model)
	if known && !takes {
		return fmt.Errorf("the model %q reads only text; choose one that takes images (see agy-wrap families)", model)
	}
	return nil
}

// withoutUnusableImages leaves out the images that would fail the turn. OpenClaw attaches
// any image file that a message names.
func withoutUnusableImages(spec Spec, in prompt.Input, args *agy.Args, notes *note.List) prompt.Input {
	if in.ImageCount == 0 {
		return in
	}
	why := checkTakesImages(spec, args)
	if spec.Grant.Capped() {
		why = errors.New("a tool cap leaves agy no tool to open one")
	}
	if why != nil {
		notes.Warnf("the images are left out: %v", why)
		in.ImageCount, in.ImagesLeftOut = 0, true
	}
	return in
}

// limitTime mends --print-timeout, or adds one of usual if that is not 0.
func limitTime(args *agy.Args, usual time.Duration, notes *note.List) {
	limit, given := args.Lookup("print-timeout")
	switch {
	case given && settings.WithUnit(limit) != limit:
		args.Set("print-timeout", settings.WithUnit(limit))
		notes.Change("read --print-timeout "+limit+" as seconds", "agy refuses a number without a unit")
	case !given && usual > 0:
		args.Add("print-timeout", usual.String())
		notes.Change("add --print-timeout "+usual.String(), "agy would otherwise wait for ever")
	}
}

// setResumeFlag leaves in args one flag that resumes id, in the spelling that every
// agy knows, or none for "". It reports whether the flags had to change form.
func setResumeFlag(args *agy.Args, id string) (respelled bool) {
	given := slices.DeleteFunc(slices.Clone(args.Flags), func(f agy.Flag) bool { return f.Name != "conversation" && f.Name != "continue" })
	if id != "" && len(given) == 1 && strings.TrimLeft(given[0].Spelling(), "-") == "conversation" {
		args.Set("conversation", id)
		return false
	}
	args.Remove("conversation", "continue")
	if id != "" {
		args.Add("conversation", id)
	}
	return true
}
