package e2e

import "testing"

// A warning that went round ask's display would lack the file's name, and on a terminal
// would be written into the status line.
func TestARefusedHostIsShownAsAskShowsAnyWarning(t *testing.T) {
	networkNeedsCurl(t)
	h, _ := networkUser(t)
	out := h.Must(t, 0, "", "ask", "--permissions", "skip", "-o", "out.txt", policyShell("curl -s http://b.test"))
	policyHas(t, out.Stderr, "agy-wrap: warning: out.txt: --confine refused b.test")
}
