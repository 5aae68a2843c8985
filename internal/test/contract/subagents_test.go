package contract

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/gemini"
)

func init() {
	waits := agy.Version{1, 5, 0} // An earlier agy may exit before a report has come.
	add(
		trial{name: "report-sender", run: reportSender, since: waits, breaks: []string{"report-sender", "reminder-sender"}},
		trial{name: "report-each", run: reportEach, since: waits},
		trial{name: "wake-subagent", run: wakeSubagent, since: waits},
		trial{name: "subagent-parent", run: subagentParent, since: waits},
	)
}

// The words by which the model of [lab.delegate] tells its parts apart.
const (
	errand, secondErrand      = "Count the birds", "Count them once more"
	firstReport, secondReport = "There are five", "There are six"
)

// countCalls returns how many calls the model has made of tools with the word in their name.
func countCalls(r *gemini.Request, word string) (n int) {
	for _, c := range r.Contents {
		for _, part := range c.Parts {
			if part.Call != nil && strings.Contains(part.Call.Name, word) {
				n++
			}
		}
	}
	return n
}

func sendMessage(recipient, text string) gemini.Reply {
	return gemini.Do(gemini.Call{Tool: []string{"send_message"}, Args: []gemini.Arg{gemini.Named(recipient, "Recipient"), gemini.Named(text, "Message")}})
}

// subagents returns the ids that the stream has named.
func (p *process) subagents() (ids []string) {
	for _, s := range p.steps("subagent", "DONE") {
		for _, started := range s.Started.Subagents {
			ids = append(ids, started.ID)
		}
	}
	return ids
}

// delegate runs a turn that starts subagents, each of which reports. With again, the first is
// then sent a second errand.
func (l *lab) delegate(subagents int, again bool) *process {
	type subagent struct{ TypeName, Role, Prompt string }
	start := gemini.Call{Tool: []string{"invoke_subagent"},
		Args: []gemini.Arg{gemini.Named(slices.Repeat([]subagent{{"self", "Counter", errand}}, subagents), "Subagents")}}
	var p *process
	started := newHold() // Until it is released, the ids may not have been read.
	p = l.prepare(func(ctx context.Context, r *gemini.Request) gemini.Reply {
		isSubagent, sent := mentions(r, errand), countCalls(r, "send_message")
		if !isSubagent && countCalls(r, "subagent") == 0 {
			return gemini.Do(start)
		}
		started.wait(ctx)
		switch {
		case isSubagent && sent == 0:
			return sendMessage(p.conversation(), firstReport)
		case isSubagent && sent == 1 && mentions(r, secondErrand):
			return sendMessage(p.conversation(), secondReport)
		case !isSubagent && again && sent == 0 && mentions(r, firstReport) && p.subagents() != nil:
			return sendMessage(p.subagents()[0], secondErrand)
		}
		return gemini.Say("That is all for now.")
	}, headless(skipPermissions, "-p", "Delegate.")...)
	p.start().await(l.patience+time.Minute, func() bool { return p.subagents() != nil })
	started.release()
	l.control(p.wait().worked() && len(p.subagents()) == subagents, "the subagents did not start: %s", p)
	return p
}

// messages returns the stored text of each system message in the stream.
func (l *lab) messages(p *process) (texts []string) {
	for _, s := range p.steps("system_message", "DONE") {
		texts = append(texts, lastOf(l.stored(p.conversation(), "SELECT step_payload FROM steps WHERE idx = ?", s.Index)).text(114, 1))
	}
	return texts
}

// sender returns the first that a message names, or "" for none or agy itself.
func sender(message string) string {
	if match := regexp.MustCompile(`\bsender=(\S+)`).FindStringSubmatch(message); match != nil && match[1] != "system" {
		return match[1]
	}
	return ""
}

func reportSender(l *lab) {
	p := l.delegate(1, false)
	messages, id := l.messages(p), p.subagents()[0]
	l.want(slices.ContainsFunc(messages, func(m string) bool { return strings.Contains(m, firstReport) }), "no system message has the report: %.200q", messages)
	for _, m := range messages {
		l.want(sender(m) == id || (sender(m) == "" && !strings.Contains(m, firstReport)), "the sender of %.200q is not as assumed", m)
	}
}

func reportEach(l *lab) {
	p := l.delegate(2, false)
	messages := l.messages(p)
	for _, id := range p.subagents() {
		l.want(slices.ContainsFunc(messages, func(m string) bool { return sender(m) == id }), "%s has no message of its own: %.200q", id, messages)
	}
}

func wakeSubagent(l *lab) {
	p := l.delegate(1, true)
	all := strings.Join(l.messages(p), "\n")
	l.control(strings.Contains(all, firstReport) && strings.Contains(p.stdout.String(), secondErrand), "the subagent did not report, or was sent no message: %s", p)
	l.want(strings.Contains(all, secondReport), "the turn ended without a second report")
}

func subagentParent(l *lab) {
	p := l.delegate(1, false)
	parent := lastOf(l.stored(p.subagents()[0], "SELECT data FROM trajectory_metadata_blob")).text(5)
	l.want(parent == p.conversation(), "field 5 of the subagent's metadata is %q", parent)
}
