package doctor

import (
	"os"
	"strings"

	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/policy/confine"
)

// confinement has nothing to say unless confine or writable is set.
func (e Exam) confinement() []Check {
	s := e.Settings
	if s.Confine == "off" && len(s.Writable) > 0 {
		return []Check{Warn.found("%s has no effect without confine", s.Named("writable")).fix("set confine, or remove it")}
	}
	if s.Confine == "off" {
		return nil
	}
	dir, _ := os.Getwd() // Plan says that it is gone.
	var notes note.List
	c, err := confine.Plan(confine.Request{Settings: s, Args: e.Args, Env: e.Env, Dir: dir, Self: e.Self, Agy: e.Agy.Path}, &notes)
	if err != nil {
		return []Check{Fail.explained("cannot enforce "+s.Named("confine")+": "+err.Error(), "remove the setting")}
	}
	if s.Permissions == "sandbox" {
		return []Check{Fail.found("agy's sandbox does not work under %s, so every run is refused", s.Named("confine")).
			fix("remove that, or %s", s.Named("permissions"))}
	}
	checks := []Check{OK.found("the kernel can enforce it; a run from here may write only to %s", strings.Join(c.Writable, ", "))}
	for _, warning := range notes.Warnings {
		checks = append(checks, Warn.explained(warning, "correct the path"))
	}
	return checks
}
