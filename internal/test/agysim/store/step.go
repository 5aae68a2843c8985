package store

import "time"

// Type is a step's type, numbered as agy numbers it.
type Type int

// The step types that the store can write.
const (
	TypeViewFile   Type = 8
	TypeUser       Type = 14
	TypePlanner    Type = 15
	TypeError      Type = 17
	TypeRunCommand Type = 21
	TypeCheckpoint Type = 23
	TypeMCPTool    Type = 38
	TypeEphemeral  Type = 90
	TypeHistory    Type = 98
	TypeSystem     Type = 101
	TypeGeneric    Type = 132
)

// Status is a step's status, numbered as agy numbers it. Zero is written as Done.
type Status int

// The statuses that the store can write.
const (
	Running    Status = 2
	Done       Status = 3
	Cleared    Status = 5 // the database loses the body; the transcripts keep it
	Canceled   Status = 6
	Failed     Status = 7
	Generating Status = 8
)

// Usage counts the tokens of one model call. Input excludes CacheRead; Output includes Thinking.
type Usage struct {
	Input, CacheRead, Output, Thinking int
}

// Plus returns the sum of two counts.
func (u Usage) Plus(v Usage) Usage {
	return Usage{u.Input + v.Input, u.CacheRead + v.CacheRead, u.Output + v.Output, u.Thinking + v.Thinking}
}

// Call is a tool call. Args is a JSON object.
type Call struct {
	Name, Args string
}

// Step is one row of a conversation. Start from a constructor, then set what else matters.
type Step struct {
	Type   Type
	Status Status
	Time   time.Time // zero: one second after the step before
	Text   string    // prompt, reply, tool output, title, summary or message

	Thinking string // planner steps
	Calls    []Call // planner steps: the calls that follow
	Model    Model  // planner steps; zero: the conversation's
	Usage    Usage  // planner steps and checkpoints

	Call      Call // tool steps
	ExitCode  int  // TypeRunCommand
	TitleOnly bool // checkpoints: a generated title, not a compaction

	InheritedFrom string // the conversation that a fork copied this step from
}

// User is a prompt.
func User(text string) Step { return Step{Type: TypeUser, Text: text} }

// Reply is the model's answer.
func Reply(text string, usage Usage) Step { return Step{Type: TypePlanner, Text: text, Usage: usage} }

// Tool is a tool's result in today's GENERIC form. args is a JSON object.
func Tool(name, args, output string) Step {
	return Step{Type: TypeGeneric, Call: Call{name, args}, Text: output}
}

// OldTool is a tool's result in the per-tool form of early versions: VIEW_FILE for
// view_file, RUN_COMMAND for run_command, and MCP_TOOL for any other name.
func OldTool(name, args, output string) Step {
	step := Step{Type: TypeMCPTool, Call: Call{name, args}, Text: output}
	switch name {
	case "view_file":
		step.Type = TypeViewFile
	case "run_command":
		step.Type = TypeRunCommand
	}
	return step
}

// Title is the checkpoint that names a conversation and compacts nothing.
func Title(title string) Step {
	return Step{Type: TypeCheckpoint, Text: title, TitleOnly: true}
}

// Compaction is a checkpoint that replaces the history before it with a summary.
func Compaction(summary string) Step { return Step{Type: TypeCheckpoint, Text: summary} }

// Error is an error message.
func Error(text string) Step { return Step{Type: TypeError, Text: text} }

// System is a system message.
func System(text string) Step { return Step{Type: TypeSystem, Text: text} }

// Ephemeral is an injected reminder that readers should hide.
func Ephemeral(text string) Step { return Step{Type: TypeEphemeral, Text: text} }

// source is 2 for the model, 4 for the user and 5 for the system.
func (s Step) source() (number int, name string) {
	switch {
	case s.Type == TypeUser:
		return 4, "USER_EXPLICIT"
	case s.Type == TypePlanner || s.Call.Name != "":
		return 2, "MODEL"
	}
	return 5, "SYSTEM"
}
