package contract

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/gemini"
)

func init() {
	add(
		trial{name: "early-init", run: earlyInit},
		trial{name: "thinking-stored", run: thinkingStored},
		trial{name: "fault-step", run: faultStep, breaks: []string{"fault-step", "cut-usage"}},
		trial{name: "structured-finish", run: structuredFinish},
		trial{name: "running-tool", run: runningTool, since: agy.Version{1, 4, 3}},
		trial{name: "print-timeout", run: printTimeout},
		trial{name: "error-status", run: errorStatus},
		trial{name: "old-error", run: oldError},
		trial{name: "resume-after-fault", run: resumeAfterFault, breaks: []string{"resume-unfinished", "model-switch"}},
		trial{name: "resume-after-sigterm", run: resumeAfterSigterm, breaks: []string{"resume-unfinished"}, unix: "signals"},
	)
}

func earlyInit(l *lab) {
	p := l.stream(gemini.Script())
	early := p.await(l.patience, func() bool { return p.conversation() != "" })
	l.control(p.send("Hello.").wait().worked(), "the turn did not work: %s", p)
	l.want(early, "init came only with the turn")
}

func thinkingStored(l *lab) {
	const thought = "The note may say."
	h := newHold()
	first := gemini.Reply{Thinking: thought, Calls: []gemini.Call{gemini.ReadFile(l.write(l.work("note.txt"), "Robins."))}}
	p := l.begin(h.before(1, gemini.Script(first)), "Read it.", skipPermissions)
	l.control(p.await(runLimit, func() bool { return p.steps("agent_response", "DONE") != nil }), "no response was finished: %s", p)
	stored := l.stored(p.conversation(), "SELECT step_payload FROM steps WHERE idx = ?", p.steps("agent_response", "DONE")[0].Index)
	l.want(strings.Contains(lastOf(stored).text(20, 3), thought), "field 20.3 of the finished step is %q", lastOf(stored).text(20, 3))
	h.release()
	p.wait()
}

func faultStep(l *lab) {
	var calls atomic.Int32
	p := l.run(func(context.Context, *gemini.Request) gemini.Reply {
		if calls.Add(1) == 1 {
			return gemini.Reply{Text: []string{"The first half"}, Cut: true}
		}
		return gemini.Say("The whole answer.")
	}, "Answer.")
	l.control(p.called(), "agy did not call the model: %s", p)
	l.want(p.steps("error_message") != nil, "a broken stream gave no error_message: %s", p)
	for _, s := range p.steps("agent_response", "DONE") {
		isWhole := strings.Contains(p.text(s.Index), "The whole answer.")
		l.want(isWhole == (s.Usage.Total > 0), "the response %q has %d tokens", p.text(s.Index), s.Usage.Total)
	}
	l.control(strings.Contains(p.reply(), "The whole answer."), "agy did not try again: %s", p)
}

func structuredFinish(l *lab) {
	flags := []string{"--json-schema", `{"type":"object","properties":{"bird":{"type":"string"}},"required":["bird"]}`}
	finish := func(bird string) gemini.Model {
		return gemini.Script(gemini.Do(gemini.Call{Tool: []string{"finish"}, Args: []gemini.Arg{gemini.Named(bird, "bird")}}))
	}
	first := l.turn(finish("owl"), "Name a bird.", flags...)
	l.control(strings.Contains(string(first.result().Structured), "owl"), "the first turn has no structured output: %s", first)
	second := l.turn(finish("lark"), "Name another.", append(flags, "--conversation", first.conversation())...)
	l.want(strings.Contains(string(second.result().Structured), "lark"), "the second turn's output is %s", second.result().Structured)
	l.want(second.steps("finish", "DONE") != nil, "the second turn has no finish step")
}

// command runs line where agy chooses, and waits so many milliseconds for it.
func command(line string, wait int) gemini.Call {
	return gemini.Call{Tool: []string{"command"}, Args: []gemini.Arg{gemini.Named(line, "CommandLine"), gemini.Named(wait, "WaitMsBeforeAsync")}}
}

// heldCommand returns a command that ends when h is released.
func (l *lab) heldCommand(h *hold) program {
	return l.program(commandArg, func(ctx context.Context, _ string) string {
		h.wait(ctx)
		return "Finished."
	})
}

func runningTool(l *lab) {
	h := newHold()
	slow, release := l.heldCommand(h), sync.OnceFunc(h.release)
	p := l.turn(func(ctx context.Context, r *gemini.Request) gemini.Reply {
		if r.Step() == 0 {
			return gemini.Do(command(slow.line, 100))
		}
		select { // The model has been called while the command runs.
		case <-h.reached:
		case <-ctx.Done():
		}
		release()
		return gemini.Say("It is running.")
	}, "Start it.", skipPermissions)
	ended := p.steps("tool", "DONE", "ERROR") != nil
	announced := regexp.MustCompile(`terminating \d+ (daemon|background) task`).MatchString(p.stderr.String())
	l.want(ended || announced, "the command's step stayed ACTIVE, and stderr is %.300q", p.stderr.String())
	l.found(ended, "agy waited for the command", "agy ended the command, and said so")
}

