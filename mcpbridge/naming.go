package mcpbridge

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/text"
)

// HostServer is the name of the server with OpenClaw's own tools.
const HostServer = "openclaw"

const (
	// maxAlias is what agy's limit of 64 characters on mcp_SERVER_TOOL leaves.
	maxAlias = 64 - len("mcp_"+RelayName+"_")
	// hashDigits end a name that is too long or could be another server's.
	hashDigits = 8
)

// A naming gives tools the names that agy sees. It goes by the servers' configs alone,
// so that a rule for a name means the same tool whichever servers are up.
type naming []Server

// alias returns the name for a tool of the named server.
func (n naming) alias(server, name string) string {
	alias, unique := name, true
	if len(n) > 1 {
		if !n.keepsName(server, name) {
			alias = prefix(server) + name
			// The servers a and a_b could both come to a_b_c. The longer prefix has it.
			unique = !slices.ContainsFunc(n, func(s Server) bool {
				return s.Name != server && len(prefix(s.Name)) >= len(prefix(server)) && strings.HasPrefix(alias, prefix(s.Name))
			})
		}
		unique = unique && !endsInHash(alias)
	}
	if unique && len(alias) <= maxAlias {
		return alias
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q 0", server, name))
	suffix := fmt.Sprintf("_%x", sum[:hashDigits/2])
	return text.Head(alias, maxAlias-len(suffix)) + suffix
}

// keepsName reports whether no other tool can get this one's own name. The host's
// server has the first choice, since the host's prompt names its tools.
func (n naming) keepsName(server, name string) bool {
	return !slices.ContainsFunc(n, func(s Server) bool {
		rival := s.Name != server && server != HostServer && s.Offers(name)
		return rival || strings.HasPrefix(name, prefix(s.Name))
	})
}

func endsInHash(alias string) bool {
	last := alias[strings.LastIndexByte(alias, '_')+1:]
	return len(last) == hashDigits && strings.Trim(last, "0123456789abcdef") == ""
}

// prefix replaces the characters that not every model accepts in a tool's name.
func prefix(server string) string {
	return strings.Map(func(r rune) rune {
		if ('a' <= r && r <= 'z') || ('A' <= r && r <= 'Z') || ('0' <= r && r <= '9') || r == '-' {
			return r
		}
		return '_'
	}, server) + "_"
}
