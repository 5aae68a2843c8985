package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/datadir"
	"agy-wrap/internal/rawjson"
)

// A senderGate is what the hook knows of a sender without a shell.
type senderGate struct {
	sender
	Workspaces []string
}

// objection returns why the sender may not make a call, or nil. folder is the run's private
// one. g may be nil.
func (g *senderGate) objection(c call, folder string) error {
	if g == nil {
		return nil
	}
	var from struct{ ConversationID string }
	_ = json.Unmarshal(c.whole, &from) // Without an id, no conversation's files are open.
	if _, permitted := g.permits(c.tool, c.args, g.Workspaces, g.openFolders(from.ConversationID, folder)); !permitted {
		return fmt.Errorf("this call of %.80q goes beyond what the sender may do", c.tool)
	}
	return nil
}

// watch is the second line of defence for a sender without a shell. It leaves the excluded
// tools to [toolLimits.check].
func (from sender) watch(workspaces []string, folder string) func(*agy.Step) error {
	workspaces = slices.Clone(workspaces)
	for i, dir := range workspaces {
		workspaces[i], _ = filepath.Abs(dir) // Without a path it is no workspace.
	}
	// A tool for which agy would ask ends as one that ran does, but then no answer follows.
	unpermitted, ended := map[int]string{}, ""
	return func(step *agy.Step) error {
		// Not every line of a step names its tool.
		if step.IsTool() && step.State != agy.Failed && step.Name() != step.Type {
			known, permitted := from.permits(step.Name(), step.Tool.Parameters, workspaces, from.openFolders(step.ConversationID, folder))
			if !known {
				return fmt.Errorf("agy started %.80q, which this sender may not use, so the run was ended", step.Name())
			}
			if !permitted {
				unpermitted[step.Index] = step.Name()
			}
		}
		tool := unpermitted[step.Index]
		if tool != "" && step.State == agy.Done && step.Tool.Error == "" {
			ended = tool
		}
		if ended != "" && (step.Type == agy.AgentResponse || (tool != "" && step.Tool.Output != "")) {
			return fmt.Errorf("agy's %s went beyond what this sender may do, so the run was ended", ended)
		}
		return nil
	}
}

// openFolders returns those that any sender may read: where agy keeps files for the model,
// and the run's private folder, with the turn's images.
func (from sender) openFolders(conversation, private string) []string {
	return []string{toolDescriptions(from.Data), datadir.Brain(from.Data, cmp.Or(conversation, "none")), private}
}

// permits judges a call, whose args may be missing. open are the [sender.openFolders].
func (from sender) permits(tool string, args json.RawMessage, workspaces, open []string) (known, permitted bool) {
	within := func(mayUseWorkspace bool, folders []string) bool {
		if mayUseWorkspace {
			folders = slices.Concat(folders, workspaces)
		}
		folders = slices.DeleteFunc(folders, func(dir string) bool { return !filepath.IsAbs(dir) })
		// A relative path starts in a workspace.
		outside := func(path string) bool { return !staysIn(folders, path) || (!mayUseWorkspace && !filepath.IsAbs(path)) }
		return (mayUseWorkspace && from.Anywhere) || !slices.ContainsFunc(pathsIn(args), outside)
	}
	switch action := kindOf(tool).action; {
	case action == "read_file", listed(" list_dir grep_search find_by_name ", tool):
		return true, within(from.Read, open)
	case action == "write_file":
		return true, from.Write && within(true, nil)
	case action == "mcp":
		server, _ := members(args, "ServerName") // An ambiguous name is none.
		return true, len(args) == 0 || (server != nil && slices.Contains(from.Servers, rawjson.Text(server[0])))
	case action != "":
		return true, false
	case isEagerTool(tool):
		return true, slices.ContainsFunc(from.Servers, func(server string) bool { return strings.HasPrefix(tool, "mcp_"+server+"_") })
	}
	harmless := " search_web finish wait wait_5_seconds command_status manage_task ask_question ask_permission ask_custom_permission "
	known = listed(harmless, tool) || tool == checklistTool || slices.Contains(from.excluded(), tool)
	return known, known
}
