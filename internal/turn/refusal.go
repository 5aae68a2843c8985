package turn

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/text"
)

// A result lists at most mostRefusals, with longestRefusalField bytes in each field.
const mostRefusals, longestRefusalField = 20, 500

// A Refusal is a tool call that agy did not carry out, since it was not allowed to.
type Refusal struct {
	Tool string `json:"tool"`
	// Target is the call's command, file, address or MCP tool, if its step shows one.
	Target string `json:"target,omitempty"`
	// By is "rule" for a deny rule, "hook", or "permission" for one that agy would have had to ask for.
	By string `json:"by"`
	// Reason is the error that the model was given.
	Reason string `json:"reason,omitempty"`
}

// refusals are those that the steps of a turn show.
type refusals struct {
	list []Refusal
	// targets are those of the running tools, by step. A later event of a step may lack its parameters.
	targets map[int]string
	// blank is the latest call that ended without output, as one does for which agy cannot ask.
	blank Refusal
}

// add takes in a step of a tool.
func (r *refusals) add(step *agy.Step) {
	target := cmp.Or(targetOf(step), r.targets[step.Index])
	if step.State == agy.Active {
		if r.targets == nil {
			r.targets = map[int]string{}
		}
		r.targets[step.Index], r.blank = target, Refusal{}
		return
	}
	delete(r.targets, step.Index)
	call := Refusal{
		Tool: text.Head(step.Name(), longestRefusalField), Target: target,
		By: RefusedBy(step), Reason: text.Head(string(step.Tool.Error), longestRefusalField),
	}
	switch {
	case call.By != "":
		r.list = withRefusals(r.list, call)
	case step.Tool.Output == "":
		call.By = "permission"
		r.blank = call
	}
}

// RefusedBy returns "hook" or "rule" if a tool's step says that one has stopped it, and else "".
func RefusedBy(step *agy.Step) string {
	switch failure := string(step.Tool.Error); {
	case strings.Contains(failure, "user-configured deny rule"), strings.Contains(failure, config.DeniedByRule):
		return "rule"
	case strings.Contains(failure, "denied by pre-tool hook"), strings.HasPrefix(failure, "JSON hook "):
		return "hook"
	}
	return ""
}

// of returns the refusals of a turn that was judged as j.
func (r *refusals) of(j Judgement, process processFacts) []Refusal {
	if j.Verdict == Denied && process.forbidden == nil && r.blank.Tool != "" {
		return withRefusals(r.list, r.blank)
	}
	return r.list
}

// denial returns the judgement of a turn that ended since agy lacked these permissions.
func (r *refusals) denial(permissions string) Judgement {
	call := cmp.Or(r.blank.Tool, "a tool")
	if r.blank.Target != "" {
		call += fmt.Sprintf(" %#q", r.blank.Target)
	}
	return judgement(Denied, fmt.Sprintf("%s was refused (%s), since no --allow rule covers it", call, permissions))
}

// withRefusals returns list with those of more that it lacks, and has room for.
func withRefusals(list []Refusal, more ...Refusal) []Refusal {
	for _, call := range more {
		if len(list) < mostRefusals && !slices.Contains(list, call) {
			list = append(slices.Clip(list), call)
		}
	}
	return list
}

// targetOf returns what a tool call works on, or "".
func targetOf(step *agy.Step) string {
	var p struct{ CommandLine, Path, TargetFile, AbsolutePath, DirectoryPath, URL, ServerName, ToolName string }
	_ = json.Unmarshal(step.Tool.Parameters, &p) // A call of another shape shows no target.
	target := cmp.Or(p.CommandLine, p.Path, p.TargetFile, p.AbsolutePath, p.DirectoryPath, p.URL)
	if p.ServerName != "" {
		target = p.ServerName + "/" + p.ToolName
	}
	return text.Head(target, longestRefusalField)
}
