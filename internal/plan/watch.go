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
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/turn/dialect"
)

// A Watch is how the wrapper follows a run whose events it reads.
type Watch struct {
	// Turn lacks its command, which effects may still change.
	Turn      turn.Turn
	Dialect   dialect.Options
	InBand    bool
	Heartbeat time.Duration
	Retries   int
}

// planWatch has agy stream its events if anything needs to see them, and returns
// nil otherwise. binds says that the conversation's id must be learned.
func planWatch(spec Spec, in prompt.Input, sent delivery, binds bool, args *agy.Args, notes *note.List) (*Watch, error) {
	w, asked := watchSettings(spec.Settings, spec.Kind == agy.StreamInput)
	var folder, why string
	if sent.folder != nil {
		folder = sent.folder.Path
	}
	w.Turn.Watch, why = spec.Grant.Watch(workspaces(args), folder)
	if binds {
		why = cmp.Or(why, "the id of the new conversation must be stored")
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
	w.Turn.Prompt, w.Turn.Slash = sent.stdin, spec.Kind == agy.Slash
	w.Turn.Resume, w.Turn.Home, w.Turn.LogFile = args.Get("conversation"), spec.home, args.Get("log-file")
	w.Turn.MustOpen, w.Turn.Flags = sent.messageFile, flagNames(spec.Settings)
	// Plain text has no place for the model or the wrap field.
	if w.Dialect.Format != "text" || w.Dialect.Name != "agy" {
		w.Turn.Model, w.Turn.Measure = plannedModel(spec, args), w.Dialect.Name != "openai"
	}
	w.Dialect.Schema, w.Dialect.Model = w.Turn.Schema, w.Turn.Model
	return &w, nil
}

// plannedModel returns the model that agy is given or has saved, or "".
func plannedModel(spec Spec, args *agy.Args) string {
	if model := args.Get("model"); model != "" {
		return model
	}
	saved, _ := spec.config.Effective() // agy reports settings that it cannot read.
	return saved.Model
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
func watchSettings(s *settings.Settings, stream bool) (w Watch, why string) {
	var used []string
	for _, setting := range []struct {
		name string
		on   bool
	}{
		{"dialect", s.Dialect != "agy"}, {"check", s.Check}, {"start-timeout", s.StartTimeout > 0},
		{"idle-timeout", s.IdleTimeout > 0}, {"heartbeat", s.Heartbeat > 0},
		{"retries", s.Retries > 0 && !stream}, // A stream on stdin cannot be sent a second time.
	} {
		// A host that feeds a long-lived agy has its own watch on it, so only a flag counts.
		if setting.on && (!stream || s.Origin(setting.name).Source == settings.Flag) {
			used = append(used, setting.name)
		}
	}
	w = Watch{Turn: turn.Turn{Stream: stream}, Dialect: dialect.Options{Name: "agy"}}
	for _, name := range used {
		why = cmp.Or(why, name+" is set by "+s.Origin(name).Where())
		switch name {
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
		case "retries":
			w.Retries = int(s.Retries)
		}
	}
	w.Turn.Unattended = w.Turn.Check || w.Retries > 0
	return w, why
}
