package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/serve"
	"agy-wrap/internal/test/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// commandsBelow returns the commands that the help of a command lists, down to those that run.
func commandsBelow(t *testing.T, h *testkit.Home, command string) (all []string) {
	t.Helper()
	help := h.Must(t, 0, "", append([]string{"help"}, strings.Fields(command)...)...).Stdout
	_, list, isGroup := strings.Cut(help, "\nCommands:\n")
	if !isGroup || command == "help" {
		return []string{command}
	}
	list, _, _ = strings.Cut(list, "\n\n")
	for _, m := range regexp.MustCompile(`(?m)^  (\S+(?: \S+)?)  `).FindAllStringSubmatch(list, -1) {
		all = append(all, commandsBelow(t, h, m[1])...)
	}
	return all
}

func TestEveryCommandIsTimed(t *testing.T) {
	h := testkit.User(t)
	wanted := commandsBelow(t, h, "")
	if !slices.Contains(wanted, "sessions list") || !slices.Contains(wanted, "setup context-guard") {
		t.Fatalf("the help was misread: %q", wanted)
	}
	tools, _ := serve.Tools([]string{"all"})
	for _, tool := range tools {
		wanted = append(wanted, "serve --enable "+tool)
	}
	timed := site{customer: customer{h}}.commands()
	for _, words := range wanted {
		if !slices.ContainsFunc(timed, func(c command) bool { return strings.HasPrefix(strings.Join(c.Argv[1:], " ")+" ", words+" ") }) {
			t.Errorf("the benchmark does not time %s", words)
		}
	}

	root, _ := testkit.Root()
	text, err := os.ReadFile(filepath.Join(root, page))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range timed {
		if _, err := fillIn(string(text), []row{{name: c.name}}); err != nil {
			t.Error(err)
		}
	}
}

func TestResultsReplaceTheirRows(t *testing.T) {
	const before = "Text.\n| ask --json | 9 ms | | | |\n| ask | 9 ms | | | under 5 ms: **missed** |\n| help | 1 ms | | | |\n"
	got, err := fillIn(before, []row{{"ask", "4 ms", "", "", "under 5 ms", met}, {"ask --json", "6 ms", "a", "b", "under 5 ms", missed}})
	if want := "Text.\n| ask --json | 6 ms | a | b | under 5 ms: **missed** |\n| ask | 4 ms | | | under 5 ms |\n| help | 1 ms | | | |\n"; err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := fillIn(before, []row{{name: "quota"}}); err == nil {
		t.Error("a result without a row was dropped")
	}
}
