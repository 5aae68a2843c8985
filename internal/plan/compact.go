package plan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/recovery"
)

const compactCommand = "/compact"

// A Compaction is a turn of /compact that comes before the caller's. The effects of
// the process must be applied before it. Those of the caller's turn must not, since
// that is planned again from [Spec.AfterCompaction].
type Compaction struct {
	// Plan has a Watch, and no effects.
	Plan
	Conversation string
	why          string
}

// Describe returns the zero Change for nil.
func (c *Compaction) Describe() note.Change {
	if c == nil {
		return note.Change{}
	}
	return note.Change{What: "have agy compact conversation " + c.Conversation + " first, and then plan the turn again", Why: c.why}
}

// AfterCompaction returns spec for planning the turn again. The environment of c's
// command must be as the effects of the process have left it.
func (spec Spec) AfterCompaction(c *Compaction) Spec {
	spec.env = c.Command.Env
	return spec.applied().Continuing(c.Conversation, nil) // Under -c, another may have become the latest.
}

// planCompaction returns the compaction that is due before the turn p, or nil.
func planCompaction(spec Spec, in prompt.Input, p Plan, notes *note.List) *Compaction {
	s := spec.Settings
	if s.CompactAt == 0 || !spec.takes(settings.CompactStep) || !fillsContext(spec, in) {
		return nil
	}
	id := p.args.Get("conversation")
	copying := spec.fork.from != "" && id == spec.fork.to
	if copying {
		id = spec.fork.from
	}
	if spec.home.Data == "" || !catalog.Exists(spec.home.Data, id) {
		return nil
	}
	w, err := catalog.Catalog{Root: spec.home.Data, ContextLimit: s.ContextLimit}.Window(id)
	switch {
	case err != nil:
		notes.Warnf("cannot measure conversation %s, so it is not compacted: %v", id, err)
		return nil
	case w.Tokens > 0 && w.Limit == 0:
		notes.Warnf("%s has no effect: agy has stored no limit for conversation %s; give one with context-limit", s.Named("compact-at"), id)
		return nil
	case w.Tokens == 0 || w.Tokens*100 < s.CompactAt*w.Limit || spec.cannotCompact() != "":
		return nil
	case copying:
		notes.Warnf("%s has no effect on a fork's first turn, though its context is at %d%%", s.Named("compact-at"), w.Tokens*100/w.Limit)
		return nil
	}
	c := &Compaction{Conversation: id, Plan: Plan{Command: p.Command, args: compactionArgs(spec, p), trail: p.trail}}
	c.why = fmt.Sprintf("its context is at %d%%, and %s is %d", w.Tokens*100/w.Limit, s.Named("compact-at"), s.CompactAt)
	c.Watch = compactionWatch(spec, p.Watch, c)
	return c
}

// fillsContext reports whether in is a turn for the model, other than /compact itself.
func fillsContext(spec Spec, in prompt.Input) bool {
	if spec.Kind == agy.Slash || spec.fedCommand {
		command := agy.SlashCommand(in.Message)
		return command != compactCommand && !agy.AnswersItself(command)
	}
	return !spec.Fed || in.Event != nil
}

// cannotCompact returns why agy would take /compact for a message to the model, or "".
func (spec Spec) cannotCompact() string {
	effective, _ := spec.config.Effective() // agy will say what is wrong.
	if effective.SlashCommandsOff() {
		return "agy's settings have disableSlashCommands"
	}
	if version := spec.prober.Version(); version.Lacks(agy.CompactCommand) {
		return fmt.Sprintf("agy has %s from %s on, and this is %s", compactCommand, agy.CompactCommand.Since(), version)
	}
	return ""
}

// compactionArgs returns the arguments of the turn p, less what is for its prompt and
// its answer. Those of a fed turn stay as they are if they can, so that its agy does.
func compactionArgs(spec Spec, p Plan) *agy.Args {
	args := p.args.Clone()
	args.Remove("disable-slash-commands") // It is for the caller's text.
	for _, e := range p.Effects[len(spec.Effects):] {
		if create, ok := e.(createFolder); ok {
			args.Flags = slices.DeleteFunc(args.Flags, func(f agy.Flag) bool { return f.Name == "add-dir" && f.Value == create.folder.Path })
		}
	}
	if !spec.Fed {
		args.Remove("input-format", "json-schema")
		args.Set("output-format", "stream-json")
		args.Set("print", compactCommand)
	}
	return args
}

// compactionWatch returns how c is followed, given the watch of the caller's turn or nil.
func compactionWatch(spec Spec, of *Watch, c *Compaction) *Watch {
	of = cmp.Or(of, &Watch{models: []model{{}}, Recovery: recovery.Policy{Models: []recovery.Model{{}}}})
	w := &Watch{Dialect: of.Dialect, Heartbeat: of.Heartbeat, Recovery: of.Recovery, models: of.models}
	w.Turn = turn.Turn{
		Stream: spec.Fed, Fed: spec.Fed, Resume: c.Conversation, Slash: true, Check: true, Measure: true, Unattended: true,
		StartTimeout: of.Turn.StartTimeout, IdleTimeout: of.Turn.IdleTimeout, Home: spec.home, LogFile: c.args.Get("log-file"),
	}
	if spec.Fed {
		w.Turn.Prompt = agy.UserEvent(compactCommand)
	}
	// To write the summary the model opens its transcript, even if a host runs all other tools.
	transcripts := filepath.Join(spec.home.Data, "brain", c.Conversation, ".system_generated", "logs")
	w.Turn.Watch, _ = spec.Grant.Watch(spec.workspaces(c.args), transcripts)
	return w
}

// contextWanting is [Spec.wanting] for compact-at and context-limit.
func (spec Spec) contextWanting(name string, in prompt.Input, args *agy.Args) string {
	if name == "context-limit" {
		w, _ := watchSettings(spec)
		compacts := spec.Settings.CompactAt > 0 && spec.takes(settings.CompactStep)
		if w.Turn.Check || compacts || spec.wanting("context-warn", in, args) == "" {
			return ""
		}
		return "the context guard is not installed, and the run is neither checked nor under compact-at"
	}
	if why := spec.resumeWanting(name, in, args); why != "" && !spec.Fed {
		return why
	}
	return spec.cannotCompact()
}
