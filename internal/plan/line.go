package plan

import (
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/policy/workspace"
	"agy-wrap/internal/text"
)

// A commandLine is what agy is told for one attempt at a turn. Only [commandLine.args] turns
// it into arguments.
type commandLine struct {
	// process has the arguments that all turns share. They hold the caller's own choice of
	// the rest, which stays as it was written unless a field differs from it.
	process *agy.Args

	model        model
	conversation conversation
	prompt       promptRoute
	// logFile and timeout are "" to leave the caller's.
	logFile, timeout string
	// folders are further values of --add-dir.
	folders []string
	// agent is the name of a lean agent, whose file is in agentFolder, or "".
	agent, agentFolder string
	// events says that agy must print stream-json, and compacts that the turn is the wrapper's /compact.
	events, compacts bool
	// private has the files that stand in for the values of these flags.
	private map[string]string
	// from is the folder from which relative paths start, if agy starts in another.
	from string
}

// A conversation is the one that agy is told to resume.
type conversation struct {
	id string
	// replaces says that id, or no conversation for "", takes the place of the caller's flags.
	// dropsEmpty says that only their empty id goes.
	replaces, dropsEmpty bool
}

// A promptRoute is how a prompt reaches agy. The zero value leaves that to the caller.
type promptRoute struct {
	// flag is "print" or "prompt-interactive" for a text that goes in an argument.
	flag, text string
	onStdin    bool
}

func (l commandLine) args() *agy.Args {
	args := l.process.Clone()
	if l.model.flag != args.Get("model") {
		args.Set("model", l.model.flag)
	}
	switch l.model.effort {
	case args.Get("effort"):
	case "":
		args.Remove("effort")
	default:
		args.Set("effort", l.model.effort)
	}
	switch c := l.conversation; {
	case c.replaces && c.id != "" && resumesPlainly(args):
		args.Set("conversation", c.id)
	case c.replaces:
		args.Remove("conversation", "continue")
		if c.id != "" {
			args.Add("conversation", c.id)
		}
	case c.dropsEmpty:
		args.Remove("conversation")
	}
	if l.logFile != "" {
		args.Set("log-file", l.logFile)
	}
	if l.timeout != "" {
		args.Set("print-timeout", l.timeout)
	}
	for _, dir := range l.folders {
		args.Add("add-dir", dir)
	}
	if l.agent != "" {
		args.Add("add-dir", l.agentFolder)
		args.Set("agent", l.agent)
	}
	if l.prompt.onStdin {
		args.Remove("print")
		args.Set("input-format", "stream-json")
	} else if l.prompt.flag != "" {
		args.Set(l.prompt.flag, l.prompt.text)
	}
	if l.events {
		args.Set("output-format", "stream-json")
	}
	for flag, path := range l.private {
		args.Set(flag, path)
	}
	if l.compacts {
		args.Remove("disable-slash-commands") // It is for the caller's text.
		if l.prompt.flag != "" {
			args.Remove("input-format", "json-schema")
		}
	}
	if l.from != "" {
		args.Map(l.absolute)
	}
	return args
}

// absolute returns the value of f, as an absolute path if it is one of a file.
func (l commandLine) absolute(f agy.Flag) string {
	isPath := f.Name == "add-dir" || f.Name == "log-file" || ((f.Name == "settings" || f.Name == "json-schema") && !text.IsInlineJSON(f.Value))
	if !isPath || f.Value == "" {
		return f.Value
	}
	return workspace.Set{Dir: l.from}.Absolute(f.Value)
}

// resumesPlainly reports whether args resume with one flag, in the spelling that every agy knows.
func resumesPlainly(args *agy.Args) bool {
	given := slices.DeleteFunc(slices.Clone(args.Flags), func(f agy.Flag) bool { return f.Name != "conversation" && f.Name != "continue" })
	return len(given) == 1 && strings.TrimLeft(given[0].Spelling(), "-") == "conversation"
}
