package release

import "testing"

func TestStoredProofIsHonoured(t *testing.T) {
	t.Parallel()
	// Each agy would get the other result from a new check.
	for fixture, test := range map[string]struct {
		ignoresHooks string
		code         int
	}{
		"stored/proof-passed": {"1", 0},
		"stored/proof-failed": {"0", 125},
	} {
		t.Run(fixture, func(t *testing.T) {
			u := newUser(t)
			u.needShell()
			u.setenv("AGYSIM_IGNORE_HOOKS", test.ignoresHooks)
			u.unpack(fixture, u.wrapper)
			u.runWith(test.code, "", "--only-tools=", "-p", "Hello.")
		})
	}
}
