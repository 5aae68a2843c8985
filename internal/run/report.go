package run

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

// A Report is the output of --dry-run=json, and a line of the debug log. It hides
// the values that could hold a secret.
type Report struct {
	Time    time.Time `json:"time,omitzero"`
	Command string    `json:"command"`
	Args    []string  `json:"args"`
	Mode    string    `json:"mode"`
	// Changes ends in the Effects, which are the changes to files.
	Changes []note.Change `json:"changes"`
	Effects []note.Change `json:"effects"`
	Stdin   string        `json:"stdin,omitempty"`
	// Writable are the only paths that a confined agy can write.
	Writable []string `json:"writable,omitempty"`
	// It cannot change ReadOnly or read Hidden, and what it writes in Throwaway does not last.
	ReadOnly  []string `json:"read_only,omitempty"`
	Throwaway []string `json:"throwaway,omitempty"`
	Hidden    []string `json:"hidden,omitempty"`
	// Reachable are the only hosts of its network.
	Reachable []string `json:"reachable,omitempty"`
}

// Report describes what carrying the job out would do.
func (j *Job) Report(withPrompt bool) Report {
	var effects []note.Change
	for _, e := range j.effects() {
		effects = append(effects, e.Describe())
	}
	effects = append(effects, j.plan.Compaction.Describe(), j.plan.Binding.Describe())
	c := j.spec.Grant.Confinement
	r := Report{
		Command: j.plan.Command.Path, Args: shownArgs(j.plan.Args(), withPrompt), Mode: "exec",
		Changes: shownChanges(slices.Concat(j.changes, effects)), Effects: shownChanges(effects),
		Writable: c.Writable, ReadOnly: c.ReadOnly, Throwaway: c.Throwaway, Hidden: c.Hidden, Reachable: j.spec.Grant.Network.Reachable(),
	}
	if j.plan.Supervise {
		r.Mode = "supervise"
	}
	if j.plan.Watch != nil && withPrompt {
		r.Stdin = string(j.plan.Watch.Turn.Prompt)
	}
	return r
}

func shownChanges(changes []note.Change) []note.Change {
	shown := []note.Change{}
	for _, c := range changes {
		if c != (note.Change{}) {
			shown = append(shown, note.Change{What: text.HideInURLs(c.What), Why: text.HideInURLs(c.Why)})
		}
	}
	return shown
}

// shownArgs changes args.
func shownArgs(args *agy.Args, withPrompt bool) []string {
	args.Map(func(f agy.Flag) string {
		isPrompt := f.Name == "print" || f.Name == "prompt-interactive"
		namesSecret := text.HideSecrets(f.Name+"=x") != f.Name+"=x"
		switch {
		case withPrompt && (isPrompt || f.Name == "json-schema"):
			return f.Value
		case isPrompt, !withPrompt && text.IsInlineJSON(f.Value):
			return fmt.Sprintf("[%d bytes]", len(f.Value))
		case !f.Known && (!withPrompt || namesSecret):
			return text.Hidden
		}
		return text.HideSecrets(f.Value)
	})
	return append((&agy.Args{Flags: args.Flags}).Argv(), shownWords(args.Rest, withPrompt)...)
}

// shownWords is for the words after agy's flags. A subcommand may be given a header, a
// variable or a server's arguments, and a stray word may be a prompt.
func shownWords(words []string, withPrompt bool) (shown []string) {
	const serverCommand = 3 // mcp add NAME COMMAND
	addsServer := len(words) > 1 && words[0] == "mcp" && words[1] == "add"
	afterFlag := false
	for i, word := range words {
		flag, _, hasValue := strings.Cut(word, "=")
		isFlag := strings.HasPrefix(word, "--") || (len(flag) == 2 && flag[0] == '-')
		afterFlag = afterFlag || strings.HasPrefix(word, "-")
		switch {
		case !withPrompt && (i > 0 || strings.ContainsAny(word, " {(?")):
			word = text.Hidden
		case !addsServer, strings.HasPrefix(word, "http://"), strings.HasPrefix(word, "https://"):
			word = text.HideSecrets(word)
		case hasValue && (isFlag || words[i-1] == "--env" || words[i-1] == "-e"):
			word = flag + "=" + text.Hidden
		case isFlag && !strings.Contains(word, " "):
		case i <= serverCommand && !afterFlag:
			word = text.HideArguments(word)
		default:
			word = text.Hidden
		}
		shown = append(shown, word)
	}
	return shown
}

// CommandLine returns the mode and the command, quoted for a shell.
func (r Report) CommandLine() string {
	words := []string{r.Mode, text.ShellQuote(r.Command)}
	for _, arg := range r.Args {
		words = append(words, text.ShellQuote(arg))
	}
	return strings.Join(words, " ")
}

// Log adds the job to the day's log under stateDir, unless it is a dry run.
func (j *Job) Log(stateDir string) {
	if settings.DryRun.In(j.Settings) != "off" {
		return
	}
	r := j.Report(false)
	r.Time = time.Now()
	if err := appendLog(stateDir, r); err != nil {
		j.warn(fmt.Sprintf("cannot write the debug log: %v", err))
	}
}

func appendLog(stateDir string, r Report) error {
	const keepDays = 14
	if stateDir == "" {
		return fmt.Errorf("there is no home folder")
	}
	dir := filepath.Join(stateDir, "log")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	name := func(t time.Time) string { return t.Format(time.DateOnly) + ".jsonl" }
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if _, err := time.Parse(time.DateOnly+".jsonl", e.Name()); err == nil && e.Name() < name(r.Time.AddDate(0, 0, -keepDays)) {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
	f, err := os.OpenFile(filepath.Join(dir, name(r.Time)), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer f.Close()
	return json.NewEncoder(f).Encode(r)
}
