package settings

import (
	"math"

	"agy-wrap/internal/text"
)

// The settings, in the order of help.
var (
	Agy = declare(program, Declaration{Name: "agy", Arg: "PATH", Needs: AnyStep, Group: "General", Default: "found on PATH",
		Commands: ForHelp | ForProbes, survivesError: true, inherited: true, Help: "The path of the real agy"})
	ProfileName = declare(plain, Declaration{Name: "profile", Arg: "NAME", Needs: AnyStep, Commands: ForHelp | ForProbes | ForLevels | ForStatus | ForOneSession,
		survivesError: true, mayRestrict: true, Help: "Use the settings under [profiles.NAME]"})
	// DryRun is "off", "text" or "json".
	DryRun = declare(dryRun, Declaration{Name: "dry-run", Needs: AnyStep, ifInvalid: "text", survivesError: true,
		Help: "Print the plan and run nothing; --dry-run=json prints JSON"})
	Debug  = declare(boolean, Declaration{Name: "debug", Needs: AnyStep, Help: "Log each decision to stderr and a file"})
	Off    = declare(boolean, Declaration{Name: "off", Needs: WrapStep, Commands: NotForAsk, Help: "Pass all arguments to agy unchanged"})
	SignIn = declare(choice, Declaration{Name: "sign-in", Arg: "WAY", Needs: EnvironmentStep, initial: "off", idle: "off",
		Choices: []string{"key", "cloud", "off"}, Commands: ForProbes, Help: "Override agy's sign-in with GEMINI_API_KEY or Google Cloud"})

	DefaultModel = declare(plain, Declaration{Name: "default-model", Arg: "MODEL", Needs: ModelStep, Group: "Model", Default: "agy's",
		Help: "The model to use when none is named"})
	Thinking = declare(choice, Declaration{Name: "thinking", Arg: "LEVEL", Needs: ModelStep,
		Choices: []string{"off", "minimal", "low", "medium", "adaptive", "high", "xhigh", "max", "ultra"},
		Help:    "The thinking level, or the nearest that the model has"})
	EffortTie = declare(choice, Declaration{Name: "effort-tie", Arg: "WAY", Needs: ModelStep, initial: "down", Choices: []string{"down", "up"},
		Help: "Which way to round when two levels are equally near"})

	Session = declare(plain, Declaration{Name: "session", Arg: "NAME", Needs: ResumeStep, Scope: NotTopLevel, Group: "Conversation",
		Commands: ForOneSession, Help: "Start or resume the conversation with this name"})
	Fork         = declare(plain, Declaration{Name: "fork", Arg: "REF", Needs: ResumeStep, Scope: FlagOnly, Help: "Start from a copy of this conversation"})
	Ephemeral    = declare(boolean, Declaration{Name: "ephemeral", Needs: SuperviseStep, Help: "Keep no record of this turn in agy's conversations"})
	StrictResume = declare(boolean, Declaration{Name: "strict-resume", Needs: ResumeStep, Default: "on for ask, and for -r without a full id",
		Help: "Refuse to resume an unknown conversation"})
	MaxResumeBytes = declare(count("bytes", "2000000 or 2MB", math.MaxInt64), Declaration{Name: "max-resume-bytes", Arg: "N", Needs: RewriteStep,
		Default: "2MB under OpenClaw, else 0", onOpenClaw: "2000000", Help: "Replace a larger conversation with a recap; 0 is no limit"})
	Strip = declare(choice, Declaration{Name: "strip", Arg: "MODE", Needs: RewriteStep, initial: "seen", idle: "off",
		Choices: []string{"seen", "all", "off"}, Commands: NotForDelegations, Help: "How much of OpenClaw's repeated history to remove"})

	PromptFile = declare(path, Declaration{Name: "prompt-file", Arg: "FILE", Needs: ReadStep, Scope: FlagOnly, Group: "Prompt",
		Help: "Read the prompt from a file; -p - reads it from stdin"})
	Stdin        = declare(boolean, Declaration{Name: "stdin", Needs: ReadStep, Scope: FlagOnly, Help: "Append stdin to the prompt"})
	SystemFile   = declare(path, Declaration{Name: "system-file", Arg: "FILE", Needs: RewriteStep, Help: "Instructions to send once per conversation"})
	Instructions = declare(path, Declaration{Name: "instructions", Arg: "DIR", Needs: RewriteStep,
		Help: "Send this directory's AGENTS.md, SOUL.md, IDENTITY.md, USER.md and MEMORY.md as instructions"})
	Images = declare(list, Declaration{Name: "image", Arg: "FILE", Needs: RewriteStep, Scope: FlagOnly, items: paths,
		Help: "Attach an image"})
	Messages = declare(path, Declaration{Name: "messages", Arg: "FILE", Needs: RewriteStep, Scope: FlagOnly,
		Help: "Answer an OpenAI-style chat request"})
	Lean = declare(boolean, Declaration{Name: "lean", Needs: RewriteStep,
		Help: "Save tokens by dropping agy's tools and system prompt"})
	MaxPromptBytes = declare(count("bytes", "190000 or 190kB", math.MaxInt32), Declaration{Name: "max-prompt-bytes", Arg: "N", Needs: MeasureStep, initial: "190000",
		Help: "The largest prompt to send; 0 is no limit"})
	Oversize = declare(choice, Declaration{Name: "oversize", Arg: "MODE", Needs: SpillStep, initial: "refuse", Choices: []string{"refuse", "file"},
		Help: "What to do with a larger prompt"})

	MCPConfig = declare(list, Declaration{Name: "mcp-config", Arg: "FILE", Needs: ServersStep, Group: "MCP", Default: "$GEMINI_CLI_SYSTEM_SETTINGS_PATH",
		items: paths, hide: text.HideSecrets, Help: "This run's MCP servers"})
	MCPMode = declare(choice, Declaration{Name: "mcp-mode", Arg: "MODE", Needs: ServersStep, initial: "relay", idle: "off",
		Choices: []string{"relay", "direct", "off"}, Help: "How those servers reach agy"})

	Check = declare(boolean, Declaration{Name: "check", Needs: SuperviseStep, Group: "Result and supervision",
		Default: "on if another setting needs it", Commands: NotForAsk | NotForDelegations, Help: "Exit 0 only if the turn really succeeded"})
	Dialect = declare(choice, Declaration{Name: "dialect", Arg: "NAME", Needs: SuperviseStep, initial: "agy", idle: "agy",
		Choices: []string{"agy", "gemini", "openai", "openclaw"}, Commands: NotForAsk, Help: "The output format"})
	Verbose = declare(boolean, Declaration{Name: "verbose", Needs: SuperviseStep, Commands: NotForDelegations,
		Help: "Print tool calls and a summary on stderr"})
	Timeout = declare(duration, Declaration{Name: "timeout", Arg: "TIME", Needs: SuperviseStep, Default: "off",
		Help: "A deadline for the whole run, including retries"})
	DefaultTimeout = declare(duration, Declaration{Name: "default-timeout", Arg: "TIME", Needs: TimeoutStep, Default: "30m under OpenClaw, else 0",
		onOpenClaw: "30m", Help: "The default for agy's --print-timeout"})
	StartTimeout = declare(duration, Declaration{Name: "start-timeout", Arg: "TIME", Needs: SuperviseStep, Default: "off",
		Help: "Stop agy if the turn has not begun by then"})
	IdleTimeout = declare(duration, Declaration{Name: "idle-timeout", Arg: "TIME", Needs: SuperviseStep,
		Default: "15m under OpenClaw with a heartbeat, else off", Help: "Stop agy after this much silence with no tool running"})
	Heartbeat = declare(duration, Declaration{Name: "heartbeat", Arg: "TIME", Needs: SuperviseStep, Default: "off",
		Help: "Print an empty line on stderr after this much silence"})
	StreamTurns = declare(boolean, Declaration{Name: "stream-turns", Needs: StreamStep, Default: "on if a flag needs it", Commands: NotForAsk,
		Help: "Apply the settings to each turn of stream-json input"})

	Retries = declare(upToHundred(0), Declaration{Name: "retries", Arg: "N", Needs: RetryStep, Group: "Recovery and budgets", Default: "0",
		Help: "Retry after a transient error, an empty answer or a schema mismatch"})
	FallbackModels = declare(list, Declaration{Name: "fallback-model", Arg: "A,B", Needs: RecoverStep, items: names,
		Help: "Models to try when one is out of quota or unavailable"})
	WaitQuota = declare(duration, Declaration{Name: "wait-quota", Arg: "TIME", Needs: RecoverStep, Default: "0",
		Help: "How long to wait for a quota to reset"})
	MaxSteps = declare(count("model calls", "20", math.MaxInt32), Declaration{Name: "max-steps", Arg: "N", Needs: BudgetStep, Default: "off",
		Help: "Stop a turn after this many model calls"})
	MaxTokens = declare(count("tokens", "100000 or 100k", math.MaxInt64), Declaration{Name: "max-tokens", Arg: "N", Needs: BudgetStep, Default: "off",
		Help: "Stop a turn after this many tokens"})
	MaxCost = declare(amount, Declaration{Name: "max-cost", Arg: "AMOUNT", Needs: BudgetStep, Default: "off",
		Help: "Stop a turn at this cost, according to [prices]"})

	Permissions = declare(choice, Declaration{Name: "permissions", Arg: "MODE", Needs: PermitStep, Group: "Permissions",
		Default: "read-only for ask and serve", Choices: []string{"skip", "sandbox", "settings", "read-only"},
		Commands: ForSetupOpenClaw, Help: "The permission mode, which overrides agy's flags"}).
		restricts(loosestFirst("skip", "settings", "sandbox", "read-only"))
	Allow = declare(list, Declaration{Name: "allow", Arg: "RULE", Needs: PermitStep, items: rules, hide: text.HideInRule,
		Help: "Allow an action, such as command(git diff)"})
	Deny = declare(list, Declaration{Name: "deny", Arg: "RULE", Needs: PermitStep, addsUp: true, items: rules, refusesEmpty: true, hide: text.HideInRule,
		Help: "Deny an action, even if it is also allowed"}).
		restricts(deniesAll)
	// OnlyTools is nil for no cap, and empty for no tools.
	OnlyTools = declare(list, Declaration{Name: "only-tools", Arg: "A,B", Needs: CapStep, items: names, emptyRestricts: true,
		Help: "Give the model only these MCP tools"}).
		restricts(addsNoTool)
	// SenderTools is nil unless a host says what a chat's sender may do.
	SenderTools = declare(list, Declaration{Name: "sender-tools", Arg: "A,B", Needs: CapStep, Scope: FlagOnly, items: names, mayRestrict: true,
		Help: "What an OpenClaw sender may use: exec, read, write, web_fetch, web_search, anywhere or none"})
	Approve = declare(plain, Declaration{Name: "approve", Arg: "COMMAND", Needs: PermitStep, refusesEmpty: true, hide: text.HideArguments,
		Help: "Ask this program before each tool call that can change something"}).
		restricts(sameCommand)
	// WorkspaceCode is "" where the run's restrictions decide.
	WorkspaceCode = declare(choice, Declaration{Name: "workspace-code", Arg: "MODE", Needs: EnvironmentStep, idle: "run",
		Default: "avoid for ask and serve; refuse under read-only, approve, only-tools and host tools; else run",
		Choices: []string{"refuse", "avoid", "run"}, Help: "How to treat a workspace's hooks, servers and plugins"}).
		restricts(keepsCodeOut)
	Env = declare(choice, Declaration{Name: "env", Arg: "MODE", Needs: EnvironmentStep, initial: "inherit", idle: "inherit",
		Default: "secrets under --confine, else inherit",
		Choices: []string{"inherit", "google", "secrets", "strict"}, Commands: ForProbes, Help: "Which environment variables to withhold from agy"}).
		restricts(loosestFirst("inherit", "google", "secrets", "strict"))
	EnvKeep = declare(list, Declaration{Name: "env-keep", Arg: "A,B", Needs: EnvironmentStep, items: names, Commands: ForProbes, inherited: true,
		Help: "Variables to pass despite --env"})
	Proxy = declare(plain, Declaration{Name: "proxy", Arg: "URL", Needs: EnvironmentStep, Commands: ForProbes, hide: text.HideAddress,
		Help: "Send agy's traffic, except to loopback, through this proxy"})
	Confine = declare(choice, Declaration{Name: "confine", Arg: "MODE", Needs: EnvironmentStep, initial: "off", idle: "off",
		Choices: []string{"read-only", "workspace", "off"}, Commands: ForSetupOpenClaw, parsesEmpty: true,
		Help: "Run agy and its commands in a Linux sandbox that limits files, network and secrets"}).
		restricts(loosestFirst("off", "workspace", "read-only"))
	Writable = declare(list, Declaration{Name: "writable", Arg: "PATH", Needs: EnvironmentStep, items: paths, Commands: ForSetupOpenClaw,
		Help: "Let a confined agy write this path"})
	Hide = declare(list, Declaration{Name: "hide", Arg: "PATH", Needs: EnvironmentStep, items: paths, addsUp: true, Commands: ForSetupOpenClaw,
		refusesEmpty: true, parsesEmpty: true, mayRestrict: true, Help: "Hide this path from a confined agy"})
	AllowHost = declare(list, Declaration{Name: "allow-host", Arg: "HOST", Needs: EnvironmentStep, items: names, Commands: ForSetupOpenClaw,
		Help: "Let a confined agy reach this host and its subdomains; * for all"})
	Namespaces = declare(boolean, Declaration{Name: "namespaces", Needs: EnvironmentStep, initial: "on", idle: "on", Commands: ForSetupOpenClaw, inherited: true,
		Help: "If false, --confine uses only Landlock, leaving reads and the network open"})

	ContextWarn = declare(upToHundred(1), Declaration{Name: "context-warn", Arg: "PERCENT", Needs: GuardStep, Group: "Context guard", initial: "68",
		Commands: ForLevels, inherited: true, readByHook: true, Help: "Warn when the context is this full"})
	ContextUrgent = declare(upToHundred(1), Declaration{Name: "context-urgent", Arg: "PERCENT", Needs: GuardStep, initial: "84", Commands: ForLevels,
		inherited: true, readByHook: true, Help: "Warn urgently when the context is this full"})
	ContextLimit = declare(count("tokens", "256000 or 256k", 100_000_000), Declaration{Name: "context-limit", Arg: "N", Needs: GuardStep, Default: "agy's",
		Commands: ForStatus, inherited: true, readByHook: true, Help: "The context size, in tokens, at which agy compacts"})
	CompactAt = declare(upToHundred(0), Declaration{Name: "compact-at", Arg: "PERCENT", Needs: CompactStep, Default: "off",
		Help: "Compact a conversation this full before resuming it"})
)
