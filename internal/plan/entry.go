package plan

import (
	"agy-wrap/internal/agy"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/settings"
)

// asksQuestion reports whether the call is one for which the wrapper chooses the permissions.
func (c Call) asksQuestion() bool { return c.Question != nil || c.Delegation.Active }

// useLeastPrivilege gives a question the least permissions that its caller's flags need.
func useLeastPrivilege(c Call) {
	if !c.asksQuestion() || settings.Permissions.Given(c.Settings) {
		return
	}
	of := "ask"
	if c.Delegation.Active {
		of = "serve"
	}
	given, _ := c.config.Given() // The grant reports what is wrong.
	c.Settings.DefaultPermissions(policy.LeastPermissions(c.Settings, c.Args, given), "the default of "+of)
}

// keepConfigured holds a turn of OpenClaw's to the config. Its flags are what a setup
// chose, perhaps long ago.
func keepConfigured(c Call) {
	if !c.isOpenClawTurn() {
		return
	}
	configured := settings.New()
	_ = configured.Load(nil, c.Env.With("AGY_WRAP_PROFILE", settings.ProfileName.In(c.Settings))) // The call's own load reports what is wrong.
	c.Settings.KeepStricter(configured)
}

func (c Call) entry() policy.Entry {
	return policy.Entry{
		Question: c.Question != nil, Delegation: c.Delegation.Active, OpenClaw: c.isOpenClawTurn(),
		Guest:    policy.SenderLacksShell(c.Settings) && c.Kind != agy.Slash,
		SkipFlag: c.Args.On(agy.SkipFlag),
	}
}
