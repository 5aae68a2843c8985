package narrate

import (
	"fmt"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/view"
)

// Footer returns the lines that give a turn's model, tokens and cost, and the way to
// continue. A turn that used no tokens has none.
func (n *Narrator) Footer(o *turn.Outcome) (lines []string) {
	if o.Usage == (agy.Usage{}) {
		return nil
	}
	tokens := view.Count(o.Usage.Input) + " tokens in, "
	if o.Usage.CacheRead > 0 {
		tokens += view.Count(o.Usage.CacheRead) + " cached, "
	}
	tokens += view.Count(o.Usage.Output) + " out"
	const between = " · "
	for _, part := range []string{text.Line(o.Model), tokens, cost(o.Cost), text.Line(n.wayOn(o))} {
		switch last := len(lines) - 1; {
		case part == "":
		case last >= 0 && (n.Screen.Width == 0 || view.Width(lines[last]+between+part) < n.Screen.Width):
			lines[last] += between + part
		default:
			lines = append(lines, part)
		}
	}
	for i, line := range lines {
		lines[i] = n.Screen.Paint(view.Dim, line)
	}
	return lines
}

// cost has no unit, since [prices] has none.
func cost(amount *float64) string {
	switch {
	case amount == nil:
		return ""
	case *amount > 0 && *amount < 0.0001:
		return "cost <0.0001"
	}
	return fmt.Sprintf("cost %.4f", *amount)
}

// wayOn returns the command that continues the turn's conversation, or "" if none can.
func (n *Narrator) wayOn(o *turn.Outcome) string {
	const shortID = 8
	s := n.Settings
	forkFailed := settings.Fork.In(s) != "" && o.Verdict != turn.OK
	if o.Conversation == "" || settings.Ephemeral.In(s) || settings.OnlyTools.In(s) != nil || forkFailed {
		return ""
	}
	if name := settings.Session.In(s); name != "" {
		return "continue: " + n.Command + " --session " + text.ShellQuote(name)
	}
	return "continue: " + n.Command + " -r " + text.ShellQuote(text.Head(o.Conversation, shortID))
}
