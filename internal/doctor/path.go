package doctor

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/setup"
)

// path tells what a host that starts the name agy gets.
func (e Exam) path() []Check {
	shim, err := setup.NewShim(e.Env, e.Self)
	state := setup.Absent
	if err == nil {
		state, _ = shim.State() // What cannot be read is not ours.
	}
	finder := agy.Finder{Env: e.Env, Self: e.Self}
	if state == setup.Outdated {
		finder.Skip = []string{shim.Path}
	}
	var first string
	var wrappers, agys []string
	for _, path := range finder.Candidates("agy") {
		if _, err := exec.LookPath(path); err != nil {
			continue
		}
		if first == "" && onPath(e.Env, filepath.Dir(path)) {
			first = path
		}
		if finder.NamesSelf(path) {
			wrappers = append(wrappers, path)
		} else if !slices.ContainsFunc(agys, func(seen string) bool { return safefile.Same(seen, path) }) {
			agys = append(agys, path)
		}
	}
	if state == setup.Current {
		wrappers = append(wrappers, shim.Path)
	}

	checks := []Check{checkOrder(e.Env, first, finder, wrappers)}
	if state == setup.Outdated {
		checks = append(checks, Warn.found("%s stands for an agy-wrap that has since moved or changed", shim.Path).fix("run: agy-wrap setup path"))
	}
	if i := slices.IndexFunc(wrappers, func(path string) bool { return setup.InInstallFolder(e.Env, path) }); i >= 0 {
		checks = append(checks, Warn.found("%s is the wrapper, where agy's installer may overwrite it", wrappers[i]).
			fix("remove it and run: agy-wrap setup path"))
	}
	if len(agys) > 1 && !settings.Agy.Given(e.Settings) {
		checks = append(checks, Warn.found("there are several agys, and the wrapper runs the first: %s", strings.Join(agys, ", ")).
			fix("remove those that you do not use, or choose one with agy in the config file"))
	}
	return checks
}

func onPath(env environ.Env, dir string) bool {
	return slices.ContainsFunc(filepath.SplitList(env.Get("PATH")), func(entry string) bool { return filepath.Clean(entry) == dir })
}

// checkOrder judges first, the agy that PATH leads to, if any.
func checkOrder(env environ.Env, first string, finder agy.Finder, wrappers []string) Check {
	switch {
	case first != "" && finder.NamesSelf(first):
		return OK.found("agy on PATH is the wrapper (%s)", first)
	case len(wrappers) == 0 && first == "":
		return OK.found("no agy is on PATH; for hosts that know only that name, see setup path")
	case len(wrappers) == 0:
		return OK.found("agy on PATH is the real one (%s); for hosts that know only that name, see setup path", first)
	}
	dir := filepath.Dir(wrappers[0])
	check := Warn.found("%s is the wrapper, but its folder is not on PATH", wrappers[0])
	if onPath(env, dir) {
		check = Warn.found("%s comes before the wrapper (%s) on PATH, so hosts bypass the wrapper", first, wrappers[0])
	}
	line, err := setup.UserShell(env).PathLine(dir)
	if err != nil {
		return check.fix("%v", err)
	}
	return check.fix("put this last in your shell's profile: %s", line)
}
