// Package doctor examines an installation and says how to fix what it finds.
// Apart from the live check it writes nothing, though it starts the MCP servers of
// mcp-config. It asks agy anew whatever is cached.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/live"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/setup"
)

// A Status is how a check went.
type Status string

// Only Fail makes the report fail.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
	// Skip is a check that an earlier failure leaves nothing to look at.
	Skip Status = "skip"
)

// A Check is one finding. Several may share a name.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Fix is set for every warning and failure.
	Fix string `json:"fix,omitempty"`
}

// A Report is all the findings. Its JSON is public.
type Report struct {
	OK     bool         `json:"ok"`
	Checks []Check      `json:"checks"`
	Proofs []live.Proof `json:"proofs,omitempty"`
}

// An Exam is the installation to look at.
type Exam struct {
	Env environ.Env
	// Self is the path of the running binary.
	Self string
	// Args are agy's flags that stood before the command.
	Args *agy.Args
	// Settings hold what could be read despite SettingsErr.
	Settings    *settings.Settings
	SettingsErr error
	// Agy asks the real agy, unless AgyErr says why there is none.
	Agy    probe.Prober
	AgyErr error
	// Live adds the check that starts agy with a scripted model, and tells Note of its progress.
	Live bool
	Note func(message string)
}

// Run does every check.
func (e Exam) Run(ctx context.Context) Report {
	e.Agy.CacheDir = ""
	said := e.askAgy(ctx)
	r := Report{Checks: slices.Concat(
		named("config", checkConfig(e.Settings, e.SettingsErr, e.Env)...),
		named("agy", e.binary(said)),
		named("path", e.path()...),
		named("hermes", checkHost(e.Env, setup.Hermes)...),
		named("pi", checkHost(e.Env, setup.Pi)...),
		named("sign-in", e.signIn(said)...),
		named("quota", spentPools(e.Env.StateDir(), e.home().Data)...),
		named("flags", checkFlags(e.Settings, said)...),
		named("confine", e.confinement()...),
		named("mcp", e.mcp(ctx)...),
		named("guard", e.guard(said)...),
		named("conversations", checkConversations(ctx, e.home().Data)),
		named("leftovers", e.leftovers()...),
	)}
	if e.Live {
		var check Check
		check, r.Proofs = e.live(ctx, said)
		r.Checks = append(r.Checks, named("live", check)...)
	}
	r.Checks = append(r.Checks, named("hooks", e.hooks())...)
	r.Checks = append(r.Checks, named("openclaw", e.openClaw()...)...)
	r.OK = !slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Status == Fail })
	return r
}

func named(name string, checks ...Check) []Check {
	for i := range checks {
		checks[i].Name = name
	}
	return checks
}

func (s Status) found(format string, args ...any) Check {
	return Check{Status: s, Detail: fmt.Sprintf(format, args...)}
}

func (c Check) fix(format string, args ...any) Check {
	c.Fix = fmt.Sprintf(format, args...)
	return c
}

// explained splits one of the wrapper's errors, which end in "; " and their fix.
func (s Status) explained(message, otherwise string) Check {
	if at := strings.LastIndex(message, "; "); at >= 0 {
		return s.found("%s", message[:at]).fix("%s", message[at+2:])
	}
	return s.found("%s", message).fix("%s", otherwise)
}

func (e Exam) home() agy.Home { return agy.FindHome(e.Env, e.Args) }
