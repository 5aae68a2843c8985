package cli

import (
	"slices"
	"sync"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/text"
)

// liftDryRun makes a --dry-run that follows the command one of the wrapper's flags.
// Words after "--" stay, and so do the arguments of a server in "mcp add".
func (a *app) liftDryRun() {
	words := a.args.Rest
	end := len(words)
	if i := slices.Index(words, "--"); i >= 0 {
		end = i
	}
	serverAt := end
	if end > 2 && words[0] == "mcp" && words[1] == "add" {
		server, _ := agy.Parse(words[2:end], dryRunArity)
		serverAt = end - len(server.Rest)
	}
	a.args.Rest = nil
	for i, word := range words[:end] {
		_, dryRun := agy.Parse([]string{word}, dryRunArity)
		if dryRun != nil && i < serverAt {
			a.flags = append(a.flags, dryRun...)
			continue
		}
		if dryRun != nil {
			a.warnf("%s after the server's name is an argument of that server; for a dry run, put it before mcp", word)
		}
		a.args.Rest = append(a.args.Rest, word)
	}
	a.args.Rest = append(a.args.Rest, words[end:]...)
}

func dryRunArity(name string) agy.Arity {
	if name == "dry-run" {
		return agy.Switch
	}
	return agy.Unknown
}

// apply makes a change that a command has planned, unless this is a dry run. Every
// change of the wrapper's own commands goes through it, but for what a prober does.
func (a *app) apply(change func() error) error {
	// Some commands must work with a broken config, which may have asked for a dry run.
	if _, err := a.settings(); err != nil {
		a.warnf("%v", err)
	}
	if a.dryRun {
		return nil
	}
	return change()
}

// tense returns the words for a change that apply has made, or in a dry run would make.
func (a *app) tense(did, would string) string {
	if a.dryRun {
		return would
	}
	return did
}

// noteUnasked returns the function with which a prober names, once each, the
// commands that a dry run keeps it from running.
func (a *app) noteUnasked() func(command string, cached bool) {
	var noted sync.Map
	return func(command string, cached bool) {
		_, repeated := noted.LoadOrStore(command, true)
		if repeated {
			return
		}
		message := "would run " + command
		if cached {
			message += ", and cache the answer"
		}
		a.say("note", text.Line(message))
	}
}
