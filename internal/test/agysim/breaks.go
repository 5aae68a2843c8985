package main

import (
	"fmt"
	"maps"
	"os"
)

// breaks has each value of AGYSIM_BREAK, with what the fake agy then does that agy is assumed
// not to. Most are named after the case of the contract suite that must notice.
var breaks = map[string]string{
	"endpoint":            "never calls the endpoint",
	"whole-answer":        "streams only the first piece of an answer",
	"resume":              "tells the model nothing of a resumed conversation",
	"prompt-tag":          "sends the prompt without <USER_REQUEST>",
	"tool-result":         "leaves the output out of a tool's result",
	"undeclared-argument": "takes any argument",

	"early-init":        "prints init only when it has a turn",
	"thinking-stored":   "stores no thinking",
	"fault-step":        "streams no error_message for a fault that it retries",
	"cut-usage":         "gives usage to a response that was cut off",
	"report-sender":     "stores reports without their sender",
	"reminder-sender":   "gives its reminders a sender",
	"report-each":       "joins reports in one message",
	"wake-subagent":     "drops a message to an idle subagent",
	"settings-once":     "reads --settings again before each tool",
	"read-regex":        "judges a read by the file's name alone",
	"structured-finish": "streams no finish step after a conversation's first turn",
	"running-tool":      "ends a turn beside a running command, and says nothing of it",
	"print-timeout":     "passes a print timeout off as a success",
	"error-status":      "leaves the HTTP status out of errors",
	"old-error":         "repeats an old error as a step",
	"resume-unfinished": "forgets a conversation whose last turn has no answer",
	"model-switch":      "ignores --model on a resume",

	"prompt-cut":        "cuts a prompt at 100,000 bytes",
	"prompt-uncut":      "does not cut a prompt",
	"keeps-invisible":   "removes no characters",
	"removes-marks":     "removes combining marks too",
	"stdin-file":        "drops a prompt of over 64 kB on stdin",
	"commands":          "sends /hooks to the model",
	"text-before-slash": "takes a prompt's last line for a command",
	"print-attached":    "refuses --print=TEXT",
	"agents-file":       "loads AGENTS.md twice",
	"stream-skill":      "expands no skill in stream input",
	"skill-folders":     "reads no global skills",
	"skills-json":       "ignores skills.json",
	"plugin-skill":      "reads no plugin's skills",

	"compact":           "ends /compact without a checkpoint",
	"compaction-flag":   "stores a compaction with the title flag",
	"ephemeral-message": "drops a hook's ephemeral message",
	"context-limit":     "stores another context limit",

	"layout":          "stores prompts in base64",
	"stored-tools":    "stores tools' results in the early form",
	"stored-level":    "stores the model without its level",
	"fork":            "ignores the steps that another conversation made",
	"log-created":     "logs no new conversation",
	"subagent-parent": "stores a subagent without its parent",
	"continue-cache":  "writes no cache for -c",
	"summary-row":     "does not start if the summaries lack a row",
	"summary-fields":  "renames a column of the summaries",
	"agent-recorded":  "leaves the agent out of the summaries",
	"presence-lock":   "locks another file than presence/ID.lock",
	"inherited-file":  "closes descriptor 3",
	"app-data-dir":    "ignores --app_data_dir",

	"deny-rules":     "ignores the deny rules of --settings",
	"url-regex":      "matches no regex: rule for a URL",
	"download-rule":  "refuses a rule for download_url",
	"project-folder": "ignores the rules of a folder's project",
	"project-flag":   "ignores the rules of the project that --project names",
	"refused-tool":   "reports no denied_actions",
	"tool-announced": "streams a tool only when it is done",
	"writes-only":    "writes a file in ~/.gemini",
	"confined":       "fails unless it can write a file in ~/.gemini",
	"workspace-code": "reads the .agents of subfolders",
	"workspace-link": "follows a link out of the workspace",
	"command-dir":    "runs commands in the launch directory",
	"hook-denies":    "runs no hooks",
	"deny-wins":      "asks no further hook after an auto_approve",
	"hook-quotes":    "skips a hook whose command has double quotes",
	"agent-tools":    "offers an agent tools outside its list",
	"lean":           "sends its own system prompt in spite of excludeDefaultComponents",
	"server-env":     "gives stdio servers only PATH and HOME",
	"eager-tool":     "ignores antigravity/alwaysLoad",
	"resources":      "reads no resources",
	"call-timeout":   "abandons an MCP call after 10 ms, whatever timeoutSeconds says",
	"models-on-key":  "lists no models",
}

// broken reports whether AGYSIM_BREAK is name.
func (k knobs) broken(name string) bool {
	if breaks[name] == "" {
		panic("no such break: " + name)
	}
	return k.get("BREAK") == name
}

// applyBreak checks AGYSIM_BREAK, and carries out the breaks that are no more than another knob.
func (k knobs) applyBreak() error {
	name := k.get("BREAK")
	if name != "" && breaks[name] == "" {
		return fmt.Errorf("AGYSIM_BREAK %q is not a break", name)
	}
	maps.Copy(k, map[string]knobs{
		"endpoint": {"IGNORE_ENDPOINT": "1"}, "hook-denies": {"IGNORE_HOOKS": "1"}, "agent-tools": {"IGNORE_AGENT_TOOLS": "1"},
		"server-env": {"MCP_NO_ENV": "1"}, "stdin-file": {"DROP_STDIN_OVER": "65536"}, "context-limit": {"CONTEXT_LIMIT": "128000"},
		"models-on-key": {"MODELS_MODE": "fail"},
	}[name])
	if k.broken("inherited-file") {
		return os.NewFile(3, "descriptor 3").Close()
	}
	return nil
}
