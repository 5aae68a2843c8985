// Package policy restricts one run of agy: its permissions, its environment,
// the tools it may call and who approves them. These are agy's own policies,
// set from outside. Only its confinement rests on the kernel.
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
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/mcp"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy/confine"
	"agy-wrap/internal/policy/egress"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stage"
)

// A Request is what [Decide] needs to know of a run.
type Request struct {
	Settings *settings.Settings
	Entry    Entry
	Kind     agy.Kind
	// Answered says that agy answers the prompt itself, so that no agent starts.
	Answered bool
	// Untouched names the kind of run if the wrapper can add nothing to its prompt.
	Untouched string
	// Args and AgyEnv are what agy would get without any restriction.
	Args      *agy.Args
	AgyEnv    environ.Env
	CallerEnv environ.Env
	// Message is the prompt of a one-shot run.
	Message string
	// HostTools says that the caller's chat request has the host run the tools.
	HostTools bool
	// MayStageFiles says that the prompt may name files in the private folder.
	MayStageFiles bool
	// ApprovalMode is Gemini CLI's --approval-mode, or "".
	ApprovalMode string
	// Delegated are the allow rules that a tool of serve needs. FileList is a file that lists
	// the workspace, or "". Their rules are sent if agy takes any.
	Delegated []string
	FileList  string
	// Chained says that the OpenClaw provider's wrapper ran first, and has seen to
	// the tool cap.
	Chained bool

	Self, Dir string
	Home      agy.Home
	Agy       probe.Prober
	Config    *config.Reader
	Host      func() (mcp.Offer, error)
	// NewFolder plans the run's private folder, if it can in one of prefer.
	NewFolder func(prefer ...string) (*stage.Folder, error)
}

// A Grant holds every permission decision of a run.
type Grant struct {
	// Args, Env and Config are agy's flags, environment and settings as granted.
	Args   *agy.Args
	Env    environ.Env
	Config *config.Reader
	// Gate, if not nil, is the hook that judges each tool call. Its files are
	// planned in Folder, which agy must be given.
	Gate   *Gate
	Folder *stage.Folder
	// PrivateAgent says that the run is a fresh agent under a tool cap, and
	// ProviderCap that the OpenClaw provider's wrapper has set up such an agent.
	PrivateAgent, ProviderCap bool
	// HostTools says that agy may use no tool of its own.
	HostTools bool
	// Confinement says where the kernel lets agy write.
	Confinement confine.Confinement
	// Network is all that a confined agy can reach, or nil if the run does not close it.
	Network *egress.Network
	// ReadOnly says that agy may change nothing.
	ReadOnly bool
	// ReadsFileList says that agy may read the request's FileList.
	ReadsFileList bool

	limits toolLimits
	// sender is set if the run is for one who may run no command.
	sender *sender
	// lacksProof says that the run would have a hook if agy had passed the live check.
	lacksProof bool
	// HookInDoubt says that agy or the turn's agent may get past Gate, so the run does not rely on it.
	HookInDoubt bool
}

// Capped reports whether agy has only the tools of a cap.
func (g Grant) Capped() bool { return g.PrivateAgent || g.ProviderCap }

// Decide returns what a run is granted, or why a restriction cannot be enforced.
// It only reads.
func Decide(req Request, notes *note.List) (Grant, error) {
	_, hostCaps := req.CallerEnv.Lookup(settings.ToolCapVariable)
	g := Grant{Args: req.Args.Clone(), Env: req.AgyEnv, Config: req.Config, ProviderCap: hostCaps && req.Chained, HostTools: req.HostTools}
	g.ReadOnly = settings.Permissions.In(req.Settings) == "read-only" || req.ApprovalMode == "plan"
	if len(req.Settings.Restrictions()) > 0 {
		for _, flag := range g.Args.AttachUnknown() {
			notes.Change("join "+flag+" and its value with =", "if it is a switch, agy would take the value for a subcommand")
		}
	}
	if req.lean() {
		if err := prepareLean(req, g.Args, notes); err != nil {
			return Grant{}, err
		}
	}
	req, confinement, err := planConfinement(req, notes)
	if err != nil {
		return Grant{}, err
	}
	g, err = restrictTools(req, g, notes)
	if err != nil {
		return Grant{}, err
	}
	if g.HostTools {
		keepPermissionChecks(g.Args, notes)
		if err := checkHostTools(req, g, notes); err != nil {
			return Grant{}, cannotEnforce(hostToolsName, err)
		}
	}
	g, err = chooseSignIn(req, g, notes)
	if err != nil {
		return Grant{}, err
	}
	g.Env, err = Environment(req.Settings, g.Env, g.Config, notes)
	if err != nil {
		return Grant{}, err
	}
	sent, _ := g.Config.Given() // What cannot be read has no rule of the run's.
	g.ReadsFileList = req.FileList != "" && slices.Contains(sent.Allow, readRule(req.FileList))
	if g, err = confined(req, g, confinement, notes); err != nil {
		return Grant{}, err
	}
	return closeNetwork(req, g, notes)
}

