package agy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/datadir"
)

// SlashCommand returns the first word of a prompt if it has the shape of a command
// or skill, such as "/usage", and "" otherwise. agy may still have no such command.
func SlashCommand(prompt string) string {
	for word := range strings.FieldsSeq(prompt) {
		const letters = "abcdefghijklmnopqrstuvwxyz"
		name, ok := strings.CutPrefix(word, "/")
		if ok && name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789:_-") == "" {
			return word
		}
		break //nolint:staticcheck // Only the first word counts.
	}
	return ""
}

// PrintCommand returns the feature with which a command came to print mode, if it
// is one that is known to work there.
func PrintCommand(command string) (f Feature, known bool) {
	switch command {
	case "/usage", "/quota", "/credits", "/model", "/effort", "/skills":
		return AnswersUsage, true
	case "/permissions", "/hooks", "/help", "/changelog", "/config":
		return AnswersCommands, true
	case "/agents", "/plugin":
		return AnswersLists, true
	case "/compact":
		return CompactCommand, true
	}
	return 0, false
}

// AnswersItself reports whether agy answers a slash command without a model.
func AnswersItself(command string) bool {
	f, known := PrintCommand(command)
	return known && f != CompactCommand
}

// TerminalCommand reports whether a command is one of agy's terminal interface.
// Print mode runs some of these, and refuses the others.
func TerminalCommand(command string) bool {
	return slices.Contains([]string{
		"/boost", "/browser", "/btw", "/clear", "/codesearch", "/diff", "/fork", "/goal", "/grill-me", "/logout", "/mcp",
		"/plan", "/remote-control", "/resume", "/rewind", "/schedule", "/swarm", "/voice",
	}, command)
}

// FindSkill returns the file of the skill or workflow that command calls, or "".
// workspaces are the folders in which agy looks for .agents and its other spellings.
func (h Home) FindSkill(command string, workspaces []string) string {
	roots := []string{under(h.Data), under(h.Data, "builtin"), under(h.Gemini, "config"), under(h.Gemini)}
	roots = append(roots, CustomFolders(workspaces...)...)
	name := strings.TrimPrefix(command, "/")
	for _, root := range roots {
		if root == "" {
			continue
		}
		if file := skillIn(root, name); file != "" {
			return file
		}
		for _, plugin := range mounted(root, "plugins") {
			if file := skillIn(plugin, strings.TrimPrefix(name, filepath.Base(plugin)+":")); file != "" {
				return file
			}
		}
	}
	return ""
}

// skillIn is [Home.FindSkill] for one folder of customisations.
func skillIn(root, name string) string {
	for _, folder := range []string{"workflows", "global_workflows"} {
		file := filepath.Join(root, folder, name+".md")
		if isRegular(file) {
			return file
		}
	}
	return skillAmong(mounted(root, "skills"), name)
}

// FindUserSkill is [Home.FindSkill] for the skills in a user's home folder that agy
// shares with other tools, from [UserSkills] on.
func FindUserSkill(command, home string) string {
	return skillAmong(children(under(home, ".agents", "skills")), strings.TrimPrefix(command, "/"))
}

func skillAmong(folders []string, name string) string {
	for _, folder := range folders {
		if skillName(folder) == name {
			return filepath.Join(folder, "SKILL.md")
		}
	}
	return ""
}

// skillName returns the word that calls the skill in folder, or "" if none does.
// That is the name in its frontmatter, or else the folder's.
func skillName(folder string) string {
	file := filepath.Join(folder, "SKILL.md")
	if !isRegular(file) {
		return ""
	}
	name := filepath.Base(folder)
	fields, _ := readFrontMatter(file) // Then only the folder's name is known.
	for _, f := range fields {
		switch {
		case f.key == "name" && word(f.value) != "":
			name = word(f.value)
		case f.key == "disableslashcommand" && word(f.value) == "true":
			return ""
		}
	}
	return name
}

// isRegular keeps a pipe or a device in a checkout from being opened.
func isRegular(path string) bool {
	_, err := datadir.Regular(path)
	return err == nil
}

// children returns the paths of what is in dir.
func children(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		paths = append(paths, filepath.Join(dir, e.Name()))
	}
	return paths
}
