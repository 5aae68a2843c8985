package cli

import (
	"strings"
	"testing"

	"agy-wrap/internal/ask"
	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/test/testkit"
)

func TestHelpFits80Columns(t *testing.T) {
	t.Parallel()
	parser, err := newApp(nil).parser()
	if err != nil {
		t.Fatal(err)
	}
	topics := append(commandNames(), "")
	for _, node := range parser.Model.Leaves(false) {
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
	parser, err := newApp(nil).parser()
	if err != nil {
		t.Fatal(err)
	}
	node, _ := subcommand(parser.Model.Node, "ask")
	for _, f := range node.Flags {
		spellings := []string{"--" + f.Name}
		if f.Short != 0 {
			spellings = append(spellings, "-"+string(f.Short))
		}
		for _, spelling := range spellings {
			if line, err := ask.Parse([]string{spelling, "value", "word"}); err != nil || line.Question.Words != "word" {
				t.Errorf("%s: %+v, %v", spelling, line, err)
			}
		}
	}
}
