package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/ask"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

// refuseSlips returns an error for a command line that agy would refuse without saying
// what was meant. Whatever a newer agy might take is left to it. The settings are loaded
// only once there is a slip, so a plain turn pays for no more than a look at its flags.
func refuseSlips(out console, in plan.Invocation) error {
	command := in.Args.Subcommand()
	switch {
	case command == "":
		return refuseMisspeltFlag(out, in)
	case in.Args.Get("prompt-interactive") != "":
		return nil
	}
	isAsked, err := isQuestion(in.Args.Rest), misspelt(command, commandNames())
	if !isAsked && err == nil {
		return nil
	}
	s, _ := loadSettings(in) // The run reports their trouble.
	switch {
	case settings.Off.In(s), settings.Dialect.In(s) == "gemini": // To Gemini CLI, any words are the prompt.
		return nil
	case isAsked:
		return suggestAsk(strings.Join(in.Args.Rest, " "))
	}
	return err
}

// suggestAsk returns the error for a question that stands in a command's place.
func suggestAsk(words string) error {
	const longest = 60
	question := "'...'"
	if len(words) <= longest && text.Line(words) == words && !strings.Contains(words, " -") {
		question = text.ShellQuote(words)
	}
	return fmt.Errorf("that is no command; to ask it, run agy-wrap ask %s", question)
}

// isQuestion reports whether words, which stand in a command's place, can be no command or path.
func isQuestion(words []string) bool {
	first := words[0]
	opens := slices.Contains([]string{"why", "what", "how", "who", "when", "where", "which"}, strings.ToLower(first))
	if !strings.ContainsFunc(first, unicode.IsSpace) && !strings.HasSuffix(first, "?") && (!opens || len(words) < 3) {
		return false
	}
	_, err := os.Lstat(first)
	return err != nil
}

// misspelt returns an error for a word that is a slip away from one of names, or from
// a command of agy's. Any other may be a command of a newer agy.
func misspelt(word string, names []string) error {
	names = slices.Concat(names, agy.Subcommands())
	if word == "" || slices.Contains(names, word) {
		return nil
	}
	near := text.Nearest(word, names)
	if !text.Typo(word, near) {
		return nil
	}
	return fmt.Errorf("unknown command %q; did you mean %q? (--off gives it to agy)", word, near)
}

// refuseMisspeltFlag returns an error for a flag that is ask's, or a slip away from a known one,
// if agy itself says that it has no such flag. A caller that asks for JSON is left to the run.
func refuseMisspeltFlag(out console, in plan.Invocation) error {
	for _, f := range in.Args.Flags {
		if f.Known {
			continue
		}
		hint := hintForFlag(f.Name)
		if hint == "" {
			continue
		}
		s, err := loadSettings(in)
		forProgram := strings.Contains(in.Args.Get("output-format"), "json") || settings.Dialect.In(s) != "agy"
		if err != nil || forProgram || settings.Off.In(s) || settings.DryRun.In(s) != "off" {
			return nil //nolint:nilerr // The run reports the settings' trouble.
		}
		// agy's --settings may name a pipe. Without agy, the prober knows of no refusal.
		p, _ := newProber(out, withoutAgySettings(in), s)
		if p.RefusesFlag(context.Background(), f.Name) {
			return fmt.Errorf("unknown flag %s; %s", f.Spelling(), hint)
		}
	}
	return nil
}

// hintForFlag says what may be meant by a flag that no run is known to take, or returns "".
func hintForFlag(name string) string {
	switch {
	case name == "m":
		return `did you mean "--model"?`
	case ask.Owns(name):
		return "only ask takes it; see agy-wrap help ask"
	}
	var names []string
	for _, f := range agy.Flags() {
		names = append(names, f.Name)
	}
	for _, s := range settings.New().All() {
		names = append(names, s.Name)
	}
	if near := text.Nearest(name, names); text.Typo(name, near) {
		return fmt.Sprintf("did you mean %q?", "--"+near)
	}
	return ""
}
