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
	case g.PrivateAgent:
		return noGrants, "the tool cap"
	case s.Permissions == "read-only":
		return noGrants, s.Named("permissions")
	case g.Args.On(agy.SkipFlag):
		return anyMode, "" // No mode grants more.
	case approvalModeName(req) != "":
		return noGrants, approvalModeName(req)
	case s.Permissions == "sandbox":
		return noAutoMode, s.Named("permissions")
	case s.Permissions == "settings":
		return chosenMode, s.Named("permissions")
	case s.Approve != "":
		return chosenMode, s.Named("approve")
	case req.Delegation.Active:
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

// narrows reports whether the setting permissions takes away the caller's grants.
func narrows(s *settings.Settings) bool { return s.Permissions != "" && s.Permissions != "skip" }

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
