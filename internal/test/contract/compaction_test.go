package contract

import (
	"context"
	"path/filepath"
	"slices"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/gemini"
)

func init() {
	add(
		trial{name: "compact", run: compact, since: agy.Version{1, 3, 5}},
		trial{name: "compaction-flag", run: compactionFlag, since: agy.Version{1, 3, 5}},
		trial{name: "ephemeral-message", run: ephemeralMessage},
		trial{name: "context-limit", run: contextLimit, since: agy.Version{1, 4, 7}},
	)
}

func summarize(context.Context, *gemini.Request) gemini.Reply {
	return gemini.Say("<summary>The user asked about birds.</summary>")
}

func (p *process) compacted() bool {
	return p.steps("checkpoint", "DONE") != nil && p.result().Status == "SUCCESS"
}

func compact(l *lab) {
	id := l.firstTurn()
	l.control(!l.turn(gemini.Script(), "And by day?", "--conversation", id).compacted(), "a plain turn has a checkpoint too")
	p := l.run(summarize, "/compact", "--conversation", id)
	l.want(p.compacted(), "by -p there was no checkpoint: %s", p)
	p = l.stream(summarize, "--conversation", l.firstTurn()).send("/compact").wait()
	l.want(p.compacted(), "as a stream event there was no checkpoint: %s", p)
}

func compactionFlag(l *lab) {
	id := l.firstTurn()
	unflagged := func() []blob {
		return slices.DeleteFunc(l.storedSteps(id, checkpoint), func(step blob) bool { return step.number(30, 9) == 1 })
	}
	l.want(len(unflagged()) == 0, "a plain turn stores a checkpoint without the title flag")
	p := l.run(summarize, "/compact", "--conversation", id)
	l.control(p.compacted(), "there was no compaction: %s", p)
	l.want(lastOf(unflagged()).text(30, 5) != "", "no checkpoint lacks the flag 30.9 and has a summary in 30.5")
}

func ephemeralMessage(l *lab) {
	const words = "The context is nearly full."
	hook := l.hook(`{"injectSteps":[{"ephemeralMessage":"` + words + `"}]}`)
	l.write(filepath.Join(l.addPlugin(l.home("config/plugins/guard")), "hooks.json"), beforeModel("guard", hook.line))
	p := l.turn(gemini.Script(), "Hello.")
	l.want(hook.ran(), "the plugin's hook did not run")
	l.want(p.times(words) > 0, "the message did not reach the model")
}

func contextLimit(l *lab) {
	p := l.turn(gemini.Script(), "Hello.")
	limit := lastOf(l.stored(p.conversation(), "SELECT data FROM executor_metadata ORDER BY idx")).number(10, 2, 5)
	l.want(limit == 256_000, "the limit of %s is %d", p.last().Model, limit)
}
