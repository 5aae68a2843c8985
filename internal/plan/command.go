package plan

import (
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/plan/note"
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
func (spec Spec) findCommand(message string, notes *note.List) (command, bool) {
	word := agy.SlashCommand(message)
	if word == "" || spec.Question != nil || spec.args.On("disable-slash-commands") {
		return command{}, false
	}
	effective, _ := spec.config.Effective() // agy will say what is wrong.
	if effective.SlashCommandsOff() {
		notes.Change("take the prompt for no command", "agy's settings have disableSlashCommands")
		return command{}, false
	}
	feature, known := agy.PrintCommand(word)
	switch {
	case known && (!spec.commandMatters() || !spec.prober.Version().Lacks(feature)):
		return command{answered: agy.AnswersItself(strings.TrimSpace(message))}, true
	case agy.TerminalCommand(word):
		return command{guessed: true}, true
	}
	if file := spec.home.FindSkill(word, spec.skillFolders()); file != "" {
		notes.Change("leave the prompt as it is", "its first word calls "+file)
		return command{guessed: true}, true
	}
	notes.Change("take the prompt for no command", "agy has no command, skill or workflow of that name")
	return command{}, false
}

// commandMatters reports whether a command would cost the run any of its settings.
// Otherwise it is not worth asking agy for its version.
func (spec Spec) commandMatters() bool {
	return slices.ContainsFunc(spec.Settings.All(), func(s settings.Setting) bool { return s.Asks() && !takes(answeredRow, s.Needs) })
}

// skillFolders returns the workspaces in which agy looks for skills.
func (spec Spec) skillFolders() []string {
	return append(agy.UpToRepository(spec.Dir), spec.args.All("add-dir")...)
}
