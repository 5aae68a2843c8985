package doctor

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/policy/guard"
	"agy-wrap/internal/settings"
)

const setupGuard = "run: agy-wrap setup context-guard"

// guard can only warn, since a turn goes on without either the plugin or compact-at.
func (e Exam) guard(said answers) []Check {
	checks := []Check{e.guardPlugin()}
	if settings.CompactAt.In(e.Settings) > 0 && said.version.Lacks(agy.CompactCommand) {
		checks = append(checks, Warn.found("%s needs agy %s or later", settings.CompactAt.Named(e.Settings), agy.CompactCommand.Since()).fix(updateAgy))
	}
	return checks
}

func (e Exam) guardPlugin() Check {
	plugins := e.home().Plugins()
	if plugins == "" {
		return Skip.found("there is no home folder to find agy's plugins in")
	}
	dir := guard.Dir(plugins)
	hook, err := guard.ReadHook(dir)
	_, manifestErr := os.Lstat(filepath.Join(dir, "plugin.json"))
	switch {
	case errors.Is(err, fs.ErrNotExist) && errors.Is(manifestErr, fs.ErrNotExist):
		return noGuard(e.Settings)
	case err != nil:
		return Warn.found("the context guard is damaged: %v", err).fix(setupGuard)
	}

	// Without its flags, setup would drop the levels that the hook has.
	again := strings.Join(append([]string{setupGuard}, hook.Flags...), " ")
	program := filepath.FromSlash(hook.Program)
	_, runErr := exec.LookPath(program)
	change, planErr := guard.PlanInstall(dir, program, hook.Flags)
	switch {
	case runErr != nil:
		return Warn.found("the context guard in %s names %s, which cannot be run", dir, program).fix("%s", again)
	case !agy.Finder{Env: e.Env, Self: e.Self}.NamesSelf(program):
		return Warn.found("the context guard in %s runs another binary, %s", dir, program).fix("%s", again)
	case hook.Disabled:
		return Warn.found("the context guard's hook is disabled in %s", dir).fix("%s", again)
	case planErr != nil || change.Needed():
		return Warn.found("the context guard in %s is not as this release writes it", dir).fix("%s", again)
	}
	return OK.found("the context guard in %s runs this binary, and is up to date", dir)
}

func noGuard(s *settings.Settings) Check {
	for _, level := range []settings.Key[int64]{settings.ContextWarn, settings.ContextUrgent} {
		if level.Given(s) {
			return Warn.found("%s is set, but the context guard is not installed", level.Named(s)).fix(setupGuard)
		}
	}
	return OK.found("the context guard is not installed; agy-wrap setup context-guard adds it")
}
