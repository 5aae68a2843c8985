package ask

import (
	"bytes"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/narrate"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/text"
	"agy-wrap/internal/turn"
)

// refusals tells the user of each tool that agy was not allowed, and of the way to allow it.
type refusals struct {
	// readOnly says that the run's own deny rules are in force, and byDefault that the
	// user did not ask for them.
	readOnly, byDefault bool
	// latest is the last tool of the turn, with the parameters that any of its steps showed.
	latest *agy.Step
	said   []string
}

// see returns a message if step is that of a tool which a deny rule has stopped, or "".
func (r *refusals) see(step *agy.Step) string {
	call := *step
	if r.latest != nil && r.latest.Index == step.Index && len(step.Tool.Parameters) == 0 {
		call.Tool.Parameters = r.latest.Tool.Parameters
	}
	call.Tool.Parameters = bytes.Clone(call.Tool.Parameters)
	r.latest = &call
	if turn.RefusedBy(step) != "rule" {
		return ""
	}
	action, _ := policy.RuleFor(&call)
	switch {
	case !r.readOnly || strings.HasPrefix(action, "read_"):
		return r.once(narrate.Describe(&call) + " was refused by a deny rule")
	case r.byDefault:
		return r.once(narrate.Describe(&call) + " was refused, since ask only reads; to allow it, add " + flagFor(&call))
	}
	return r.once(narrate.Describe(&call) + " was refused; to allow it, replace read-only with --permissions settings, and add " + flagFor(&call))
}

// atEnd returns a message if the turn ended at a tool that agy would have had to ask for, or "".
func (r *refusals) atEnd(o *turn.Outcome) string {
	if o.Verdict != turn.Denied || o.Forbidden != nil || r.latest == nil {
		return ""
	}
	return narrate.Describe(r.latest) + " was refused; to allow it, add " + flagFor(r.latest)
}

func (r *refusals) once(message string) string {
	const most = 20
	if len(r.said) >= most || slices.Contains(r.said, message) {
		return ""
	}
	r.said = append(r.said, message)
	return message
}

// flagFor returns the flag that allows a call, as a shell takes it.
func flagFor(call *agy.Step) string {
	const longest = 200
	action, target := policy.RuleFor(call)
	// A rule names a command by its first words, and takes no pattern.
	if action == "command" && (len(target) > longest || strings.ContainsAny(target, "*\n\t()")) {
		target, _, _ = strings.Cut(strings.TrimSpace(target), " ")
	}
	rule := action + "(" + target + ")"
	if policy.CheckRule(rule) != nil {
		return "--permissions skip"
	}
	return "--allow " + text.ShellQuote(rule)
}
