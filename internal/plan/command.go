package plan

import (
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
)

// A command is a slash command of agy's that opens a prompt.
type command struct {
	// answered says that no model runs. With words after it, a command may run one.
	answered bool
	// guessed says that agy is likely to have the command, but not known to.
	guessed bool
}

// findCommand reports whether agy will take message for a command.
func findCommand(c Call, args *agy.Args, prober probe.Prober, message string, notes *note.List) (command, bool) {
	word := agy.SlashCommand(message)
	if word == "" || c.Question != nil || args.On("disable-slash-commands") {
		return command{}, false
	}
	effective, _ := c.config.Effective() // agy will say what is wrong.
	if effective.SlashCommandsOff() {
		notes.Change("take the prompt for no command", "agy's settings have disableSlashCommands")
		return command{}, false
	}
	// Unless a command would cost the run one of its settings, agy's version is not worth asking for.
	matters := slices.ContainsFunc(c.Settings.All(), func(s settings.Setting) bool { return s.Asks() && !takes(answeredRow, s.Needs) })
	mayHave := func(f agy.Feature) bool { return !matters || !prober.Version().Lacks(f) }
	feature, known := agy.PrintCommand(word)
	switch {
	case known && mayHave(feature):
		return command{answered: agy.AnswersItself(strings.TrimSpace(message))}, true
	case agy.TerminalCommand(word):
		return command{guessed: true}, true
	}
	file := c.home.FindSkill(word, append(agy.UpToRepository(c.Dir), args.All("add-dir")...))
	if shared := agy.FindUserSkill(word, c.Env.Home()); file == "" && shared != "" && mayHave(agy.UserSkills) {
		file = shared
	}
	if file != "" {
		notes.Change("leave the prompt as it is", "its first word calls "+file)
		return command{guessed: true}, true
	}
	notes.Change("take the prompt for no command", "agy has no command, skill or workflow of that name")
	return command{}, false
}