// restrictTools applies the tool cap, the permission settings and approvals to g.
func restrictTools(req Request, g Grant, notes *note.List) (Grant, error) {
	s := req.Settings
	if err := checkRules(req, notes); err != nil {
		return g, err
	}
	toolCap, err := readToolCap(req)
	if err != nil {
		return g, err
	}
	capped := toolCap.name != ""
	if !capped {
		if g.limits, err = limitTools(req, g, notes); err != nil {
			return g, err
		}
	}
	if !capped && settings.SenderTools.In(s) != nil {
		if req, g, err = limitSender(req, g, notes); err != nil {
			return g, err
		}
		s = req.Settings
	}
	if !capped && toolRestriction(req)+settings.Permissions.In(s) == "" && !req.Entry.Delegation && len(settings.Allow.In(s))+len(g.limits.deny) == 0 {
		return hookLimits(req, g, notes)
	}
	if !capped && reachesNoModel(req) {
		notes.Change("leave permissions and approvals aside", "agy answers this command without a model")
		return g, nil
	}
	if restriction := cmp.Or(toolCap.name, toolRestriction(req)); restriction != "" {
		if err := checkGoverned(req); err != nil {
			return g, cannotEnforce(restriction, err)
		}
	}
	if req.Kind == agy.ACP {
		notes.Change("leave permissions to the ACP client", "agy acp asks its client")
		return g, nil
	}

	var capRules []string
	if capped {
		g, capRules, err = runPrivateAgent(req, g, toolCap.tools, notes)
		if err != nil {
			return g, cannotEnforce(toolCap.name, err)
		}
	}
	g, err = setPermissions(req, g, capRules, notes)
	if err != nil {
		return g, err
	}
	if settings.Approve.In(s) == "" || req.lean() {
		return hookLimits(req, g, notes)
	}
	g, err = askApproval(req, g, notes)
	return g, cannotEnforce(settings.Approve.Named(s), err)
}

// cannotEnforce returns nil for nil, and keeps an exit code that why has.
func cannotEnforce(restriction string, why error) error {
	if why == nil {
		return nil
	}
	return exit.Failed.Wrap(fmt.Errorf("cannot enforce %s: %w", restriction, why))
}

func refuse(restriction, format string, args ...any) error {
	return exit.Failed.Errorf("cannot enforce %s: %s", restriction, fmt.Sprintf(format, args...))
}

// toolRestriction names a restriction on what agy's tools may do, or returns "".
func toolRestriction(req Request) string {
	s := req.Settings
	if settings.SenderTools.In(s) != nil {
		return senderName
	}
	for _, setting := range s.Restrictions() {
		if setting.Needs != settings.EnvironmentStep {
			return setting.Named(s)
		}
	}
	if req.HostTools {
		return hostToolsName
	}
	return approvalModeName(req)
}

// checkGoverned refuses the runs that agy's flags and hooks do not govern.
func checkGoverned(req Request) error {
	if req.Kind == agy.ACP {
		return errors.New("under agy acp the client decides what is permitted; restrict it there, or give a prompt with -p")
	}
	if len(req.Args.Rest) > 0 {
		return fmt.Errorf("agy reads no flags from %.40q on; remove it, or quote the prompt", req.Args.Rest[0])
	}
	return checkNotRemote(req.Args)
}

// checkNotRemote refuses the flags that start work which no restriction of the run reaches.
func checkNotRemote(args *agy.Args) error {
	for _, name := range []string{"remote-control", "remote-agent"} {
		if args.On(name) {
			return fmt.Errorf("--%s starts work beyond this run; remove it", name)
		}
	}
	return nil
}

// reachesNoModel reports whether agy is sure to answer the prompt itself. An agy
// that does not know the command, or has commands off, takes it for a prompt.
func reachesNoModel(req Request) bool {
	command := strings.TrimSpace(req.Message)
	if req.Kind != agy.Slash || !agy.AnswersItself(command) {
		return false
	}
	effective, err := req.Config.Effective()
	if err != nil || effective.SlashCommandsOff() {
		return false
	}
	if command == "/agents" || command == "/plugin" {
		return req.Agy.Version().Has(agy.AnswersLists)
	}
	return req.Agy.Version().Has(agy.AnswersCommands)
}

// assume notes a fact that only a dry run takes on trust. A real run asks agy,
// and is planned again.
func assume(what string, notes *note.List) {
	notes.Change("assume "+what, "a dry run does not ask agy; a real run checks")
}
