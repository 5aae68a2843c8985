package cli

import (
	"fmt"
	"strings"

	"agy-wrap/internal/settings"
)

// manPage writes agy-wrap(1) from the settings and the commands. It has no
// date, so that a build can be repeated byte for byte.
func manPage() string {
	var page roff
	page.WriteString(manHead)

	page.WriteString(manSettings)
	var group string
	for _, s := range settings.New().All() {
		if s.Group != group {
			group = s.Group
			page.WriteString(".SS " + roffText(group) + "\n")
		}
		page.item("--"+s.Name, s.Arg, settingHelp(s))
	}

	page.WriteString(".SH COMMANDS\nUnder the name \\fBagy\\fR there are none of these, though agy has a \\fBhelp\\fR of its own.\n")
	for _, command := range commandTree().Leaves(true) {
		var arguments []string
		for _, p := range command.Positional {
			arguments = append(arguments, strings.NewReplacer("<", "", ">", "").Replace(strings.ToUpper(p.Summary())))
		}
		page.item(command.FullPath(), strings.Join(arguments, " "), command.Help)
		page.WriteString(".RS\n")
		for node := command; node.Parent != nil; node = node.Parent {
			for _, f := range node.Flags {
				var argument string
				if !f.IsBool() {
					argument = f.FormatPlaceHolder()
				}
				name := "--" + f.Name
				if f.Short != 0 {
					name = "-" + string(f.Short) + ", " + name
				}
				page.item(name, argument, f.Help)
			}
		}
		page.WriteString(".RE\n")
	}

	for _, t := range helpTopics() {
		page.item("agy-wrap help "+t.Name, "", t.About+".")
	}

	page.WriteString(".SH ENVIRONMENT\nBeside the variable of each setting:\n")
	page.item(settings.ConfigVariable, "", "The config file. It is an error if that is missing.")
	page.item(settings.HostMCPVariable, "", "The host's MCP servers, unless --mcp-config is given.")
	page.item(settings.RealCommandVariable, "", "The real agy, unless --agy or its variable is given.")
	page.item(settings.ExposeToolsVariable, "", "The value false means --mcp-mode off.")
	page.item("OPENCLAW_CLI", "", "Marks an OpenClaw turn, which has other defaults.")
	page.item("XDG_CONFIG_HOME, XDG_CACHE_HOME, XDG_STATE_HOME, XDG_DATA_HOME", "", "Move the wrapper's folders, on every system.")

	page.WriteString(".SH FILES\n")
	page.item("~/.config/agy-wrap/config.toml", "", "Settings, [profiles.NAME], [aliases] and [prices]. No config is read from the working directory.")
	page.item("~/.cache/agy-wrap/", "", "agy's version, flags, models and quota. It is safe to delete.")
	page.item("~/.local/state/agy-wrap/", "", "Session names, and which conversation followed which.")
	page.item("~/.gemini/config/mcp_config.json", "", "agy's MCP config. A run with MCP servers adds the relay's entry, which holds no secret.")

	page.WriteString(".SH EXIT STATUS\n" + roffText(aboutOwnCodes) + "\n")
	for _, code := range ownCodes() {
		page.item(code.name, "", code.help+".")
	}
	page.WriteString(".PP\n" + roffText(aboutVerdicts) + "\n")
	for _, code := range verdictCodes() {
		page.item(code.name, "", code.help+".")
	}
	page.WriteString(".SH EXAMPLES\n.EX\n")
	for example := range strings.SplitSeq(examples, "\n") {
		page.WriteString(roffText(example) + "\n")
	}
	page.WriteString(".EE\n" + manTail)
	return page.String()
}

func settingHelp(s settings.Setting) string {
	help := s.Help + "."
	if len(s.Choices) > 0 {
		help += " One of: " + strings.Join(s.Choices, ", ") + "."
	}
	if s.Repeatable() {
		help += " Repeatable."
	}
	if s.Default != "" {
		help += " Default: " + s.Default + "."
	}
	switch s.Scope {
	case settings.FlagOnly:
		return help + " Only as a flag."
	case settings.NotTopLevel:
		help += " In the config file only within a profile."
	}
	return help + " Variable: " + s.Variable() + "."
}

// roff builds a page in the man macros.
type roff struct{ strings.Builder }

func (r *roff) item(name, argument, help string) {
	if argument != "" {
		argument = ` \fI` + roffText(argument) + `\fR`
	}
	// \& keeps a leading full stop or apostrophe from being a request.
	fmt.Fprintf(r, ".TP\n\\fB%s\\fR%s\n\\&%s\n", roffText(name), argument, roffText(help))
}

func roffText(s string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "~", `\(ti`, "'", `\(aq`, "`", `\(ga`, "\n", " ").Replace(s)
}

const manHead = `.TH AGY-WRAP 1 "" agy-wrap "User Commands"
.nh
.ad l
.SH NAME
agy-wrap \- a drop-in front for agy, the Antigravity CLI
.SH SYNOPSIS
\fBagy\-wrap\fR [\fIsettings\fR] [\fIagy's arguments\fR]
.br
\fBagy\-wrap ask\fR [\fIflags\fR] \fIwords\fR...
.br
\fBagy\-wrap\fR [\fIsettings\fR] \fIcommand\fR [\fIarguments\fR]
.SH DESCRIPTION
Wherever \fBagy\fR \fIARGS\fR works, \fBagy\-wrap\fR \fIARGS\fR works.
It takes repeated host context out of the prompt,
turns a host's model and thinking level into a pair that agy accepts,
picks the conversation to resume, connects the host's MCP servers, and then becomes agy.
Arguments that need no change reach agy byte for byte.
.PP
It stays as agy's parent only where it must read agy's output or clean up afterwards, and on Windows.
If a convenience fails, it warns and runs; if a restriction cannot be enforced, agy does not start.
`

const manSettings = `.SH SETTINGS
These flags may stand anywhere among agy's, or before or after one of the commands below, and never reach agy.
A flag beats its variable, which beats the chosen profile,
which beats the key of the same name in the config file.
`

const manTail = `.SH CAVEATS
agy does not document its conversation files, and an update may change them.
A conversation that cannot be read is resumed with nothing taken out of the prompt.
.PP
agy's installer and updater replace the file named agy in their own folders.
To offer the wrapper under that name, use \fBagy\-wrap setup path\fR.
.SH SEE ALSO
\fBagy \-\-help\fR, \fBagy\-wrap doctor\fR
`
