package cli

import (
	"strings"
	"testing"

	"agy-wrap/internal/ask"
	"agy-wrap/internal/test/testkit"
	"agy-wrap/internal/view"
)

func TestHelpFits80Columns(t *testing.T) {
	t.Parallel()
	topics := append(commandNames(), "")
	for _, node := range commandTree().Leaves(false) {
		topics = append(topics, commandName(node))
	}
	h := testkit.User(t)
	h.Env = h.Env.With("COLUMNS", "200")
	for _, topic := range topics {
		help := h.Must(t, 0, "", strings.Fields("help "+topic)...).Stdout
		if !strings.Contains(help, "agy-wrap "+topic) {
			t.Errorf("help %s is about something else: %.80q", topic, help)
		}
		for line := range strings.SplitSeq(help, "\n") {
			if view.Width(line) > 80 {
				t.Errorf("help %s has the line %q", topic, line)
			}
		}
	}
}

func TestAskTakesTheFlagsOfItsHelp(t *testing.T) {
	node, _ := subcommand(commandTree(), "ask")
	for _, f := range node.Flags {
		spellings := []string{"--" + f.Name}
		if f.Short != 0 {
			spellings = append(spellings, "-"+string(f.Short))
		}
		for _, spelling := range spellings {
			argv := []string{spelling, "value", "word"}
			if f.IsBool() {
				argv = []string{spelling, "word"}
			}
			if line, err := ask.Parse(argv); err != nil || line.Question.Words != "word" {
				t.Errorf("%s: %+v, %v", spelling, line, err)
			}
		}
	}
}
