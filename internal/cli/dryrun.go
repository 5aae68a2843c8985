package cli

import (
	"slices"

	"agy-wrap/internal/agy"
)

// liftDryRun takes each --dry-run that follows the command out of args.
// Words after "--" stay, and so do the arguments of a server in "mcp add".
func liftDryRun(args *agy.Args, warnf func(string, ...any)) (flags []agy.Flag) {
	words := args.Rest
	end := len(words)
	if i := slices.Index(words, "--"); i >= 0 {
		end = i
	}
	serverAt := end
	if end > 2 && words[0] == "mcp" && words[1] == "add" {
		server, _ := agy.Parse(words[2:end], dryRunArity)
		serverAt = end - len(server.Rest)
	}
	args.Rest = nil
	for i, word := range words[:end] {
		_, dryRun := agy.Parse([]string{word}, dryRunArity)
		if dryRun != nil && i < serverAt {
			flags = append(flags, dryRun...)
			continue
		}
		if dryRun != nil {
			warnf("%s after the server's name is an argument of that server; for a dry run, put it before mcp", word)
		}
		args.Rest = append(args.Rest, word)
	}
	args.Rest = append(args.Rest, words[end:]...)
	return flags
}

func dryRunArity(name string) agy.Arity {
	if name == "dry-run" {
		return agy.Switch
	}
	return agy.Unknown
}

// A changer makes the changes that a command has planned, unless this is a dry run. Every
// change of the wrapper's own commands goes through it, but for what a prober does.
type changer struct {
	dryRun bool
	// Some commands must work with a broken config, which may have asked for a dry run.
	// So each change comes with a warning of settingsErr.
	settingsErr error
	warn        func(error)
}

func (c changer) apply(change func() error) error {
	if c.settingsErr != nil {
		c.warn(c.settingsErr)
	}
	if c.dryRun {
		return nil
	}
	return change()
}

// tense returns the words for a change that apply has made, or in a dry run would make.
func (c changer) tense(did, would string) string {
	if c.dryRun {
		return would
	}
	return did
}
