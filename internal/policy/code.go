package policy

import (
	"os"
	"path/filepath"
	"slices"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/policy/workspace"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
)

// An Entry is the way by which a run came in, as far as a default depends on that.
type Entry struct {
	// Question is for ask, Delegation for a tool of serve, and OpenClaw for a turn of its chat.
	Question, Delegation, OpenClaw bool
	// Guest is for a chat's message whose sender may run no command.
	Guest bool
	// SkipFlag says that the caller gave agy's skip flag.
	SkipFlag bool
}

// avoidsCode names what has agy start away from a workspace's own code, or returns "".
// It is known before the grant is.
func avoidsCode(req Request) (by string) {
	s, entry := req.Settings, req.Entry
	skips := settings.Permissions.In(s) == "skip" || (settings.Permissions.In(s) == "" && entry.SkipFlag)
	switch {
	case settings.WorkspaceCode.In(s) == "avoid":
		return settings.WorkspaceCode.Named(s)
	case entry.Guest && settings.WorkspaceCode.In(s) != "refuse":
		return senderName
	case req.lean() && settings.WorkspaceCode.In(s) != "refuse":
		return "that a lean turn runs no code of the workspace"
	case settings.WorkspaceCode.In(s) != "":
		return ""
	case settings.OnlyTools.In(s) != nil && entry.OpenClaw:
		return "the tool cap" // It needs nothing of the workspace, and nobody would see a refusal.
	case entry.Delegation:
		return "that a delegation runs no code of the workspace"
	case entry.Question && (!skips || settings.Confine.In(s) == "read-only"):
		return "that ask runs no code of the workspace"
	}
	return ""
}

// workspaceCode returns the value of workspace-code for a run, or "warn" for a default
// of run that comes with a warning. by names what decides it.
func workspaceCode(req Request, g Grant) (mode, by string) {
	s := req.Settings
	avoids, firm := avoidsCode(req), firmRestriction(s, g)
	switch {
	case avoids != "":
		return "avoid", avoids
	case settings.WorkspaceCode.In(s) != "":
		return settings.WorkspaceCode.In(s), settings.WorkspaceCode.Named(s)
	case g.PrivateAgent:
		return "refuse", "the tool cap"
	case firm != "":
		return "refuse", firm
	case settings.Confine.In(s) == "read-only":
		return "refuse", settings.Confine.Named(s)
	case len(settings.Deny.In(s)) > 0:
		return "warn", settings.Deny.Named(s)
	case settings.Permissions.In(s) == "sandbox":
		return "warn", settings.Permissions.Named(s)
	}
	return "run", ""
}

// firmRestriction names a restriction, other than a tool cap, which promises that
// nothing is changed unasked. It returns "" if there is none.
func firmRestriction(s *settings.Settings, g Grant) string {
	switch {
	case settings.Permissions.In(s) == "read-only":
		return settings.Permissions.Named(s)
	case settings.Approve.In(s) != "":
		return settings.Approve.Named(s)
	case g.ReadOnly:
		return "--approval-mode plan"
	case g.HostTools:
		return "that the host runs the tools"
	}
	return ""
}

// isPiFolder reports whether added, an --add-dir of a run in dir, is the folder by which pi
// hands agy its tools. That is the user's own code, and no checkout's. Outside its usual
// place it counts only under pi's profile, away from the checkout, and with nothing else in it.
func isPiFolder(added, dir, profile string, env environ.Env) bool {
	added = workspace.Set{Dir: dir}.Absolute(added)
	if home := env.Home(); home != "" && safefile.LeadsInto(added, filepath.Join(home, ".pi", "agent", "antigravity-bridge")) {
		return true
	}
	inCheckout := func(folder string) bool { return safefile.LeadsInto(added, folder) }
	if profile != "pi" || slices.ContainsFunc(agy.UpToRepository(dir), inCheckout) {
		return false
	}
	entries, err := os.ReadDir(added)
	return err == nil && len(entries) == 1 && entries[0].Name() == ".agents" && entries[0].IsDir()
}

// withoutOwn returns code less the files that g itself has staged.
func (g Grant) withoutOwn(code workspace.Code) workspace.Code {
	return slices.DeleteFunc(code, func(file workspace.File) bool {
		// A private agent has no tool that could add a file.
		return g.Gate != nil && (safefile.Same(file.Path, g.Gate.hooksPath) || (g.PrivateAgent && safefile.LeadsInto(file.Path, g.Folder.Path)))
	})
}

// A Delegation is what serve asks of a run. The zero value is for any other run.
type Delegation struct {
	Active bool
	// Allow are the rules that its tool needs, which are sent if agy takes any.
	Allow []string
}
