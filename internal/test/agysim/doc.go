// Command agysim stands in for agy, Google's Antigravity CLI, in tests, the demo and
// benchmarks. It parses flags, prints events, stores conversations, starts MCP servers
// and runs hooks as agy does; only the model is make-believe. It shares no parser with
// the wrapper, and needs no network.
//
// # Knobs
//
// Each knob is a variable AGYSIM_NAME. It may also be a line NAME=value (or
// AGYSIM_NAME=value) in a file agysim.conf beside the binary or in the home folder.
// The variable wins, then the home folder. A switch is turned on by 1.
//
//	VERSION              the release to imitate; default 1.5.19
//	MODELS               a file of id<TAB>label lines, in place of the built-in list
//	MODELS_MODE          hang or fail: how "models" misbehaves
//	RECORD               the folder to record in
//	REPLY                the model's answer
//	SCRIPT               the actions of every turn
//	START                signin-prompt, signed-out, unavailable, hang or mcp-stall;
//	                     without START_FAILURES the first two also fail "models"
//	START_FAILURES       START applies only to this many processes; needs RECORD
//	DROP_STDIN_OVER      a stdin prompt of more bytes gives an empty, zero-token SUCCESS
//	REPLAY               a file to print on stdout in place of running a turn
//	REPLAY_STDERR        the same for stderr
//	REPLAY_EXIT          the exit status after a replay
//	KEEP_WAL             exit with the turn's rows still in the WAL
//	CONTEXT_LIMIT        the limit stored in the conversation, in place of the model's
//	IGNORE_HOOKS         run no hooks
//	IGNORE_AGENT_TOOLS   let a custom agent use tools outside its list
//
// Reports about agy conflict on these points, so each has a knob for the other reading:
//
//	SETTINGS_MERGE       whole (default) or list: how much of the saved permissions --settings replaces
//	WORKSPACE_WRITES     writes inside a workspace need no rule
//	HOOK_TIMEOUT_ALLOWS  a PreToolUse hook that times out lets the tool run
//	EMPTY_HOOK_DENIES    a PreToolUse hook that prints nothing stops the tool
//	FIRST_INVOCATION     invocationNum of a turn's first model call; default 0
//	MCP_NO_ENV           stdio servers inherit only PATH and HOME
//
// # The record folder
//
// These files grow by a line:
//
//	calls.jsonl   each process, probes too: {pid, args, cwd, env}; env is a list of NAME=value
//	turns.jsonl   each turn: {conversation, prompt, model, effort, selected}; model and
//	              effort are the flags as given, selected the id that they came to
//	probes        the arguments of each "--version" and "models"
//	signals       each signal received, as SIGINT, SIGTERM, SIGHUP, ...
//	waiting       the id of a conversation that another process held
//
// These describe the latest process that was not a probe:
//
//	args, env     one argument or variable a line, raw bytes
//	prompt        the last prompt as the model saw it, raw bytes
//	conversation  the id, with no newline
//	tools         the MCP tools that the model saw, server/tool a line
//	rules         the AGENTS.md and GEMINI.md files loaded
//	injected      the messages that hooks injected
//	ready         the pid, after the action "ready"
//	grandchild    the pid of the process that the action "grandchild" started
//
// # The model
//
// It answers "You said: " and the prompt's last line, cut to 120 characters. First it
// obeys, in order, sentences of these forms on lines that do not start with "#":
//
//	Call the tool `NAME` with the arguments {JSON}
//	Call the MCP tool `NAME` with the arguments {JSON}
//	Call the MCP tool `NAME` on the server `SERVER` with the arguments {JSON}
//
// The calls pass through the agent's tool list, hooks and permissions. The answer is
// then their outputs, with "Error: ..." for one that failed. These tools do something:
//
//	run_command                CommandLine, Cwd
//	write_file, write_to_file  TargetFile, CodeContent
//	read_file, view_file       AbsolutePath
//	call_mcp_tool              ServerName, ToolName, Arguments
//	search_web                 query (a canned result)
//	read_url_content           Url (a canned result)
//
// # Scripts
//
// A line "sim: ACTIONS" in the prompt, or else SCRIPT, lists actions separated by ";".
// Write \; for a semicolon outside a JSON object; in TEXT, \n is a line break, \s a
// space and \\ a backslash. A script that gives no answer is followed by the model's.
//
//	say TEXT             a finished answer, in several deltas
//	partial TEXT         one delta; the step stays ACTIVE while the script runs
//	store-silently TEXT  a finished answer that is stored but never streamed
//	flood BYTES [DELTA]  that much text, 4096 bytes a delta, left out of the result
//	tool NAME [JSON]     a tool call, as above
//	tool-start NAME [JSON]  a tool that stays ACTIVE until the model next speaks
//	fail KIND            quota, quota429, billing, overload, context, generic, or "with MESSAGE"
//	empty                SUCCESS with no answer
//	quota-notice         the quota message as the answer
//	background-killed    agy's stderr lines for tasks killed at exit
//	no-structured        no structured_output, despite a schema
//	compact              an automatic compaction
//	tokens N             the context holds N tokens at the next model call
//	ready                "agysim: ready" on stderr
//	wait-file PATH       wait until the file exists
//	sleep DURATION       wait that long
//	hang                 wait for a signal or the print timeout
//	linger               stay after the final result
//	ignore-term          record SIGTERM, and carry on
//	grandchild           start a process that holds stdout and stderr, for a minute at most
//	log LINE, stderr LINE, raw LINE  write to the log, stderr or stdout
//	die SIGNAL, exit N   end at once, with no result
//
// A mistake in a knob or a script exits 70.
package main
