package mcpbridge

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"agy-wrap/internal/rawjson"
)

// A tool is on offer to agy under its alias. Its own server knows it by name.
type tool struct {
	from       *upstream
	name       string
	alias      string
	definition rawjson.Object
}

// allowedBy reports whether t may be used. restricted is its server under rules.
func (t tool) allowedBy(restricted Server, rules Rules) bool {
	// Some releases of agy do not apply their deny rules to eager tools.
	eagerDenied := slices.Contains(restricted.Eager, t.name) && !Rules{Deny: rules.Deny}.Restrict(Server{Name: RelayName}).Offers(t.alias)
	return restricted.Offers(t.name) && !eagerDenied && !t.ruledByOldName(rules.Deny) && !t.ruledByOldName(rules.Ask)
}

// ruledByOldName reports whether a rule names t as it was before it got its alias. agy
// would miss that rule, and adding a server to a config must not lift one.
func (t tool) ruledByOldName(rules []string) bool {
	if t.alias == t.name {
		return false
	}
	relay := Rules{Deny: rules}.Restrict(Server{Name: RelayName})
	return !relay.Offers(t.name) && relay.Offers(t.alias)
}

// A toolbox holds the tools of all servers under names that do not collide.
type toolbox struct {
	servers []*upstream
	naming  naming

	mu sync.Mutex
}

// update records all the tools that u has, and reports whether that changes those on offer.
func (b *toolbox) update(u *upstream, all []rawjson.Object) bool {
	var tools []tool
	for _, definition := range u.offered(all) {
		name := definition.Text("name")
		tools = append(tools, tool{u, name, b.naming.alias(u.Name, name), definition})
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	u.names = nil
	for _, definition := range all {
		u.names = append(u.names, definition.Text("name"))
	}
	changed := !reflect.DeepEqual(u.tools, tools)
	u.tools, u.listErr = tools, nil
	return changed
}

// starting returns the servers that have neither answered nor failed.
func (b *toolbox) starting() []*upstream {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.servers), func(u *upstream) bool { return !errors.Is(u.listErr, errStarting) })
}

// mayHaveResources reports whether a server has resources or is missing. agy asks
// only once, and that server may yet come.
func (b *toolbox) mayHaveResources() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.ContainsFunc(b.servers, func(u *upstream) bool { return u.listErr != nil || u.client.Info().HasResources })
}

// fail records why u is missing.
func (b *toolbox) fail(u *upstream, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	u.listErr = err
}

func (b *toolbox) find(alias string) (tool, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, u := range b.servers {
		if i := slices.IndexFunc(u.tools, func(t tool) bool { return t.alias == alias }); i >= 0 {
			return u.tools[i], true
		}
	}
	return tool{}, false
}

// permitted returns the tools that rules leave on offer.
func (b *toolbox) permitted(rules Rules) (tools []tool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, u := range b.servers {
		restricted := rules.Restrict(u.Server)
		for _, t := range u.tools {
			if t.allowedBy(restricted, rules) {
				tools = append(tools, t)
			}
		}
	}
	return tools
}

// unrestricted returns the servers from which neither their config nor rules hold
// anything back. A resource may give what a withheld tool would have.
func (b *toolbox) unrestricted(rules Rules) []*upstream {
	// agy is not known to ask about resources, or to apply its rules to them.
	strict := Rules{Deny: slices.Concat(rules.Deny, rules.Ask)}
	relay := strict.Restrict(Server{Name: RelayName})
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.servers), func(u *upstream) bool {
		server := strict.Restrict(u.Server)
		capped := u.IncludeTools != nil && !slices.Contains(u.IncludeTools, "*")
		withheld := func(name string) bool {
			return !server.Offers(name) || !relay.Offers(name) || !relay.Offers(b.naming.alias(u.Name, name))
		}
		return u.listErr != nil || capped || slices.ContainsFunc(u.names, withheld) || withheld("list_resources") || withheld("read_resource")
	})
}

// describe tells the model which tools there are and which servers are missing.
func (b *toolbox) describe(rules Rules) string {
	var aliases []string
	for _, t := range b.permitted(rules) {
		aliases = append(aliases, t.alias)
	}
	lines := []string{"It has no tools."}
	if len(aliases) > 0 {
		lines[0] = "Its tools are: " + strings.Join(aliases, ", ")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, u := range b.servers {
		if u.listErr != nil {
			lines = append(lines, fmt.Sprintf("MCP server %q is missing: %v", u.Name, u.listErr))
		}
	}
	return strings.Join(lines, "\n")
}

// instructions joins those of the servers that offer a tool.
func (b *toolbox) instructions() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var parts []string
	for _, u := range b.servers {
		if text := u.client.Info().Instructions; len(u.tools) > 0 && text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n\n")
}
