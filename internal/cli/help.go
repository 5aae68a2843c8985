package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/cli/view"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

// helpWidth is the most columns that help takes.
const helpWidth = 80

// helpCmd is for help, the man page and completion. [app.help] runs it.
type helpCmd struct {
	Topic []string `arg:"" optional:"" name:"command" help:"One of the wrapper's commands, or of agy's."`
}

// examples open the help, and are in the man page.
const examples = `agy-wrap ask 'Why is the sky blue?'
git diff | agy-wrap ask -m flash 'Review this'
agy-wrap ask --session notes 'Where were we?'
agy-wrap --check --retries 2 -p 'Run the tests'
agy-wrap doctor`

// help answers "help [COMMAND]". What is not the wrapper's is left to agy.
func (a *app) help() int {
	topic := a.args.Rest[1:]
	switch {
	case len(topic) == 0:
		return a.helpOfBoth()
	case topic[0] == "--help" || topic[0] == "-h":
		return a.printCommandHelp([]string{"help"})
	case isCommand(topic[0]):
		return a.printCommandHelp(topic)
	}
	if err := a.refuseMisspelt(topic[0]); err != nil {
		return a.fail(err, exit.Usage)
	}
	return a.runAgy()
}

func (a *app) printCommandHelp(command []string) int {
	return a.runCommand(append(slices.Clip(command), "--help"))
}

// refuseMisspelt returns an error for a word that is a slip away from a command.
// Any other may be a command of a newer agy.
func (a *app) refuseMisspelt(word string) error {
	if word == "" || isCommand(word) || slices.Contains(agy.Subcommands(), word) {
		return nil
	}
	near := text.Nearest(word, slices.Concat(commandNames(), agy.Subcommands()))
	s, _ := a.settings() // The run reports their trouble.
	if !text.Typo(word, near) || s.Off {
		return nil
	}
	return fmt.Errorf("unknown command %q; did you mean %q? (--off gives it to agy)", word, near)
}

// helpOfBoth prints the wrapper's help, and has agy print its own.
func (a *app) helpOfBoth() int {
	if err := a.printHelp(); err != nil {
		return a.fail(err, exit.Failed)
	}
	return a.runAgy()
}

// printHelp comes before agy's own help. Hosts search the two for the flags
// that this agy has, so it names none that an old agy lacks.
func (a *app) printHelp() error {
	parser, err := a.parser()
	if err != nil {
		return err
	}
	page := helpPage{screen: view.New(a.stdout, a.env)}
	if page.screen.Width == 0 || page.screen.Width > helpWidth {
		page.screen.Width = helpWidth
	}
	page.paragraph(`agy-wrap stands in front of agy: wherever "agy ARGS" works, "agy-wrap ARGS" works.`)
	page.heading("Examples")
	page.WriteString("  " + strings.ReplaceAll(examples, "\n", "\n  ") + "\n")
	page.heading("Usage")
	page.WriteString("  agy-wrap [flags of both, in any order]\n  agy-wrap COMMAND [flags] [arguments]\n")
	page.heading("Commands")
	for _, command := range parser.Model.Children {
		page.item(command.Name, 14, command.Help)
	}
	var group string
	for _, setting := range settings.New().All() {
		if setting.Group != group {
			group = setting.Group
			page.heading(group)
		}
		help := setting.Help
		if len(setting.Choices) > 0 {
			help += ": " + strings.Join(setting.Choices, ", ")
		}
		if setting.Default != "" && setting.Default != "off" {
			help += " (default " + setting.Default + ")"
		}
		page.item("--"+setting.Name+" "+setting.Arg, 26, help)
	}
	page.WriteString("\n")
	page.paragraph("--some-name is also the variable AGY_WRAP_SOME_NAME and the key some-name in " +
		"~/.config/agy-wrap/config.toml. The flags of agy itself follow.")
	_, err = io.WriteString(a.stdout, page.String()+"\n")
	return err
}

// A helpPage is text that is wrapped to a screen.
type helpPage struct {
	strings.Builder
	screen view.Screen
}

func (p *helpPage) heading(title string) {
	p.WriteString("\n" + p.screen.Paint(view.Bold, title+":") + "\n")
}

func (p *helpPage) paragraph(words string) {
	p.WriteString(strings.Join(p.screen.Wrap(words, 0), "\n") + "\n")
}

// item starts help at a column, and below name if that reaches it.
func (p *helpPage) item(name string, column int, help string) {
	indent := "\n" + strings.Repeat(" ", column)
	name = "  " + name
	gap := indent
	if len(name)+2 <= column {
		gap = strings.Repeat(" ", column-len(name))
	}
	p.WriteString(name + gap + strings.Join(p.screen.Wrap(help, column), indent) + "\n")
}
