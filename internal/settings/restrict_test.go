package settings

import (
	"testing"

	"agy-wrap/internal/environ"
)

func TestVariablesInAnyCase(t *testing.T) {
	s := New()
	err := s.loadVariables(environ.Env{"agy_wrap_permissions=read-only"}, true)
	if err != nil || Permissions.In(s) != "read-only" {
		t.Errorf("permissions is %q, error %v", Permissions.In(s), err)
	}
}
