package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/probe"
)

func (r *run) checkRules() error {
	for i, rule := range slices.Concat(r.s.Allow, r.s.Deny) {
		if err := policy.CheckRule(rule); err != nil && i < len(r.s.Allow) {
			return fmt.Errorf("%s: %w", r.named("allow"), err)
		} else if err != nil {
			return fmt.Errorf("%s: %w", r.named("deny"), err)
		}
	}
	return nil
}

// setPermissions replaces the caller's permission flags and sends the rules.
func (r *run) setPermissions() error {
	mode := r.s.Permissions
	why := "permissions is " + mode
	if mode == "skip" {
		r.skipPermissions(why)
	} else if mode != "" {
		r.removeFlags(why, skipFlag)
		if given, ok := r.args.Lookup("mode"); ok && given != "plan" {
			r.removeFlags(why, "mode")
		}
	}
	switch {
	case mode == "settings":
		r.removeFlags(why, "sandbox")
	case mode == "sandbox" && !r.args.On("sandbox"):
		r.args.Remove("sandbox")
		r.args.Enable("sandbox")
		r.change("add --sandbox", why)
	case mode == "read-only" && r.args.Get("agent") != "" && !r.policy.privateAgent && !r.policy.providerCap:
		return cannotEnforce(r.named("permissions"), errors.New("an agent can approve its own tools; remove --agent"))
	}
	// A mere allow rule is no restriction, but it too replaces the saved deny rules.
	return cannotEnforce(cmp.Or(r.toolRestriction(), "this run's rules"), r.sendSettings())
}

func (r *run) removeFlags(why string, names ...string) {
	for _, name := range names {
		if r.args.Remove(name) {
			r.change("remove --"+name, why)
		}
	}
}

func (r *run) skipPermissions(why string) {
	// Settings that cannot be read are for agy to refuse.
	effective, _ := r.config.Effective()
	mode := r.args.Get("mode")
	var never string
	switch {
	case r.policy.privateAgent || r.policy.providerCap:
		never = "a tool cap allows its tools and no more"
	case r.messages.request != nil && r.messages.request.HostTools:
		never = "the host runs the tools"
	case mode == "plan" || mode == "" && effective.Plans():
		never = "in plan mode it would approve the plan"
	}
	if never != "" {
		r.args.Remove(skipFlag)
		r.change("leave out --"+skipFlag, never)
		return
	}
	r.removeFlags(why, "sandbox")
	if !r.args.On(skipFlag) {
		r.args.Enable(skipFlag)
		r.change("add --"+skipFlag, why)
	}
}

// sendSettings puts this run's rules in --settings, and takes from it what
// would do the work of a flag that was removed.
func (r *run) sendSettings() error {
	more := config.Rules{Allow: slices.Concat(r.s.Allow, r.policy.capRules), Deny: r.s.Deny}
	readOnly := r.s.Permissions == "read-only"
	if readOnly {
		more.Deny = slices.Concat(more.Deny, policy.ReadOnlyRules())
		r.warnOverruled()
	}
	hasRules := len(more.Allow)+len(more.Deny) > 0
	narrows := r.s.Permissions != "" && r.s.Permissions != "skip"
	if !hasRules && !narrows {
		return nil
	}
	send, err := r.config.Given()
	if err != nil {
		return err
	}
	var dropped []string
	if narrows {
		dropped = send.DropGrants()
	}
	if len(dropped) > 0 {
		r.change("take "+strings.Join(dropped, " and ")+" out of --settings", "permissions is "+r.s.Permissions)
	} else if !hasRules {
		return nil
	}
	if hasRules {
		if has, err := r.takesSettings(); err != nil || !has {
			return cmp.Or(err, fmt.Errorf("this agy has no --settings flag, which came with %s; run `agy update`", agy.SettingsFlag.Since()))
		}
		saved, err := r.config.Saved()
		if err != nil {
			return err
		}
		if send = send.WithRules(saved, more); readOnly {
			send.OverrideGrants(saved)
		}
		r.change(fmt.Sprintf("send %d allow, %d ask and %d deny rules in --settings", len(send.Allow), len(send.Ask), len(send.Deny)),
			"they replace the saved rules for this run, so they include those")
	}
	return r.putSettings(send)
}

func (r *run) putSettings(send config.Settings) error {
	// Inline, since the model could edit a file. Linux takes 128 KiB an argument.
	const maxBytes = 120000
	value := send.Inline()
	if len(value) > maxBytes {
		return fmt.Errorf("the merged settings have %d bytes, more than the limit of %d; remove some rules", len(value), maxBytes)
	}
	r.args.Remove("settings")
	r.args.Add("settings", value)
	r.config = config.NewReader(r.home.Settings(), value)
	return nil
}

func (r *run) warnOverruled() {
	for _, rule := range r.s.Allow {
		if action, _, _ := strings.Cut(rule, "("); slices.Contains(policy.ReadOnlyRules(), action+"(*)") {
			r.warnf("the allow rule %s has no effect: read-only denies %s(*), and deny wins", rule, action)
		}
	}
}

// takesSettings reports whether agy has --settings. A dry run that cannot know
// takes it that it has.
func (r *run) takesSettings() (bool, error) {
	has, err := r.prober().HasFlag("settings")
	if r.dryRun() && errors.Is(err, probe.ErrOffline) {
		r.assume("that agy has --settings")
		return true, nil
	} else if err != nil {
		return false, fmt.Errorf("cannot tell whether agy has --settings: %w", err)
	}
	return has, nil
}

func (r *run) assume(what string) {
	if c := (Change{"assume " + what, "a dry run does not ask agy; a real run checks"}); !slices.Contains(r.Changes, c) {
		r.Changes = append(r.Changes, c)
	}
}
