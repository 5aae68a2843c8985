package plan

import (
	"cmp"
	"fmt"

	"agy-wrap/catalog"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/recovery"
)

const compactCommand = "/compact"

// A Compaction is a turn of /compact that comes before the caller's. The effects of
// the process must be applied before it. Those of the caller's turn must not, since
// that is planned again by [NextTurn].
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

// planCompaction returns the compaction that is due before the turn p, or nil.
func planCompaction(spec Spec, in turnInput, st turnSteps, p Plan, notes *note.List) *Compaction {
	s := spec.Settings
	if settings.CompactAt.In(s) == 0 || !spec.takes(settings.CompactStep) || !fillsContext(spec, in) {
		return nil
	}
	id := st.chosen.StepsOf
	copying := id != p.line.conversation.id
	if id == "" {
		return nil
	}
	w, err := catalog.Catalog{Root: spec.home.Data, ContextLimit: settings.ContextLimit.In(s)}.Window(id)
	switch {
	case err != nil:
		notes.Warnf("cannot measure conversation %s, so it is not compacted: %v", id, err)
		return nil
	case w.Tokens > 0 && w.Limit == 0:
		notes.Warnf("%s has no effect: agy has stored no limit for conversation %s; give one with context-limit", settings.CompactAt.Named(s), id)
		return nil
	case w.Tokens == 0 || w.Percent() < settings.CompactAt.In(s):
		return nil
	}
	switch why := cannotCompact(spec); {
	case why != "":
		notes.Warnf("%s has no effect: %s", settings.CompactAt.Named(s), why)
		return nil
	case copying:
		notes.Warnf("%s has no effect on a fork's first turn, though its context is at %d%%", settings.CompactAt.Named(s), w.Percent())
		return nil
	}
	// A fed turn's arguments stay as they are if they can, so that its agy does.
	line := p.line
	line.compacts, line.events, line.folders = true, true, nil
	if !spec.Fed {
		line.prompt = promptRoute{flag: "print", text: compactCommand}
	}
	c := &Compaction{Conversation: id, Plan: Plan{Command: p.Command, line: line, trail: p.trail}}
	c.why = fmt.Sprintf("its context is at %d%%, and %s is %d", w.Percent(), settings.CompactAt.Named(s), settings.CompactAt.In(s))
	c.Watch = compactionWatch(spec, st, c)
	return c
}

// fillsContext reports whether in is a turn for the model, other than /compact itself.
func fillsContext(spec Spec, in turnInput) bool {
	if in.slash {
		command := agy.SlashCommand(in.prompt.Message)
		return command != compactCommand && !agy.AnswersItself(command)
	}
	return !spec.Fed || in.prompt.Event != nil
}

// cannotCompact returns why agy would take /compact for a message to the model, or "".
func cannotCompact(spec Spec) string {
	effective, _ := spec.config.Effective() // agy will say what is wrong.
	if effective.SlashCommandsOff() {
		return "agy's settings have disableSlashCommands"
	}
	if version := spec.prober.Version(); version.Lacks(agy.CompactCommand) {
		return fmt.Sprintf("agy has %s from %s on, and this is %s", compactCommand, agy.CompactCommand.Since(), version)
	}
	return ""
}

// compactionWatch returns how c is followed, given the steps of the caller's turn.
func compactionWatch(spec Spec, st turnSteps, c *Compaction) *Watch {
	of := cmp.Or(st.watch, &Watch{models: []pricedModel{{model: st.line.model}}, Recovery: recovery.Policy{Models: []recovery.Model{{}}}})
	w := &Watch{Dialect: of.Dialect, Heartbeat: of.Heartbeat, Recovery: of.Recovery, models: of.models}
	w.Turn = turn.Turn{
		Stream: spec.Fed, Fed: spec.Fed, Resume: c.Conversation, Slash: true, Check: true, Measure: true, Unattended: true,
		StartTimeout: of.Turn.StartTimeout, IdleTimeout: of.Turn.IdleTimeout, Home: spec.home, LogFile: cmp.Or(c.line.logFile, c.line.process.Get("log-file")),
	}
	if spec.Fed {
		w.Turn.Prompt = agy.UserEvent(compactCommand)
	}
	// To write the summary the model opens its transcript, even if a host runs all other tools.
	transcripts := datadir.Logs(spec.home.Data, c.Conversation)
	w.Turn.Watch, _ = st.grant.Watch(spec.folders.workspaces(), transcripts)
	return w
}
