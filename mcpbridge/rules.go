package mcpbridge

import (
	"slices"
	"strings"
)

// Rules are agy's permission rules. Only those of the form mcp(server/tool)
// matter here; mcp(server) stands for all of a server's tools, and * for any
// text.
type Rules struct {
	Allow, Ask, Deny []string
}

// AllowRelay reports whether an allow rule covers all the relay's tools.
// Without one, a headless agy calls them only if it skips permissions.
func (r Rules) AllowRelay() bool {
	return slices.ContainsFunc(r.Allow, func(rule string) bool {
		server, tool, ok := parseRule(rule)
		return ok && match(server, RelayName) && tool == "*"
	})
}

// Restrict returns s without the tools that deny and ask rules name, by the
// server's own name or the one that [File.Lend] gives it. agy cannot apply
// those rules, since it knows the server by another name, and a question that
// agy does not ask has nobody to answer it.
func (r Rules) Restrict(s Server) Server {
	s.ExcludeTools = slices.Clip(s.ExcludeTools)
	for i, rule := range slices.Concat(r.Deny, r.Ask) {
		server, tool, ok := parseRule(rule)
		agyAsks := i >= len(r.Deny) && server == "*" && tool == "*"
		if ok && !agyAsks && (match(server, s.Name) || match(server, lentPrefix+s.Name)) {
			s.ExcludeTools = append(s.ExcludeTools, tool)
		}
	}
	return s
}

func parseRule(rule string) (server, tool string, ok bool) {
	target, opens := strings.CutPrefix(strings.TrimSpace(rule), "mcp(")
	target, closes := strings.CutSuffix(target, ")")
	server, tool = strings.TrimSpace(target), "*"
	// The last slash, because a server's name may have one too.
	if i := strings.LastIndexByte(server, '/'); i >= 0 {
		server, tool = server[:i], server[i+1:]
	}
	return server, tool, opens && closes
}
