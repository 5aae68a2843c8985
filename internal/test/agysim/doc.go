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
//	BEFORE_COMPACT       the actions with which /compact begins
//	SERVICE              a file of lines "WHEN: ACTIONS". The first that fits is a turn's script:
//	                     WHEN is "next", which is used up, the start of a model's id, or "5%"
//	START                signin-prompt, signed-out, offline, terms, unavailable, hang or
//	                     mcp-stall; the first four apply only to an account's sign-in, and
//	                     without START_FAILURES the first three also fail "models"
//	START_FAILURES       START applies only to this many processes; needs RECORD
//	LATE_INIT            a file. Once the conversation is stored and -c knows it, "agysim: stored"
//	                     on stderr; the log and the init name it only when the file exists
//	VALID_KEY            the only GEMINI_API_KEY that the API accepts; default any
//	NO_AUTO_MODE         a machine or an account without auto mode
//	READ_URL_UNASKED     read_url needs no allow rule
//	DROP_STDIN_OVER      a stdin prompt of more bytes gives an empty, zero-token SUCCESS
//	REPLAY               a file to print on stdout in place of running a turn
//	REPLAY_STDERR        the same for stderr
//	REPLAY_EXIT          the exit status after a replay
//	KEEP_WAL             exit with the turn's rows still in the WAL
//	CONTEXT_LIMIT        the limit stored in the conversation, in place of the model's
//	IGNORE_HOOKS         run no hooks
//	IGNORE_ENDPOINT      answer without calling GOOGLE_GEMINI_BASE_URL
//	IGNORE_AGENT_TOOLS   let a custom agent use tools outside its list
//	BREAK                break one assumption about agy; breaks.go lists the names
//
// Reports about agy conflict on these points, so each has a knob for the other reading:
//
//	SETTINGS_MERGE       whole (default) or list: how much of the saved permissions --settings replaces
//	STORE_CLEANED        store the prompt as the model saw it, not as it was typed
//	REFUSED_STEP_ERROR   a tool that would need asking ends ERROR, not DONE with no output
//	RELOAD_HOOKS         read the hook files before each use, not once at start
//	WORKSPACE_WRITES     writes inside a workspace need no rule
//	HOOK_TIMEOUT_ALLOWS  a PreToolUse hook that times out lets the tool run
//	EMPTY_HOOK_DENIES    a PreToolUse hook that prints nothing stops the tool
//	FIRST_INVOCATION     invocationNum of a turn's first model call; default 0
//	MCP_NO_ENV           stdio servers inherit only PATH and HOME
//	RELOAD_MCP           read the MCP config, and start its servers again, before each turn
//	STREAM_SURVIVES_ERROR  an error of the API does not end a stream of turns
//	READ_USER_DATA_DIR   ANTIGRAVITY_USER_DATA_DIR is the data folder
//	IGNORE_TERM          record SIGTERM, and carry on
//	CONTINUE_WINS        take -c beside --conversation, and follow it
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
//	received      the last prompt as it arrived, raw bytes
//	settings      the contents of the last --settings
//	signin        account, key, cloud or gateway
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
// Before it speaks, it also reads the files whose absolute paths stand below a line
// with "Open each" or ending in "in this file:", even those of a turn that failed.
//
// The calls pass through the agent's tool list, hooks and permissions. The answer is
// then their outputs, with "Error: ..." for one that failed, or "Done." for none. These tools do something:
//
//	run_command                CommandLine, Cwd
//	run_workflow               CommandLine (made up; it takes no permission)
//	write_file, write_to_file  TargetFile, CodeContent
//	read_file, view_file       Path, or AbsolutePath
//	edit_file                  Path, Target, Replacement
//	read_resource              ServerName, Uri (made up)
//	call_mcp_tool              ServerName, ToolName, Arguments
//	search_web                 query (a canned result)
//	read_url_content           Url (a canned result)
//	open_browser_url           Url, Download (true takes the permission download_url)
//	ask_question               (a step of type unknown, and an empty answer)
//	invoke_subagent            (a step of type subagent; nothing runs)
//	send_message, update_steps  (a step, and no more)
//
// # An endpoint
//
// On an API key with GOOGLE_GEMINI_BASE_URL, that endpoint is the model, and no script
// counts. The requests have agy's form and about its size, with filler for its own words.
// 429, 503 and a broken stream are tried nine times, but without agy's pauses.
//
// More is real with an endpoint. Subagents have conversations of their own, work one by one
// while their parent is idle, and report by send_message. A command that outlasts
// WaitMsBeforeAsync becomes a background task. The model writes the summary of /compact, and
// is sent skills, hooks' messages and eager MCP tools.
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
//	fail KIND            quota, quota429, billing, overload, context, cut, terms, generic,
//	                     "http CODE [MESSAGE]" or "with MESSAGE"
//	retry KIND           the same fault, but the turn goes on
//	cut TEXT             an answer that breaks off after TEXT and is retried
//	result-error TEXT    the result is ERROR with TEXT, though no step failed; exit 0
//	end                  SUCCESS at once; a step in progress stays ACTIVE
//	subagent             a call of invoke_subagent, and from 1.5.14 a reminder
//	send-message         a call of send_message, which wakes the latest subagent
//	remind               a system message of agy's own, which is no report
//	skip-files           the model does not open the files that it was told to
//	background           a task that holds back the later steps; killed if no report follows
//	report               the subagent or task is done: a system message, and the model speaks again
//	daemon               a task whose step stays ACTIVE, and which is ended at exit
//	refuse-beside-running  one tool ERROR beside one ACTIVE; after the script, a hang
//	finish JSON          structured output; by default it is made from the last answer.
//	                     Later results of the conversation repeat it.
//	empty                SUCCESS with no answer
//	quota-notice [third-party]  the quota message as the answer
//	refusal              the service's refusal as the answer
//	background-killed    agy's stderr lines for tasks killed at exit
//	no-structured        no structured_output, despite a schema
//	compact              an automatic compaction
//	tokens N             the context holds N tokens at the next model call
//	ready                "agysim: ready" on stderr
//	wait-file PATH       wait until the file exists
//	sleep DURATION       wait that long
//	hang                 wait for a signal or the print timeout
//	linger [LINE]        stay after the final result, and then write LINE to stderr
//	ignore-term          record SIGTERM, and carry on
//	grandchild           start a process that holds stdout and stderr, for a minute at most
//	log LINE, stderr LINE, raw LINE  write to the log, stderr or stdout
//	die SIGNAL, exit N   end at once, with no result
//
// A late answer is "subagent; say On it.; ready; wait-file go; report; say Done.", or the
// same with "background".
//
// A mistake in a knob or a script exits 70.
package main
