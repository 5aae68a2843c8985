package mcpbridge

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
)

// maxAlias is what agy's limit of 64 characters on mcp_SERVER_TOOL leaves.
const maxAlias = 64 - len("mcp_"+RelayName+"_")

// An origin is a tool as its own server knows it.
type origin struct {
	from *upstream
	name string
}

// A tool is on offer to agy under its alias.
type tool struct {
	origin
	alias      string
	definition rawjson.Object
}

// allowedBy reports whether t may be used. restricted is its server under rules.
func (t tool) allowedBy(restricted Server, rules Rules) bool {
	// Some releases of agy do not apply their deny rules to eager tools.
	escapes := slices.Contains(restricted.Eager, t.name) && !Rules{Deny: rules.Deny}.Restrict(Server{Name: RelayName}).Offers(t.alias)
	return restricted.Offers(t.name) && !escapes
}

// A toolbox holds the tools of all servers under names that do not collide.
type toolbox struct {
	servers []*upstream

	mu sync.Mutex
	// published is set when the first lists are in. Naming waits for that, so
	// that names follow the order of the config and not of arrival.
	published bool
	tools     []tool
	// An alias is given for good: no list change sends it to another server.
	aliases map[origin]string
	taken   map[string]bool
}

// publish names the tools that are in so far, and puts them on offer.
func (b *toolbox) publish() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.published = true
	b.aliases = make(map[origin]string)
	b.taken = make(map[string]bool)
	b.rebuild()
}

// update records all the tools that u has, and reports whether that changes a
// published list.
func (b *toolbox) update(u *upstream, all []rawjson.Object) bool {
	offered := u.Server.offered(all)
	b.mu.Lock()
	defer b.mu.Unlock()
	u.names = nil
	for _, definition := range all {
		u.names = append(u.names, definition.Text("name"))
	}
	changed := b.published && !reflect.DeepEqual(u.offered, offered)
	u.offered = offered
	u.trouble = nil
	if changed {
		b.rebuild()
	}
	return changed
}

// starting returns the servers that have neither answered nor failed.
func (b *toolbox) starting() []*upstream {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.servers), func(u *upstream) bool { return !errors.Is(u.trouble, errStarting) })
}

// mayHaveResources counts a server that is missing, since agy asks only once.
func (b *toolbox) mayHaveResources() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.ContainsFunc(b.servers, func(u *upstream) bool { return u.trouble != nil || u.client.offers().Resources != nil })
}

// fail records why u is missing.
func (b *toolbox) fail(u *upstream, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	u.trouble = err
}

// rebuild makes b.tools from the servers' lists. The caller holds b.mu.
func (b *toolbox) rebuild() {
	b.tools = nil
	for _, u := range b.servers {
		for _, definition := range u.offered {
			b.tools = append(b.tools, tool{origin: origin{u, definition.Text("name")}, definition: definition})
		}
	}
	// Own names go first, so that a made-up one never displaces them.
	for _, t := range b.tools {
		b.claim(t.origin, t.name)
	}
	for i, t := range b.tools {
		b.claim(t.origin, safeName(t.from.Name)+"_"+t.name)
		for n := 0; b.aliases[t.origin] == ""; n++ {
			sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %d", t.from.Name, t.name, n))
			suffix := fmt.Sprintf("_%x", sum[:4])
			b.claim(t.origin, text.Head(t.name, maxAlias-len(suffix))+suffix)
		}
		b.tools[i].alias = b.aliases[t.origin]
	}
}

// claim gives o this alias, unless o has one or the alias is taken or too long.
func (b *toolbox) claim(o origin, alias string) {
	if b.aliases[o] == "" && !b.taken[alias] && len(alias) <= maxAlias {
		b.aliases[o] = alias
		b.taken[alias] = true
	}
}

// safeName replaces the characters that not every model accepts in a tool's name.
func safeName(name string) string {
	return strings.Map(func(r rune) rune {
		if ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z') || ('0' <= r && r <= '9') || r == '-' {
			return r
		}
		return '_'
	}, name)
}

func (b *toolbox) find(alias string) (tool, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.IndexFunc(b.tools, func(t tool) bool { return t.alias == alias })
	if i < 0 {
		return tool{}, false
	}
	return b.tools[i], true
}

// permitted returns the tools that rules leave on offer.
func (b *toolbox) permitted(rules Rules) []tool {
	restricted := make(map[*upstream]Server)
	for _, u := range b.servers {
		restricted[u] = rules.Restrict(u.Server)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.tools), func(t tool) bool { return !t.allowedBy(restricted[t.from], rules) })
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
			return !server.Offers(name) || !relay.Offers(cmp.Or(b.aliases[origin{u, name}], name))
		}
		return u.trouble != nil || capped || slices.ContainsFunc(u.names, withheld) || withheld("list_resources") || withheld("read_resource")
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
		if u.trouble != nil {
			lines = append(lines, fmt.Sprintf("MCP server %q is missing: %v", u.Name, u.trouble))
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
		hello := u.client.hello.Load()
		if len(u.offered) > 0 && hello.Instructions != "" {
			parts = append(parts, hello.Instructions)
		}
	}
	return strings.Join(parts, "\n\n")
}
