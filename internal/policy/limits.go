package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy/workspace"
	"agy-wrap/internal/rawjson/jsonc"
	"agy-wrap/internal/settings"
)

const excludeName = "the host's tools.exclude"

// toolLimits keep single tools from a run, with or without a hook.
type toolLimits struct {
	// excluded are the tools of a host's tools.exclude.
	excluded []string
	// by names what excludes them, if not that.
	by string
	// unruled are the tools that only a hook or the watch can stop.
	unruled []string
	// deny are the rules for the others.
	deny []string
	// opensMCP says that read-only leaves the servers open that deny does not name.
	opensMCP bool
}

// limitTools returns the limits of a run, or why one of them cannot be enforced.
func limitTools(req Request, g Grant, notes *note.List) (limits toolLimits, err error) {
	if g.ProviderCap || (!g.ReadOnly && len(settings.MCPConfig.In(req.Settings)) == 0) || reachesNoModel(req) {
		return limits, nil
	}
	if len(settings.MCPConfig.In(req.Settings)) > 0 {
		host, err := req.Host() // mcp.Plan reports a config that cannot be read.
		if err == nil && len(host.ExcludedTools) > 0 {
			if limits, err = exclude(req, host.ExcludedTools, notes); err != nil {
				return limits, cannotEnforce(excludeName, err)
			}
		}
	}
	if !g.ReadOnly {
		return limits, nil
	}
	limits.unruled = config.Union(limits.unruled, unruledTools())
	if open := allowedPiServers(req); len(open) > 0 && !g.HostTools {
		deny, err := denyOtherServers(req, open)
		if err != nil {
			return limits, cannotEnforce(firmRestriction(req.Settings, g), err)
		}
		limits.deny, limits.opensMCP = append(limits.deny, deny...), true
		notes.Change("leave pi's tools open", "an allow rule names "+strings.Join(open, ", "))
	}
	return limits, nil
}

// exclude returns the limits for the entries of a host's tools.exclude.
func exclude(req Request, entries []string, notes *note.List) (limits toolLimits, err error) {
	if err := checkGoverned(req); err != nil {
		return limits, err
	}
	tools, parts := Excluded(entries)
	limits.excluded = tools
	for _, entry := range parts {
		rule := commandRule(entry)
		if rule == "" {
			return limits, fmt.Errorf("%.200q is neither a tool nor a command's first words, as in run_shell_command(git push); correct or remove it", entry)
		}
		limits.deny = append(limits.deny, rule)
	}
	for _, tool := range tools {
		if action := kindOf(tool).action; action != "" {
			limits.deny = append(limits.deny, action+"(*)")
		} else {
			limits.unruled = append(limits.unruled, tool)
		}
	}
	if len(limits.deny) == 0 {
		return limits, nil
	}
	takes, err := takesSettings(req.Agy, notes)
	switch {
	case takes || err != nil:
		return limits, err
	case len(parts) > 0:
		return limits, fmt.Errorf("%.200q needs a rule, and %w", parts[0], lacksSettings())
	}
	return toolLimits{excluded: tools, unruled: tools}, nil
}

// commandRule returns the deny rule for an entry such as run_shell_command(rm), or "".
func commandRule(entry string) string {
	tool, rest, _ := strings.Cut(entry, "(")
	rule := "command(" + rest
	if kindOf(tool).action != "command" || cmp.Or(CheckRule(rule), checkTarget(rule)) != nil {
		return ""
	}
	return rule
}

// allowedPiServers returns the servers of pi's folder that the run's allow rules name.
func allowedPiServers(req Request) (names []string) {
	for _, added := range req.Args.All("add-dir") {
		if !isPiFolder(added, req.Dir, settings.ProfileName.In(req.Settings), req.CallerEnv) {
			continue
		}
		var file struct{ MCPServers map[string]json.RawMessage }
		_, doc, err := jsonc.Load(filepath.Join(workspace.Set{Dir: req.Dir}.Absolute(added), ".agents", "mcp_config.json"))
		if err != nil || json.Unmarshal(doc.Standard(), &file) != nil {
			continue
		}
		for _, rule := range settings.Allow.In(req.Settings) {
			if server := serverOf(rule); server != "" && file.MCPServers[server] != nil {
				names = append(names, server)
			}
		}
	}
	return config.Union(names)
}

// denyOtherServers returns the rules that take the place of mcp(*) where the servers in
// open are to work. A server that no rule allows needs none, since agy would ask.
func denyOtherServers(req Request, open []string) (deny []string, err error) {
	effective, err := req.Config.Effective()
	shared, sharedErr := req.Config.Shared()
	if err := cmp.Or(err, sharedErr); err != nil {
		return nil, err
	}
	for _, rule := range slices.Concat(effective.Allow, shared.Allow, settings.Allow.In(req.Settings)) {
		switch server := serverOf(rule); {
		case server == "" || slices.Contains(open, server):
		case strings.Contains(server, "*") || strings.HasPrefix(server, regexPrefix):
			return nil, fmt.Errorf("with pi's tools, the allow rule %.200q would open other servers too; have it name a server", rule)
		default:
			deny = append(deny, MCPRule(server, "*"))
		}
	}
	return deny, nil
}

// serverOf returns the server that an mcp rule names, or "".
func serverOf(rule string) string {
	action, target := splitRule(rule)
	if action != "mcp" {
		return ""
	}
	server, _, _ := strings.Cut(target, "/")
	return server
}

// checkWatched refuses a run with tools that only the watch could stop, if its steps
// cannot be seen. noHook is why no hook stops them.
func checkWatched(kind agy.Kind, g Grant, noHook error) error {
	if kind.Prints() || len(g.limits.unruled) == 0 {
		return nil
	}
	restriction := excludeName
	if g.ReadOnly {
		restriction = "read-only"
	}
	return cannotEnforce(restriction, fmt.Errorf("in an interactive run only a hook can stop %s, but %w", g.limits.unruled[0], noHook))
}

// withoutHook returns g for a turn whose agent may get past the hook, for the reason why.
// The watch then takes the hook's place.
func (g Grant) withoutHook(kind agy.Kind, why error) (Grant, error) {
	g.HookInDoubt = true
	return g, checkWatched(kind, g, why)
}

// check fails at a step that the limits forbid. Without a hook it does not wait for
// an unruled tool to end.
func (l toolLimits) check(step *agy.Step, hooked bool) error {
	const advice = "so the run was ended; after `agy-wrap doctor --live` a hook denies it, and the turn goes on"
	tool := step.Name()
	excluded := slices.Contains(l.excluded, tool)
	started := !hooked && step.State != agy.Failed && slices.Contains(l.unruled, tool)
	switch {
	case started && excluded:
		return fmt.Errorf("agy started %q, which %s switches off, %s", tool, cmp.Or(l.by, excludeName), advice)
	case started:
		return fmt.Errorf("agy started %q, which can change files and which no rule of read-only is known to stop, %s", tool, advice)
	case excluded && step.State == agy.Done && step.Tool.Error == "":
		return fmt.Errorf("agy ran %q, which %s switches off, so the run was ended", tool, cmp.Or(l.by, excludeName))
	}
	return nil
}
