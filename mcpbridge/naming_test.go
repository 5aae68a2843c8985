package mcpbridge

import (
	"strings"
	"testing"
)

func TestANameFollowsFromTheConfigAlone(t *testing.T) {
	staging, zprod := Server{Name: "staging"}, Server{Name: "zprod"}
	listed := Server{Name: "listed", IncludeTools: []string{"t2"}}
	for _, c := range []struct {
		servers            naming
		server, tool, want string
	}{
		{naming{zprod}, "zprod", "t1", "t1"},
		{naming{zprod}, "zprod", "zprod_t1", "zprod_t1"},
		{naming{zprod}, "zprod", strings.Repeat("f", 51), strings.Repeat("f", 51)},
		{naming{staging, zprod}, "staging", "t1", "staging_t1"},
		{naming{staging, zprod}, "zprod", "t1", "zprod_t1"},
		{naming{listed, zprod}, "zprod", "t1", "t1"},
		{naming{listed, zprod}, "zprod", "t2", "zprod_t2"},
		{naming{listed, zprod}, "zprod", "listed_t2", "zprod_listed_t2"},
		{naming{zprod, {Name: HostServer}}, HostServer, "t1", "t1"},
		{naming{zprod, {Name: HostServer}}, "zprod", "t1", "zprod_t1"},
	} {
		if got := c.servers.alias(c.server, c.tool); got != c.want {
			t.Errorf("%s/%s among %d servers is %q, want %q", c.server, c.tool, len(c.servers), got, c.want)
		}
	}
}

func TestNoTwoToolsShareAName(t *testing.T) {
	servers := naming{{Name: "a"}, {Name: "a_b"}, {Name: "a.b"}, {Name: "a_x"}, {Name: HostServer}}
	hashed := servers.alias("a", "x_c")
	tools := []string{"c", "b_c", "x_c", "a_c", "a_b_c", "openclaw_a_c", hashed, strings.TrimPrefix(hashed, "a_x_"), strings.Repeat("l", 60)}
	owners := map[string]string{}
	for _, server := range servers {
		for _, tool := range tools {
			alias := servers.alias(server.Name, tool)
			if owners[alias] != "" || len(alias) > maxAlias {
				t.Errorf("%s/%s is %q, which is too long or belongs to %q", server.Name, tool, alias, owners[alias])
			}
			owners[alias] = server.Name + "/" + tool
		}
	}
}
