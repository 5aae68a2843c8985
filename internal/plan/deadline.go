package plan

import (
	"cmp"
	"time"

	"agy-wrap/internal/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/turn/dialect"
)

// Timeout returns the time that the whole run may take, or 0 for no limit.
func (c Call) Timeout() time.Duration {
	return valueOn(c.rowOf(), c.Settings, settings.Timeout)
}

// Unplanned returns a plan for a run whose time ran out during planning. It has no command, only
// enough of a Watch to report the timeout in the caller's format. in may be unread.
func Unplanned(c Call, in prompt.Input) Plan {
	w, _ := watchSettings(c, c.rowOf())
	args, usual := c.Args.Clone(), "text"
	if w.Dialect.Name == "gemini" {
		_, _ = translateGeminiFlags(args, new(note.List)) // Only the format is of use here.
		usual = "stream-json"
	}
	w.Dialect.Format = cmp.Or(args.Get("output-format"), usual)
	if in.Chat != nil {
		w.Dialect.OpenAI = dialect.OpenAI{Stream: in.Chat.Stream, UsageChunk: in.Chat.UsageChunk}
	}
	return Plan{Watch: &w, line: commandLine{process: args}}
}
