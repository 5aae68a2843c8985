package settings

import "math"

// declare is the one place where a setting gets its name, type and help, and the step
// that it needs.
func (s *Settings) declare() []Setting {
	table := make([]Setting, 0, 56)
	var group string
	add := func(needs Step, name, arg, def, help string, v value) *Setting {
		setting := Setting{Name: name, Arg: arg, Default: def, Help: help, Group: group, Needs: needs, value: v}
		if c, ok := v.(*choice); ok {
			setting.Choices = c.choices
		}
		table = append(table, setting)
		return &table[len(table)-1]
	}

	group = "General"
	add(AnyStep, "agy", "PATH", "PATH, then agy's install folders", "The real agy", &path{&s.Agy, true})
	add(AnyStep, "profile", "NAME", "", "Use the settings under [profiles.NAME]", &plain{&s.Profile})
	add(AnyStep, "dry-run", "", "off", "Print the plan and run nothing; =json for programs", &dryRun{&s.DryRun})
	add(AnyStep, "debug", "", "off", "Give each decision on stderr and in a daily log", &boolean{&s.Debug})
	add(WrapStep, "off", "", "off", "Rewrite nothing", &boolean{&s.Off})
	add(EnvironmentStep, "sign-in", "WAY", "off", "Sign in with GEMINI_API_KEY or Google Cloud, however agy is set up",
		oneOf(&s.SignIn, "key", "cloud", "off").idleAt("off"))

	group = "Model"
	add(ModelStep, "default-model", "MODEL", "agy's", "The model of a run that names none", &plain{&s.DefaultModel})
	add(ModelStep, "thinking", "LEVEL", "", "A host's level, clamped to one that the model has",
		oneOf(&s.Thinking, "off", "minimal", "low", "medium", "adaptive", "high", "xhigh", "max", "ultra"))
	add(ModelStep, "effort-tie", "WAY", "down", "Which way a level between two others goes", oneOf(&s.EffortTie, "down", "up"))

	group = "Conversation"
	add(ResumeStep, "session", "NAME", "", "A name of your choice for a conversation", &plain{&s.Session}).Scope = NotTopLevel
	add(ResumeStep, "fork", "REF", "", "Start from a copy of this conversation", &plain{&s.Fork}).Scope = FlagOnly
	add(SuperviseStep, "ephemeral", "", "off", "Delete the conversation that this run starts", &boolean{&s.Ephemeral})
	add(ResumeStep, "strict-resume", "", "off", "Refuse to resume an unknown conversation", &boolean{&s.StrictResume})
	add(RewriteStep, "max-resume-bytes", "N", "2000000 on an OpenClaw turn, else 0", "Start afresh, with a recap, from a larger conversation; 0 is no cap",
		&number{&s.MaxResumeBytes, 0, math.MaxInt64})
	add(RewriteStep, "strip", "MODE", "seen", "Which of OpenClaw's context to take out of the prompt", oneOf(&s.Strip, "seen", "all", "off").idleAt("off"))

	group = "Prompt"
	add(ReadStep, "prompt-file", "FILE", "", "Read the prompt from a file; -p - reads it from stdin", &path{&s.PromptFile, false}).Scope = FlagOnly
	add(ReadStep, "stdin", "", "off", "Append stdin to the prompt", &boolean{&s.Stdin}).Scope = FlagOnly
	add(RewriteStep, "system-file", "FILE", "", "Instructions to deliver once per conversation", &path{&s.SystemFile, false})
	add(RewriteStep, "instructions", "DIR", "", "Deliver AGENTS.md, SOUL.md, IDENTITY.md, USER.md and MEMORY.md likewise", &path{&s.Instructions, false})
	add(RewriteStep, "image", "FILE", "", "An image for the model to look at", &list{to: &s.Images, of: paths}).Scope = FlagOnly
	add(RewriteStep, "messages", "FILE", "", "An OpenAI-style request; only what is new is sent", &path{&s.Messages, false}).Scope = FlagOnly
	add(MeasureStep, "max-prompt-bytes", "N", "190000", "The largest prompt to send; 0 is no limit", &number{&s.MaxPromptBytes, 0, math.MaxInt32})
	add(SpillStep, "oversize", "MODE", "refuse", "What to do with a larger prompt", oneOf(&s.Oversize, "refuse", "file"))

	group = "MCP"
	add(ServersStep, "mcp-config", "FILE", "$GEMINI_CLI_SYSTEM_SETTINGS_PATH", "This run's MCP servers", &list{to: &s.MCPConfig, of: paths})
	add(ServersStep, "mcp-mode", "MODE", "relay", "How those servers reach agy", oneOf(&s.MCPMode, "relay", "direct", "off").idleAt("off"))

	group = "Result and supervision"
	add(SuperviseStep, "check", "", "off", "Judge the turn and exit by its verdict", &boolean{&s.Check})
	add(SuperviseStep, "dialect", "NAME", "agy", "The output's format; any but agy implies --check", oneOf(&s.Dialect, "agy", "gemini", "openai", "openclaw").idleAt("agy"))
	add(TimeoutStep, "default-timeout", "TIME", "30m on an OpenClaw turn, else 0", "--print-timeout for a one-shot run that gives none", &duration{&s.DefaultTimeout})
	add(SuperviseStep, "start-timeout", "TIME", "off", "Stop agy if the turn has not begun by then", &duration{&s.StartTimeout})
	add(SuperviseStep, "idle-timeout", "TIME", "off", "Stop agy after this much silence with no tool running", &duration{&s.IdleTimeout})
	add(SuperviseStep, "heartbeat", "TIME", "off", "Print an empty line on stderr after this much silence", &duration{&s.Heartbeat})
	add(StreamStep, "stream-turns", "", "on if a flag needs it", "Treat each turn of stream input as a one-shot turn", &boolean{&s.StreamTurns})

	group = "Recovery and budgets"
	add(RetryStep, "retries", "N", "0", "Send a turn again after a passing failure, if it has had no effect", &number{&s.Retries, 0, 100})
	add(RecoverStep, "fallback-model", "A,B", "", "Models to go on with after a quota, a passing failure or a refused model", &list{to: &s.FallbackModels, of: names})
	add(RecoverStep, "wait-quota", "TIME", "0", "The longest that a turn waits for quotas to reset", &duration{&s.WaitQuota})
	add(BudgetStep, "max-steps", "N", "off", "Stop a turn that goes on after this many model calls", &number{&s.MaxSteps, 0, math.MaxInt32})
	add(BudgetStep, "max-tokens", "N", "off", "Stop a turn that goes on after this much input and output", &number{&s.MaxTokens, 0, math.MaxInt64})
	add(BudgetStep, "max-cost", "AMOUNT", "off", "Stop a turn that goes on after this cost by [prices]", &amount{&s.MaxCost})

	group = privilegeGroup
	add(PermitStep, "permissions", "MODE", "the caller's flags", "Replace the caller's permission flags",
		oneOf(&s.Permissions, "skip", "sandbox", "settings", "read-only"))
	add(PermitStep, "allow", "RULE", "", "Allow for this run, as in command(git diff)", &list{to: &s.Allow, of: rules})
	add(PermitStep, "deny", "RULE", "", "Deny for this run; rules from all sources add up", &list{to: &s.Deny, of: rules, addsUp: true})
	add(CapStep, "only-tools", "A,B", "", "Run a fresh agent with exactly these tools of the host's MCP server", &list{to: &s.OnlyTools, of: names})
	add(PermitStep, "approve", "COMMAND", "", "Ask this program before each tool that can change something", &plain{&s.Approve})
	add(EnvironmentStep, "workspace-code", "MODE", "refuse under read-only, approve, only-tools and host tools, else run",
		"What to do about a workspace's own hooks, servers and plugins", oneOf(&s.WorkspaceCode, "refuse", "avoid", "run").idleAt("run"))
	add(EnvironmentStep, "env", "MODE", "inherit", "Which variables agy does not get", oneOf(&s.Env, "inherit", "google", "secrets", "strict").idleAt("inherit"))
	add(EnvironmentStep, "env-keep", "A,B", "", "Variables that agy gets all the same", &list{to: &s.EnvKeep, of: names})
	add(EnvironmentStep, "proxy", "URL", "", "Send agy's traffic, except to loopback, through this proxy", &plain{&s.Proxy})
	add(EnvironmentStep, "confine", "MODE", "off", "Have the kernel limit where agy and all that it starts can write",
		oneOf(&s.Confine, "read-only", "workspace", "off").idleAt("off"))
	add(EnvironmentStep, "writable", "PATH", "", "One more file or folder that a confined agy can write", &list{to: &s.Writable, of: paths})

	group = "Context guard"
	add(GuardStep, "context-warn", "PERCENT", "68", "Warn from this share of the context limit", &number{&s.ContextWarn, 1, 100})
	add(GuardStep, "context-urgent", "PERCENT", "84", "Be urgent from this share", &number{&s.ContextUrgent, 1, 100})
	add(GuardStep, "context-limit", "N", "the stored one", "The tokens at which agy compacts", &number{&s.ContextLimit, 0, 100_000_000})
	add(CompactStep, "compact-at", "PERCENT", "off", "Have agy compact before a resumed turn, from this share", &number{&s.CompactAt, 0, 100})
	return table
}
