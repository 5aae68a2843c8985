package agy

// A Feature is something that agy does from some release on.
type Feature int

// The features on which the wrapper's behaviour depends.
const (
	// These are agy's flags.
	ModelFlag Feature = iota
	AgentFlag
	EffortFlag
	OutputFormatFlag
	DisableSlashCommandsFlag
	InputFormatFlag
	SettingsFlag

	// AnswersUsage is answering /usage without a model, AnswersCommands the other
	// commands of [AnswersItself], and AnswersLists /agents and /plugin.
	AnswersUsage
	AnswersCommands
	AnswersLists
	// CompactCommand is /compact.
	CompactCommand

	// WorksInWorkingDirectory is counting the working directory as a workspace.
	// An agy without it works in a scratch folder.
	WorksInWorkingDirectory
	// LoadsAgentsFile is reading AGENTS.md from the working directory up to the
	// top of its repository.
	LoadsAgentsFile
	// EffortAboveHigh is taking xhigh and max, and DefaultEffort choosing a level
	// for a model that is given without one.
	EffortAboveHigh
	DefaultEffort
	// HooksSeeSubagents is running hooks for the tool calls of subagents too.
	HooksSeeSubagents
	// AccountsLackUnsandboxed is refusing unsandboxed(...) rules on a personal account.
	AccountsLackUnsandboxed
	// QuotedHooks is running, on Windows, a hook whose command has double quotes.
	QuotedHooks
	// UserSkills is reading ~/.agents/skills.
	UserSkills
	// BareAgents is leaving its own prompt out for an agent with excludeDefaultComponents.
	BareAgents
)

// Since returns the first release that is known to have the feature.
func (f Feature) Since() Version {
	return [...]Version{
		ModelFlag:                {1, 0, 5},
		AgentFlag:                {1, 1, 1},
		EffortFlag:               {1, 1, 5},
		OutputFormatFlag:         {1, 1, 8},
		DisableSlashCommandsFlag: {1, 1, 9},
		AnswersUsage:             {1, 1, 11},
		AnswersCommands:          {1, 1, 12},
		InputFormatFlag:          {1, 1, 15},
		BareAgents:               {1, 2, 1},
		WorksInWorkingDirectory:  {1, 2, 15},
		LoadsAgentsFile:          {1, 2, 16},
		EffortAboveHigh:          {1, 2, 16},
		DefaultEffort:            {1, 3, 4},
		CompactCommand:           {1, 3, 5},
		SettingsFlag:             {1, 3, 5},
		HooksSeeSubagents:        {1, 5, 0},
		AccountsLackUnsandboxed:  {1, 5, 5},
		QuotedHooks:              {1, 5, 8},
		UserSkills:               {1, 5, 16},
		AnswersLists:             {1, 5, 18},
	}[f]
}

// Has reports whether v is known to have the feature.
func (v Version) Has(f Feature) bool { return !v.before(f.Since()) }

// Lacks reports whether v is known not to have the feature. An unknown version
// neither has nor lacks any.
func (v Version) Lacks(f Feature) bool { return v.Known() && !v.Has(f) }