// silent is a model that never answers, with a hold that tells when it has been called.
func silent() (gemini.Model, *hold) {
	h := newHold()
	return h.before(0, gemini.Script()), h
}

func printTimeout(l *lab) {
	announced := func(p *process) bool {
		return p.result().Reason == "print_timeout" || regexp.MustCompile(`print timeout|timeout waiting for response`).MatchString(p.result().Error+p.stderr.String())
	}
	l.control(!announced(l.turn(gemini.Script(), "Hello.", "--print-timeout", "5m")), "a turn in time speaks of a timeout")
	model, _ := silent()
	p := l.run(model, "Hello.", "--print-timeout", l.pause(5*time.Second, 200*time.Millisecond).String())
	l.want(announced(p), "nothing tells of the timeout: %s", p)
}

func errorStatus(l *lab) {
	l.firstTurn()
	// They run together, since agy spends minutes on a 429 and on a 503.
	runs := map[int]*process{}
	statuses := []int{400, 401, 403, 404, 429, 500, 503}
	for _, status := range statuses {
		runs[status] = l.begin(gemini.Script(gemini.Fail(status, "This request is made to fail.")), "Fail.")
	}
	for _, status := range statuses {
		p := runs[status].wait()
		l.control(p.called(), "agy did not call the model: %s", p)
		named := regexp.MustCompile(fmt.Sprintf(`("error_code": ?|\(code |Error )%d\b`, status))
		l.want(p.result().Status == "ERROR" && named.MatchString(p.result().Error+p.stderr.String()), "the status %d is not reported: %s", status, p)
	}
}

// failedTurn adds a turn that the API refuses to a conversation.
func (l *lab) failedTurn(id string) *process {
	p := l.run(gemini.Script(gemini.Fail(400, "This request is made to fail.")), "Fail.", "--conversation", id)
	l.control(p.called() && p.result().Status == "ERROR", "the turn did not fail: %s", p)
	return p
}

func oldError(l *lab) {
	showsFault := func(p *process) bool {
		return p.steps("error_message") != nil || strings.Contains(p.stderr.String(), "AGY_ERROR")
	}
	id := l.firstTurn()
	l.control(showsFault(l.failedTurn(id)), "even a new error has neither a step nor an AGY_ERROR line")
	p := l.run(gemini.Script(), "Try again.", "--conversation", id)
	l.control(p.reply() == "Done.", "the next turn has no answer: %s", p)
	l.want(!showsFault(p), "the next turn shows the old error as a new one: %s", p)
	l.found(p.result().Status == "ERROR", "the next result repeats the error", "the next result is a success")
}

// models returns the ids that agy lists.
func (l *lab) models(flags ...string) (ids []string) {
	for line := range strings.Lines(l.prepare(gemini.Script(), append(flags, "models")...).start().wait().stdout.String()) {
		if id, _, hasLabel := strings.Cut(line, "\t"); hasLabel {
			ids = append(ids, id)
		}
	}
	return ids
}

// model returns a listed model that fits.
func (l *lab) model(fits func(id string) bool) string {
	ids := l.models()
	at := slices.IndexFunc(ids, fits)
	l.control(at >= 0, "agy lists no model that the case can use: %q", ids)
	return ids[at]
}

func resumeAfterFault(l *lab) {
	id := l.firstTurn()
	before := l.failedTurn(id).last().Model
	// The name in a request need not be the listed id, so take one of another line.
	other := l.model(func(id string) bool { return strings.Contains(id, "flash") != strings.Contains(before, "flash") })
	p := l.run(gemini.Script(), "Try again.", "--conversation", id, "--model", other)
	l.want(p.resumed(id) && p.reply() == "Done.", "the conversation did not go on: %s", p)
	l.want(p.last().Model != before, "--model %s still called %s", other, before)
}

func resumeAfterSigterm(l *lab) {
	id := l.firstTurn()
	model, called := silent()
	stopped := l.begin(model, "And by day?", "--conversation", id).reach(called)
	l.check(stopped.cmd.Process.Signal(syscall.SIGTERM))
	stopped.endsInTime()
	stopped.stop()
	p := l.run(gemini.Script(), "Try again.", "--conversation", id)
	l.want(p.resumed(id) && p.reply() == "Done.", "the conversation did not go on: %s", p)
}
