package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

// setPermissions replaces the caller's permission flags, and puts the run's rules
// in --settings. capRules are the allow rules that a cap's tools need.
func setPermissions(req Request, g Grant, capRules []string, notes *note.List) (Grant, error) {
	s := req.Settings
	switch settings.Permissions.In(s) {
	case "":
	case "skip":
		skipPermissions(req, g, notes)
	default:
		narrowFlags(g.Args, settings.Permissions.In(s), notes)
	}

	// A mere allow rule is no restriction, but it too replaces the saved deny rules.
	limit, limitedBy := modeLimitOf(req, g)
	restriction := cmp.Or(toolRestriction(req), limitedBy, "this run's rules")
	if limit >= noAutoMode && g.Args.Get("mode") == "auto" {
		removeFlags(g.Args, "auto mode grants more than "+limitedBy+" does", notes, "mode")
	}
	send, err := settingsToSend(req, g, capRules, notes)
	if err != nil || send == nil {
		return g, cannotEnforce(restriction, err)
	}
	g, err = g.withSettings(*send)
	return g, cannotEnforce(restriction, err)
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
		if args.Remove(name) {
			notes.Change("remove --"+name, why)
		}
	}
}

func skipPermissions(req Request, g Grant, notes *note.List) {
	const why = "permissions is skip"
	if never := whyNeverSkip(req, g); never != "" {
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
func whyNeverSkip(req Request, g Grant) string {
	effective, _ := g.Config.Effective() // Settings that cannot be read are for agy to refuse.
	mode := g.Args.Get("mode")
	switch {
	case g.Capped():
		return "a tool cap allows its tools and no more"
	case req.lean():
		return leanHasNoTools
	case g.HostTools:
		return "the host runs the tools"
	case mode == "plan" || (mode == "" && effective.Plans()):
		return "in plan mode it would approve the plan"
	}
	return ""
}

const hostRunsTools = "the host runs the tools of this request"

// keepPermissionChecks is for a turn whose host runs the tools. Its deny rules cover
// only the actions that are known, and an old agy takes none.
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

// checkHostTools is for an agy that has neither rules for one run nor a hook.
// [Grant.Watch] acts only once a tool has started, so its saved settings must grant none.
func checkHostTools(req Request, g Grant, notes *note.List) error {
	takes, err := takesSettings(req.Agy, notes)
	if takes || err != nil || g.Gate != nil || g.ProviderCap || req.lean() {
		return err
	}
	saved, err := req.Config.Saved()
	if err != nil {
		return err
	}
	if actsUnasked(saved) {
		return fmt.Errorf("%s lets agy act unasked, and %w", req.Agy.SavedSettings, lacksSettings())
	}
	notes.Warnf("agy's own tools are stopped only once they have started: %v", lacksSettings())
	return nil
}

// settingsToSend returns the run's --settings, or nil if the caller's can stay. It
// adds the run's rules, and switches off the modes that grant too much.
func settingsToSend(req Request, g Grant, capRules []string, notes *note.List) (*config.Settings, error) {
	s := req.Settings
	rules := config.Rules{
		Allow: slices.Concat(settings.Allow.In(s), capRules, req.Delegated, fileListRules(req), ConfinedRules(s)),
		Deny:  slices.Concat(settings.Deny.In(s), blanketDenials(req, g, notes), g.limits.deny),
	}
	hasRules := len(rules.Allow)+len(rules.Deny) > 0
	limit, limitedBy := modeLimitOf(req, g)
	if !hasRules && limit == anyMode {
		return nil, nil
	}
	send, err := req.Config.Given()
	if err != nil {
		return nil, err
	}
	takes, err := takesSettings(req.Agy, notes)
	switch {
	case err != nil:
		return nil, err
	case !takes && settings.Permissions.In(s) == "read-only" && !settings.Permissions.Given(s) && len(settings.Deny.In(s)) == 0:
		return nil, checkOnlyReads(req)
	case !takes && (g.ReadOnly || len(settings.Allow.In(s))+len(settings.Deny.In(s)) > 0):
		return nil, lacksSettings()
	case !takes:
		return nil, nil // Such an agy has no auto mode either.
	}
	saved, err := req.Config.Saved()
	if err != nil && (hasRules || limit == noGrants) {
		return nil, err
	}

	if limit == noGrants || settings.Permissions.Of(s).Restricts() {
		dropped := send.DropGrants()
		if len(dropped) > 0 {
			notes.Change("take "+strings.Join(dropped, " and ")+" out of --settings", "that grants more than "+limitedBy+" does")
		}
	}
	send = limit.apply(send, saved, g.Args.Get("mode"))
	if limit != anyMode && send.AgentMode != nil && *send.AgentMode == "" {
		notes.Change("turn off auto mode in --settings", "it grants more than "+limitedBy+" does")
	}
	if hasRules {
		send = send.WithRules(saved, rules)
		notes.Change(fmt.Sprintf("send %d allow, %d ask and %d deny rules in --settings", len(send.Allow), len(send.Ask), len(send.Deny)),
			"they replace the saved rules for this run, so they include those")
	}
	if send.Inline() == "{}" && g.Args.Get("settings") == "" {
		return nil, nil
	}
	send, err = anchored(send)
	return &send, err
}

// blanketDenials returns the deny rules of a run that only reads, or whose host runs the tools.
func blanketDenials(req Request, g Grant, notes *note.List) (rules []string) {
	if !g.ReadOnly && !g.HostTools {
		return nil
	}
	denied := []string{"write_file", "command", "mcp", "execute_url", "download_url"}
	if g.limits.opensMCP {
		denied = slices.DeleteFunc(denied, func(action string) bool { return action == "mcp" })
	}
	if takesUnsandboxed(req) {
		denied = append(denied, "unsandboxed")
	}
	if g.HostTools {
		denied = append(denied, "read_url")
	}
	// Deny beats allow, so no rule can leave just the staged files open.
	if g.HostTools && !req.MayStageFiles {
		denied = append(denied, "read_file")
	}
	for _, rule := range settings.Allow.In(req.Settings) {
		action, _ := splitRule(rule)
		if slices.Contains(denied, action) {
			notes.Warnf("the allow rule %s has no effect: this run denies %s(*), and deny wins", text.HideInRule(rule), action)
		}
	}
	for _, action := range denied {
		rules = append(rules, action+"(*)")
	}
	return rules
}
