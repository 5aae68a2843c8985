package policy

import (
	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/settings"
)

// A modeLimit says which of agy's modes a run may be in. Auto mode, the default of a newer
// agy, edits and runs commands unasked, and may leave the sandbox.
type modeLimit int

// The limits, loosest first.
const (
	anyMode modeLimit = iota
	// chosenMode allows auto mode only if the user has chosen it.
	chosenMode
	noAutoMode
	// noGrants also overrides the settings that approve tools unasked.
	noGrants
)

const hostToolsName = "the tools of --messages"

// modeLimitOf returns the limit of a run whose permission flags are settled, and what sets it.
func modeLimitOf(req Request, g Grant) (limit modeLimit, setBy string) {
	s := req.Settings
	switch {
	case g.HostTools:
		return noGrants, hostToolsName
	case req.lean():
		return noGrants, settings.Lean.Named(s)
	case g.PrivateAgent:
		return noGrants, "the tool cap"
	case g.sender != nil:
		return noGrants, senderName
	case settings.Permissions.In(s) == "read-only":
		return noGrants, settings.Permissions.Named(s)
	case g.Args.On(agy.SkipFlag):
		return anyMode, "" // No mode grants more.
	case approvalModeName(req) != "":
		return noGrants, approvalModeName(req)
	case settings.Permissions.In(s) == "sandbox":
		return noAutoMode, settings.Permissions.Named(s)
	case settings.Permissions.In(s) == "settings":
		return chosenMode, settings.Permissions.Named(s)
	case settings.Approve.In(s) != "":
		return chosenMode, settings.Approve.Named(s)
	case req.Entry.Delegation:
		return chosenMode, "serve"
	}
	return anyMode, ""
}

// approvalModeName names Gemini CLI's approval mode if that restricts, or returns "".
func approvalModeName(req Request) string {
	if req.ApprovalMode == "" || req.ApprovalMode == "yolo" {
		return ""
	}
	return "--approval-mode " + req.ApprovalMode
}

// apply returns the --settings that hold agy to the limit. flag is the value of --mode.
func (l modeLimit) apply(given, saved config.Settings, flag string) config.Settings {
	chosen := flag == "auto" || given.ChoosesMode() || (given.AgentMode == nil && saved.ChoosesMode())
	switch {
	case l == noGrants:
		given.OverrideGrants(saved)
	case l == noAutoMode, l == chosenMode && !chosen:
		given.EndAutoMode(saved)
	}
	return given
}
