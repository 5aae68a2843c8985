package cli

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"agy-wrap/internal/settings"
)

// writeCommand writes the help of one of the wrapper's commands.
func writeCommand(page *helpPage, command *kong.Node) {
	page.paragraph("Usage: agy-wrap " + command.Summary())
	page.paragraph(command.Help)
	// As in a Go comment, an indented block is code.
	for block := range strings.SplitSeq(command.Detail, "\n\n") {
		switch {
		case block == "":
		case block[0] == '\t':
			page.verbatim(block)
		case strings.HasSuffix(block, ":") && !strings.Contains(block, " "):
			page.heading(strings.TrimSuffix(block, ":"))
		default:
			page.paragraph(block)
		}
	}

	var arguments, subcommands, flags []helpItem
	for _, p := range command.Positional {
		arguments = append(arguments, helpItem{p.Summary(), p.Help})
	}
	for _, child := range command.Children {
		subcommands = append(subcommands, helpItem{commandName(child), child.Help})
	}
	for _, f := range slices.Backward(command.AllFlags(true)) { // The command's own come first.
		for _, flag := range f {
			if flag.Name != "help" {
				flags = append(flags, helpItem{flagUsage(flag), flag.Help})
			}
		}
	}
	page.list("Arguments", arguments)
	page.list("Commands", subcommands)
	page.list("Flags", flags)
	if command.Name == "ask" {
		page.list("Conversation, limits and permissions", askSettings())
	}
	if len(subcommands) > 0 {
		page.paragraph("For the flags of one: agy-wrap help " + command.Name + " COMMAND")
	} else if sentence := otherSettings(command); sentence != "" {
		page.paragraph(sentence)
	}
}

func flagUsage(f *kong.Flag) string {
	usage := "--" + f.Name
	if f.Short != 0 {
		usage = "-" + string(f.Short) + ", " + usage
	}
	if !f.IsBool() {
		usage += "=" + f.FormatPlaceHolder()
	}
	return usage
}

// askSettings are the settings and agy's flags that a person at ask needs, as they act there.
func askSettings() []helpItem {
	item := func(d *settings.Declaration, help string) helpItem {
		return helpItem{strings.Replace(settingUsage(d), " ", "=", 1), help + choicesOf(d)}
	}
	return []helpItem{
		{"-c, --continue", "Continue this folder's last conversation"},
		{"-r, --resume=REF", "Continue the one with this id"},
		item(settings.Session.Declaration, "Start or continue the one of this name"),
		item(settings.Stdin.Declaration, "Append stdin; =false leaves a pipe unread"),
		item(settings.Lean.Declaration, "No tools or built-in prompt, for far fewer tokens"),
		item(settings.Timeout.Declaration, "Give up after this long, as in 90s or 10m"),
		item(settings.Retries.Declaration, "Try again after a transient error or a bad answer"),
		item(settings.Permissions.Declaration, "What agy may do, read-only unless you say"),
		item(settings.Allow.Declaration, "Allow one thing, as in 'command(git diff)'"),
		item(settings.Confine.Declaration, "Run agy in a sandbox"),
	}
}

// otherSettings names the settings that have an effect on a command, if they are few. It
// returns "" if there are none.
func otherSettings(command *kong.Node) string {
	const few = 8
	var names []string
	for _, s := range settings.New().All() {
		if s.Name != settings.DryRun.Name && usesSetting(command, s.Name) {
			names = append(names, "--"+s.Name)
		}
	}
	switch {
	case len(names) == 0:
		return ""
	case len(names) > few:
		return "For the rest, see agy-wrap help settings and agy-wrap help exit-codes."
	}
	return "It also takes " + strings.Join(names, ", ") + "; see agy-wrap help settings."
}
