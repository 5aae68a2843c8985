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
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/text"
)

// A Report is the output of --dry-run=json, and a line of the debug log. It hides
// what looks like a secret.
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
}

// Report describes what carrying the job out would do.
func (j *Job) Report(withPrompt bool) Report {
	var effects []note.Change
	for _, e := range j.effects() {
		effects = append(effects, e.Describe())
	}
	effects = append(effects, j.plan.Compaction.Describe())
	if j.plan.Binding != nil {
		effects = append(effects, note.Change{What: "store the new conversation's id in " + j.plan.Binding.Store.Dir, Why: "the caller will go on using its own name or id"})
	}
	r := Report{
		Command: j.plan.Command.Path, Args: shownArgs(j.plan.Command.Args, withPrompt), Mode: "exec",
		Changes: shownChanges(slices.Concat(j.changes, effects)), Effects: shownChanges(effects), Writable: j.plan.Command.Writable,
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
			shown = append(shown, note.Change{What: text.HidePasswords(c.What), Why: text.HidePasswords(c.Why)})
		}
	}
	return shown
}

func shownArgs(argv []string, withPrompt bool) []string {
	args, _ := agy.Parse(argv, nil)
	args.Map(func(f agy.Flag) string {
		isPrompt := f.Name == "print" || f.Name == "prompt-interactive"
		namesSecret := text.HideSecrets(f.Name+"=x") != f.Name+"=x"
		switch {
		case isPrompt && withPrompt:
			return f.Value
		case isPrompt:
			return fmt.Sprintf("[%d bytes]", len(f.Value))
		case !f.Known && (!withPrompt || namesSecret):
			return text.Hidden
		}
		return text.HideSecrets(f.Value)
	})
	shown := (&agy.Args{Flags: args.Flags}).Argv()
	for i, word := range args.Rest {
		// A subcommand may be given a header or a variable, and a stray word may be a prompt.
		if !withPrompt && (i > 0 || strings.Contains(word, " ")) {
			word = text.Hidden
		}
		shown = append(shown, text.HideSecrets(word))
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
	if j.Settings.DryRun != "off" {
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
