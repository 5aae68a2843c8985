package policy

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/mcp"
	"agy-wrap/internal/note"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
	"agy-wrap/mcpbridge"
)

const senderName = "--sender-tools"

// SecretsVariable names, with commas between them, the variables that a host knows for secrets.
const SecretsVariable = "AGY_WRAP_HOST_SECRETS"

// A sender is what a host lets the sender of a chat's message do. The zero value is nothing.
type sender struct {
	Exec, Read, Write, Fetch, Search bool
	// Anywhere says that reading and writing may leave the workspace.
	Anywhere bool
	// Servers are the names under which agy knows the host's MCP servers.
	Servers []string
	// Data is agy's data folder.
	Data string
}

func parseSender(tools []string) (sender, error) {
	for _, tool := range tools {
		if !listed(" exec read write web_fetch web_search anywhere none ", tool) {
			return sender{}, fmt.Errorf("%s: unknown value %.40q (valid: exec, read, write, web_fetch, web_search, anywhere, none)", senderName, tool)
		}
	}
	has := func(tool string) bool { return slices.Contains(tools, tool) }
	return sender{
		Exec: has("exec"), Read: has("read"), Write: has("write"), Search: has("web_search"), Anywhere: has("anywhere"),
		// Unlike the host's tool, agy's would reach the gateway's own addresses.
		Fetch: has("web_fetch") && has("exec"),
	}, nil
}

// SenderLacksShell reports whether the run is for a sender who may run no command, and so
// none of the workspace's code and none of agy's slash commands either.
func SenderLacksShell(s *settings.Settings) bool {
	return settings.SenderTools.In(s) != nil && !slices.Contains(settings.SenderTools.In(s), "exec")
}

// limitSender returns req and g for the setting sender-tools. What that lists is granted,
// unless permissions leave it to agy's own settings.
func limitSender(req Request, g Grant, notes *note.List) (Request, Grant, error) {
	from, err := parseSender(settings.SenderTools.In(req.Settings))
	if err != nil {
		return req, g, err
	}
	s := req.Settings.Clone()
	req.Settings = s
	grants := !settings.Permissions.Of(s).Restricts()
	deny, excluded := from.denials(req), from.excluded()
	switch {
	case from.Exec:
		settings.Permissions.Set(s, cmp.Or(settings.Permissions.In(s), "skip"))
	case grants:
		settings.Permissions.Set(s, "settings")
	}
	if len(deny) > 0 {
		if takes, err := takesSettings(req.Agy, notes); !takes {
			return req, g, cannotEnforce(senderName, cmp.Or(err, lacksSettings()))
		}
	}
	if !from.Exec {
		from.Servers, from.Data = hostServers(req), agy.FindHome(req.CallerEnv, req.Args).Data
		effective, err := req.Config.Effective()
		shared, sharedErr := req.Config.SharedOf("mcp", "read_file", "write_file")
		if err := cmp.Or(err, sharedErr); err != nil {
			return req, g, cannotEnforce(senderName, err)
		}
		settings.Allow.Set(s, from.allowances(req.Dir, grants, slices.Concat(effective.Allow, settings.Allow.In(s))))
		deny = append(deny, from.denyExcess(req.Dir, shared.Allow)...)
		req.Config = req.Config.WithoutAllowances()
		g.Config, g.sender = req.Config, &from
	}
	g.limits.by = senderName
	g.limits.deny = append(g.limits.deny, deny...)
	g.limits.excluded, g.limits.unruled = config.Union(g.limits.excluded, excluded), config.Union(g.limits.unruled, excluded)
	return req, g, nil
}

func hostServers(req Request) []string {
	names := []string{mcpbridge.RelayName}
	if settings.MCPMode.In(req.Settings) != "direct" {
		return names
	}
	if host, err := req.Host(); err == nil { // mcp.Plan reports a config that cannot be read.
		names = append(names, mcp.Names(host.Servers)...)
	}
	return names
}

func (from sender) denials(req Request) (rules []string) {
	deny := func(unless bool, these ...string) {
		if !unless {
			rules = append(rules, these...)
		}
	}
	deny(from.Exec, "command(*)")
	deny(from.Exec || !takesUnsandboxed(req), "unsandboxed(*)")
	deny(from.Write, "write_file(*)")
	deny(from.Fetch, "read_url(*)", "execute_url(*)", "download_url(*)")
	// Without a shell agy must ask to read elsewhere, so the turn's images can stay open.
	deny(from.Read || from.Exec, readRule(req.Dir))
	deny(from.Read || !from.Exec, "read_file(*)")
	return rules
}

// excluded returns the forbidden tools that no rule is known to cover.
func (from sender) excluded() (tools []string) {
	if !from.Search {
		tools = append(tools, "search_web")
	}
	if from.Exec {
		return tools
	}
	return slices.Concat(tools, unruledTools(), SubagentTools(), strings.Fields(
		"define_subagent manage_subagents send_message manage_inbox schedule generate_image open_browser_url list_resources read_resource"))
}

// allowances returns all allow rules of a sender without a shell. Of the user's own, only
// those for the host's servers count.
func (from sender) allowances(dir string, grants bool, own []string) (rules []string) {
	for _, server := range from.Servers {
		if grants || slices.Contains(own, "mcp(*)") {
			rules = append(rules, MCPRule(server, "*"))
		}
	}
	for _, rule := range own {
		if slices.Contains(from.Servers, serverOf(rule)) {
			rules = append(rules, rule)
		}
	}
	if from.Data != "" {
		rules = append(rules, readRule(toolDescriptions(from.Data)))
	}
	if from.Anywhere {
		dir = "*"
	}
	if grants && from.Read && from.Anywhere {
		rules = append(rules, "read_file(*)")
	}
	if grants && from.Write {
		rules = append(rules, "write_file("+dir+")")
	}
	return rules
}

// denyExcess returns deny rules for those of allowed that grant too much. --settings cannot
// take away a rule of agy's shared files.
func (from sender) denyExcess(dir string, allowed []string) (deny []string) {
	for _, rule := range allowed {
		action, target := splitRule(rule)
		switch {
		case action == "mcp" && !slices.Contains(from.Servers, serverOf(rule)):
			deny = append(deny, rule)
		case action == "mcp", from.Anywhere && from.Read, filepath.IsAbs(target) && safefile.LeadsInto(target, dir):
		default:
			deny = append(deny, rule, readRule(target))
		}
	}
	return deny
}
