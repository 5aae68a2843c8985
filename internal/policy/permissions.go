package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/settings"
)

func checkRules(s *settings.Settings) error {
	for _, rule := range s.Allow {
		if err := CheckRule(rule); err != nil {
			return fmt.Errorf("%s: %w", s.Named("allow"), err)
		}
	}
	for _, rule := range s.Deny {
		if err := CheckRule(rule); err != nil {
			return fmt.Errorf("%s: %w", s.Named("deny"), err)
		}
	}
	return nil
}

// setPermissions replaces the caller's permission flags, and puts the run's rules
// in --settings. capRules are the allow rules that a cap's tools need.
func setPermissions(req Request, g Grant, capRules []string, notes *note.List) (Grant, error) {
	s := req.Settings
	switch s.Permissions {
	case "":
	case "skip":
		skipPermissions(g, notes)
	default:
		narrowFlags(g.Args, s.Permissions, notes)
	}

	// A mere allow rule is no restriction, but it too replaces the saved deny rules.
	restriction := cmp.Or(toolRestriction(s), "this run's rules")
	send, err := settingsToSend(req, capRules, notes)
	if err != nil || send == nil {
		return g, cannotEnforce(restriction, err)
	}
	// Inline, since the model could edit a file. Linux takes 128 KiB an argument.
	const maxBytes = 120000
	inline := send.Inline()
	if len(inline) > maxBytes {
		return g, cannotEnforce(restriction, fmt.Errorf("the merged settings have %d bytes, more than the limit of %d; remove some rules", len(inline), maxBytes))
	}
	g.Args.Remove("settings")
	g.Args.Add("settings", inline)
	g.Config = g.Config.WithGiven(*send)
	return g, nil
}

// narrowFlags takes out of args what grants more than mode does.
func narrowFlags(args *agy.Args, mode string, notes *note.List) {
	why := "permissions is " + mode
	removeFlags(args, why, notes, agy.SkipFlag)
	if args.Get("mode") != "plan" {
		removeFlags(args, why, notes, "mode")
	}
	if mode == "settings" {
		removeFlags(args, why, notes, "sandbox")
	}
	if mode == "sandbox" && !args.On("sandbox") {
		args.Enable("sandbox")
		notes.Change("add --sandbox", why)
	}
}

func removeFlags(args *agy.Args, why string, notes *note.List, names ...string) {
	for _, name := range names {
		removed := args.Remove(name)
		if removed {
			notes.Change("remove --"+name, why)
		}
	}
}

func skipPermissions(g Grant, notes *note.List) {
	const why = "permissions is skip"
	if never := whyNeverSkip(g); never != "" {
		g.Args.Remove(agy.SkipFlag)
		notes.Change("leave out --"+agy.SkipFlag, never)
		return
	}
	removeFlags(g.Args, why, notes, "sandbox")
	if !g.Args.On(agy.SkipFlag) {
		g.Args.Enable(agy.SkipFlag)
		notes.Change("add --"+agy.SkipFlag, why)
	}
}

// whyNeverSkip returns why the skip flag would grant too much, or "".
func whyNeverSkip(g Grant) string {
	effective, _ := g.Config.Effective() // Settings that cannot be read are for agy to refuse.
	mode := g.Args.Get("mode")
	switch {
	case g.Capped():
		return "a tool cap allows its tools and no more"
	case g.HostTools:
		return "the host runs the tools"
	case mode == "plan" || (mode == "" && effective.Plans()):
		return "in plan mode it would approve the plan"
	}
	return ""
}

const hostRunsTools = "the host runs the tools of this request"

// keepPermissionChecks is for a turn whose host runs the tools. [Grant.Watch] acts
// only once a tool has started, so it is agy's checks that keep it from harm.
func keepPermissionChecks(args *agy.Args, notes *note.List) {
	skips, acceptsEdits := args.On(agy.SkipFlag), args.Get("mode") == "accept-edits"
	args.Remove(agy.SkipFlag)
	if acceptsEdits {
		args.Remove("mode")
	}
	if skips || acceptsEdits {
		notes.Warnf("agy's permission checks stay on, because %s", hostRunsTools)
		notes.Change("do not skip permissions", hostRunsTools)
	}
}

// settingsToSend returns the run's --settings, or nil if the caller's can stay. It
// adds the run's rules, and takes out what would do the work of a removed flag.
func settingsToSend(req Request, capRules []string, notes *note.List) (*config.Settings, error) {
	s := req.Settings
	rules := config.Rules{Allow: slices.Concat(s.Allow, capRules), Deny: s.Deny}
	readOnly := s.Permissions == "read-only"
	if readOnly {
		rules.Deny = slices.Concat(rules.Deny, ReadOnlyRules())
		warnOverruled(s.Allow, notes)
	}
	hasRules := len(rules.Allow)+len(rules.Deny) > 0
	narrows := s.Permissions != "" && s.Permissions != "skip"
	if !hasRules && !narrows {
		return nil, nil
	}

	send, err := req.Config.Given()
	if err != nil {
		return nil, err
	}
	var dropped []string
	if narrows {
		dropped = send.DropGrants()
	}
	if len(dropped) > 0 {
		notes.Change("take "+strings.Join(dropped, " and ")+" out of --settings", "permissions is "+s.Permissions)
	}
	if !hasRules && len(dropped) == 0 {
		return nil, nil
	}
	if !hasRules {
		return &send, nil
	}

	takes, err := takesSettings(req.Agy, notes)
	if err != nil {
		return nil, err
	}
	if !takes {
		return nil, fmt.Errorf("this agy has no --settings flag, which came with %s; run `agy update`", agy.SettingsFlag.Since())
	}
	saved, err := req.Config.Saved()
	if err != nil {
		return nil, err
	}
	send = send.WithRules(saved, rules)
	if readOnly {
		send.OverrideGrants(saved)
	}
	notes.Change(fmt.Sprintf("send %d allow, %d ask and %d deny rules in --settings", len(send.Allow), len(send.Ask), len(send.Deny)),
		"they replace the saved rules for this run, so they include those")
	return &send, nil
}

func warnOverruled(allow []string, notes *note.List) {
	for _, rule := range allow {
		action, _, _ := strings.Cut(rule, "(")
		if slices.Contains(ReadOnlyRules(), action+"(*)") {
			notes.Warnf("the allow rule %s has no effect: read-only denies %s(*), and deny wins", rule, action)
		}
	}
}

// takesSettings reports whether agy has --settings.
func takesSettings(p probe.Prober, notes *note.List) (bool, error) {
	has, err := p.HasFlag("settings")
	if errors.Is(err, probe.ErrOffline) {
		assume("that agy has --settings", notes)
		return true, nil
	}
	if err != nil {
		return false, fmt.Errorf("cannot tell whether agy has --settings: %w", err)
	}
	return has, nil
}
