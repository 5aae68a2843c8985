package release

import "testing"

func TestStoredProofIsHonoured(t *testing.T) {
	t.Parallel()
	// agy 1.2.1 is trusted until it fails the live check, and others once they pass.
	tests := []struct {
		fixture, agyVersion       string
		codeWithout, codeWithFile int
	}{
		{"stored/proof-passed", "1.5.19", 125, 0},
		{"stored/proof-failed", "1.2.1", 0, 125},
	}
	for _, test := range tests {
		t.Run(test.fixture, func(t *testing.T) {
			u := newUser(t)
			u.needShell()
			u.setenv("AGYSIM_VERSION", test.agyVersion)
			u.runWith(test.codeWithout, "", "--only-tools=", "-p", "Hello.")
			u.unpack(test.fixture, u.wrapper)
			u.runWith(test.codeWithFile, "", "--only-tools=", "-p", "Hello.")
		})
	}
}
