package openclaw

import (
	"strings"
	"testing"
)

func TestConfinementMeaning(t *testing.T) {
	for _, tt := range []struct {
		Confinement
		says, omits string
	}{
		{Confinement{Confine: "read-only"}, "its own folders, a temporary folder\n", "workspace"},
		{Confinement{Confine: "read-only", LandlockAlone: true}, "its own folders\n", "temporary"},
		{Confinement{Confine: "workspace", Writable: []string{"/srv"}}, "workspace and its repository, /srv\n", "leaves open"},
		{Confinement{Confine: "workspace", LandlockAlone: true}, "leaves open:\n  the network, the API key", "repository"},
		{Confinement{Confine: "workspace", Hide: []string{"/key"}}, "except those of its own sign-in, /key\n", "leaves open"},
	} {
		if got := tt.ConfinementMeaning(); !strings.Contains(got, tt.says) || strings.Contains(got, tt.omits) {
			t.Errorf("%+v should say %q, and not %q: %s", tt.Confinement, tt.says, tt.omits, got)
		}
	}
}
