package egress

import (
	"strings"
	"testing"
)

func FuzzParseHost(f *testing.F) {
	for _, s := range []string{"Example.test.", "a.test:8443", "192.0.2.1", "[2001:db8::1]:443", "localhost:5432", "*", "127.1", "http://a.test/"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		h, err := ParseHost(s)
		if err != nil {
			return
		}
		if again, err := ParseHost(h.String()); err != nil || again != h {
			t.Errorf("%q is read back as %v, %v", h, again, err)
		}
		if strings.ContainsFunc(h.String(), func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("/@%", r) }) {
			t.Errorf("%q is no host", h)
		}
		if !(Hosts{h}).allow(h) && !h.local() {
			t.Errorf("%q does not allow itself", h)
		}
		if (Hosts{{name: "*"}}).allow(h) == h.local() {
			t.Errorf("* is wrong about %q", h)
		}
	})
}
