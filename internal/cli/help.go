package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agy-wrap/internal/cli/complete"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/turn"
)

// helpCmd is for help, the man page and completion. [runHelp] runs it.
type helpCmd struct {
	Topic []string `arg:"" optional:"" name:"topic" help:"A command of the wrapper's or of agy's, settings or exit-codes."`
}

// A helpTopic is a page of help that is not about a command.
type helpTopic struct {
	complete.Topic
	write func(*helpPage)
}

func helpTopics() []helpTopic {
	return []helpTopic{
		{complete.Topic{Name: "settings", About: "Every setting, as a flag, a variable and a config key"}, writeSettings},
		{complete.Topic{Name: "exit-codes", About: "What each exit code means"}, writeExitCodes},
	}
}

// examples open the help, and are in the man page.
const examples = `agy-wrap ask 'Why is the sky blue?'
git diff | agy-wrap ask -m flash 'Review this'
agy-wrap ask --session notes 'Where were we?'
agy-wrap --check --retries 2 -p 'Run the tests'
agy-wrap doctor`

// runHelp answers "help [TOPIC]". What is not the wrapper's is left to agy.
func runHelp(out console, in plan.Invocation, topic []string) int {
	switch {
	case len(topic) == 0:
		return out.finish(printHelp(out, writeOverview), exit.Failed)
	case topic[0] == "--help" || topic[0] == "-h":
		return printCommandHelp(out, in, []string{"help"})
	case isCommand(topic[0]):
		return printCommandHelp(out, in, topic)
	}
	names := commandNames()
	for _, t := range helpTopics() {
		if t.Name == topic[0] {
			return out.finish(printHelp(out, t.write), exit.Failed)
		}
		names = append(names, t.Name)
	}
	if err := misspelt(topic[0], names); err != nil {
		if s, _ := loadSettings(in); !settings.Off.In(s) {
			return out.finish(err, exit.Usage)
		}
	}
	return runAgy(out, in)
}

func printCommandHelp(out console, in plan.Invocation, command []string) int {
	return runCommand(out, in, append(slices.Clip(command), "--help"))
}

// helpOfBoth answers --help: it prints the wrapper's help, and has agy print its own.
func helpOfBoth(out console, in plan.Invocation) int {
	err := printHelp(out, func(page *helpPage) {
		writeOverview(page)
		page.paragraph("The flags of agy itself follow.")
		page.WriteString("\n")
	})
	if err != nil {
		return out.finish(err, exit.Failed)
	}
	return runAgy(out, in)
}

// writeOverview also comes before agy's own help. Hosts search the two for the flags
// that this agy has, so it names none that an old agy lacks.
func writeOverview(page *helpPage) {
	page.paragraph(`Wherever "agy ARGS" works, "agy-wrap ARGS" works.`)
	page.heading("Examples")
	page.verbatim(examples)
	page.heading("Usage")
	page.verbatim("agy-wrap [settings and agy's flags, in any order]\nagy-wrap COMMAND [flags] [arguments]")

	var commands []helpItem
	for _, command := range commandTree().Children {
		commands = append(commands, helpItem{command.Name, command.Help})
	}
	page.list("Commands", commands)

	var common []helpItem
	for _, d := range []*settings.Declaration{
		settings.Session.Declaration, settings.Check.Declaration, settings.Timeout.Declaration, settings.Retries.Declaration,
		settings.Permissions.Declaration, settings.ProfileName.Declaration, settings.DryRun.Declaration,
	} {
		common = append(common, helpItem{settingUsage(d), d.Help + choicesOf(d)})
	}
	page.list("Common settings", common)

	more := []helpItem{{"help COMMAND", "The flags of a command, as in agy-wrap help ask"}}
	for _, t := range helpTopics() {
		more = append(more, helpItem{"help " + t.Name, t.About})
	}
	page.list("More", append(more, helpItem{"--help", "This page, and then agy's own flags"}))
}

func settingUsage(d *settings.Declaration) string {
	return strings.TrimSpace("--" + d.Name + " " + d.Arg)
}

func choicesOf(d *settings.Declaration) string {
	if len(d.Choices) == 0 {
		return ""
	}
	return ": " + strings.Join(d.Choices, ", ")
}

func writeSettings(page *helpPage) {
	page.paragraph("Usage: agy-wrap [settings] [agy's flags, or a command]")
	page.paragraph("--some-name is also the variable AGY_WRAP_SOME_NAME and the key some-name in " +
		"~/.config/agy-wrap/config.toml. A flag beats a variable, which beats the file. agy-wrap config shows the values.")
	var group string
	for _, s := range settings.New().All() {
		if s.Group != group {
			group = s.Group
			page.heading(group)
		}
		help := s.Help + choicesOf(s.Declaration)
		if s.Default != "" && s.Default != "off" {
			help += " (default " + s.Default + ")"
		}
		if s.Scope == settings.FlagOnly {
			help += " (only as a flag)"
		}
		page.item(helpItem{settingUsage(s.Declaration), help}, maxHelpColumn)
	}
}

const (
	aboutOwnCodes = "A plain run ends as agy does. Any run can also end with one of the wrapper's own codes."
	aboutVerdicts = "Under ask, --check or any setting that has the wrapper read agy's events, the code is the turn's verdict."
)

func ownCodes() (items []helpItem) {
	for _, code := range exit.Codes() {
		items = append(items, helpItem{strconv.Itoa(int(code)), code.Meaning()})
	}
	return items
}

func verdictCodes() (items []helpItem) {
	for _, v := range turn.Verdicts() {
		items = append(items, helpItem{fmt.Sprintf("%-2d %s", int(v), v), v.Meaning()})
	}
	return items
}

func writeExitCodes(page *helpPage) {
	page.paragraph(aboutVerdicts)
	page.list("Verdicts", verdictCodes())
	page.paragraph(aboutOwnCodes)
	page.list("The wrapper's own", ownCodes())
}
