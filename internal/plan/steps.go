package plan

import (
	"cmp"
	"slices"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/thread"
	"agy-wrap/session"
)

// turnSteps are what the steps of a kind of run make of a turn.
type turnSteps struct {
	line   commandLine
	chosen thread.Conversation
	// grant is the process's, as it holds for the turn's agent.
	grant policy.Grant
	// judged is the conversation whose agent was judged, or "".
	judged  string
	lean    *leanTurn
	sent    delivery
	watch   *Watch
	effects []effect.Effect
	// outlive is why the wrapper must outlive agy, or "".
	outlive string
}

// takeSteps chooses the turn's model and conversation, prepares its prompt, and decides
// whether the wrapper follows it.
func takeSteps(spec Spec, in turnInput, notes *note.List) (st turnSteps, err error) {
	args, wish := spec.Grant.Args, callersWish(spec, in.prompt.Chat)
	st.line = commandLine{process: args, model: wish.model, conversation: conversation{id: args.Get("conversation")}}
	switch {
	case !spec.takes(settings.ModelStep):
		st.outlive = spec.cleansUp
		return st, nil
	case in.opening != nil:
		st.line.model = in.opening.models[0].model
	default:
		wish = wish.remembering(spec, in.thread, notes)
		if st.line.model, err = wish.resolve(spec, notes); err != nil {
			return st, err
		}
	}
	s := spec.Settings
	openClaw := spec.isOpenClawTurn() && (settings.Session.In(s) != "" || !in.thread.Named()) // No host gives -r a name.
	if openClaw {
		s = s.Clone() // The process's own settings stay as they are.
		s.UseOpenClawDefaults()
		in.prompt = withoutUnusableImages(spec, in.prompt, st.line.model, notes)
	}
	timeout, maxResume := settings.DefaultTimeout.In(s), settings.MaxResumeBytes.In(s)
	options := promptOptions(spec, in.slash, notes)
	want := thread.Turn{
		MaxBytes: maxResume, StartsModel: startsModel(spec, in.prompt), KeepsID: openClaw || spec.Fed,
		Learn: func(traits session.Traits) session.Traits { return wish.learn(traits, st.line.model) },
	}
	untouched := spec.Fed && (in.slash || in.prompt.Source == prompt.Nowhere) // A command, or the opening of the stream.
	if spec.takes(settings.RewriteStep) && !untouched {
		want.Prompt, want.Options = &in.prompt, options
	}
	st.chosen, err = in.thread.Choose(want, notes)
	defer st.chosen.Close()
	if err != nil {
		return st, err
	}
	if spec.takes(settings.ResumeStep) {
		st.line.conversation = toResume(args, st.chosen, notes)
	}
	st.line.logFile = ownLog(spec, in.thread, notes)
	if st.lean, err = planLean(spec, in, st.chosen, options, notes); err != nil {
		return st, err
	}
	if st.lean == nil {
		st.judged = st.chosen.StepsOf
	} else {
		st.line.agent, st.line.agentFolder = st.lean.agent.Name, st.lean.folder.folder.Path
		options = options.ForLean(st.lean.agent.Instructions)
	}
	if st.grant, err = spec.agents.Judge(spec.Grant, st.judged, notes); err != nil {
		return st, err
	}
	if !spec.takes(settings.TimeoutStep) {
		timeout = 0
	}
	st.line.timeout, options.Recap = printTimeout(args, timeout, notes), st.chosen.Recap
	if st.sent, err = deliver(spec, in.prompt, st.chosen.Past(), options, st.line, notes); err != nil {
		return st, err
	}
	st.line.prompt, st.line.folders = st.sent.route, st.sent.added
	st.effects = slices.Concat(in.thread.Effects(), st.sent.effects, st.chosen.Effects)
	st.outlive = cmp.Or(spec.cleansUp, whyOutlive(in.thread))
	if st.sent.folder != nil || st.lean != nil {
		st.outlive = folderMustGo
	}
	if spec.takes(settings.SuperviseStep) {
		st.watch, err = planWatch(spec, in, wish, st, notes)
		st.line.events = st.watch != nil
	}
	if spec.Fed && err == nil {
		st.watch.Turn.SizeCap = maxResume
	}
	return st, err
}

// printTimeout returns the --print-timeout that mends the one in args, or is usual if they have
// none. It returns "" to change nothing.
func printTimeout(args *agy.Args, usual time.Duration, notes *note.List) string {
	limit, given := args.Lookup("print-timeout")
	switch {
	case given && settings.WithUnit(limit) != limit:
		notes.Change("read --print-timeout "+limit+" as seconds", "agy refuses a number without a unit")
		return settings.WithUnit(limit)
	case !given && usual > 0:
		notes.Change("add --print-timeout "+usual.String(), "agy would otherwise wait for ever")
		return usual.String()
	}
	return ""
}
