// Package narrate tells a person on stderr how a turn goes: a line for each tool, and a footer.
package narrate

import (
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
	"agy-wrap/internal/turn"
	"agy-wrap/internal/view"
)

// A Narrator words the course of a run's turns, as lines for its screen.
type Narrator struct {
	Screen   view.Screen
	Settings *settings.Settings
	// Command is the one that takes the next turn, such as "agy-wrap ask".
	Command string

	// calls are the tools of this turn that have a line, and latest the last of them.
	calls  map[stepID]*call
	latest *call
}

type stepID struct {
	conversation string
	index        int
}

type call struct {
	words string
	// marked says that it has a second line, of how it went wrong.
	marked bool
}

// Tool returns the lines that are due at a tool's step: one when it starts, and one if it fails.
func (n *Narrator) Tool(step *agy.Step) (lines []string) {
	id := stepID{step.ConversationID, step.Index}
	c := n.calls[id]
	if c == nil {
		if n.calls == nil {
			n.calls = map[stepID]*call{}
		}
		c = &call{words: Describe(step)}
		n.calls[id], n.latest = c, c
		lines = append(lines, n.line(view.Dim, "> "+c.words))
	}
	switch failure, by := string(step.Tool.Error), turn.RefusedBy(step); {
	case by == "rule":
		return append(lines, n.mark(c, "refused")...)
	case by == "hook":
		return append(lines, n.mark(c, "refused: "+oneLine(failure))...)
	case failure != "" || step.State == agy.Failed:
		return append(lines, n.mark(c, strings.TrimSuffix("failed: "+oneLine(failure), ": "))...)
	}
	return lines
}

// End ends a turn. It returns a line if that stopped at a tool which agy was not allowed,
// whose step looks like one that worked.
func (n *Narrator) End(o *turn.Outcome) (lines []string) {
	if o.Verdict == turn.Denied && o.Forbidden == nil && n.latest != nil {
		lines = n.mark(n.latest, "refused")
	}
	n.calls, n.latest = nil, nil
	return lines
}

func (n *Narrator) mark(c *call, what string) []string {
	if c.marked {
		return nil
	}
	if c.marked = true; c != n.latest {
		what = c.words + " " + what
	}
	return []string{n.line(view.Red, "  ✗ "+what)}
}

func (n *Narrator) line(style view.Style, words string) string {
	return n.Screen.Paint(style, n.Screen.Fit(words, 1))
}

// Describe returns a tool's name and what it works on, as one harmless line.
func Describe(step *agy.Step) string {
	parameters := rawjson.ParseObject(step.Tool.Parameters)
	for _, key := range []string{"CommandLine", "Path", "TargetFile", "AbsolutePath", "Url", "query", "Query", "Pattern", "DirectoryPath", "ToolName"} {
		if subject := parameters.Text(key); subject != "" {
			return oneLine(step.Name() + " " + subject)
		}
	}
	return oneLine(step.Name())
}

func oneLine(s string) string {
	const longest = 500
	return text.Line(strings.Join(strings.Fields(text.Head(s, longest)), " "))
}
