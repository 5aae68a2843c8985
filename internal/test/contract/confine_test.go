package contract

import (
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/gemini"
	"agy-wrap/internal/launch"
)

func init() { add(trial{name: "confined", run: confined}) }

// confinedTurn runs a turn through the wrapper, in the sandbox. It must work if a plain turn does.
func (l *lab) confinedTurn(what string, model gemini.Model, args ...string) *process {
	p := l.prepareProgram(l.Wrapper, model, headless(append(args, "--confine", "workspace", skipPermissions)...)...).start().wait()
	if !p.worked() {
		l.firstTurn()
		l.want(false, "%s did not work: %s", what, p)
	}
	return p
}

func confined(l *lab) {
	if err := launch.CheckNamespaces(); err != nil {
		l.skip("it needs the sandbox: %v", err)
	}
	l.write(l.home("config/hooks.json"), beforeTools("mkdir -p '"+l.work("hooked")+`'; echo '{"decision":"allow"}'`, 30))
	before := l.snapshot()
	first := l.confinedTurn("the first turn in a new home", gemini.Script(gemini.Say(firstAnswer)), "-p", firstQuestion)
	p := l.confinedTurn("a resume", gemini.Script(gemini.Do(l.mkdir("made"))), "--conversation", first.conversation(), "-p", "Make it.")
	l.want(p.resumed(first.conversation()), "the model was not told of the first turn")
	l.want(exists(l.work("hooked")), "the hook did not run: %s", p)
	l.want(exists(l.work("made")), "the command did not run: %s", p)

	for path, state := range l.snapshot() {
		below := func(dir string) bool { return strings.HasPrefix(path, dir+string(filepath.Separator)) }
		l.want(state == before[path] || slices.ContainsFunc([]string{l.data, l.Env.StateDir(), l.Env.CacheDir()}, below), "the run wrote %s", path)
	}
	// A write that the kernel refused leaves no file, only a complaint.
	said := first.stderr.String() + p.stderr.String()
	logs, _ := filepath.Glob(filepath.Join(l.data, "log", "*")) // The pattern is valid.
	for _, path := range logs {
		said += contents(path)
	}
	for line := range strings.Lines(said) {
		if strings.Contains(line, "read-only file system") {
			l.finding = "agy went on after: " + strings.TrimSpace(line)
		}
	}
}
