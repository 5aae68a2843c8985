package serve

import (
	"context"
	"errors"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

func TestOnlyPublicPagesPass(t *testing.T) {
	names := map[string]string{"good.example": "203.0.113.7 2001:db8::1", "inner.example": "10.0.0.1", "both.example": "203.0.113.7 ::ffff:127.0.0.1"}
	lookUp := func(_ context.Context, _, host string) (addrs []netip.Addr, err error) {
		if host == "gone.example" {
			return nil, errors.New("no such host")
		}
		known, ok := names[strings.ToLower(host)]
		if !ok {
			known = "203.0.113.7"
		}
		for addr := range strings.FieldsSeq(known) {
			addrs = append(addrs, netip.MustParseAddr(addr))
		}
		return addrs, nil
	}
	passes := func(host string, allow ...string) bool {
		return checkPublic(t.Context(), &url.URL{Host: host}, allow, lookUp) == nil
	}
	for host := range strings.FieldsSeq(`127.0.0.1 127.0.0.1. 127.1 2130706433 0x7f000001 0177.0.0.1 0x7f.1 １２７.０.０.１ 127。0。0。1 0 0.0.0.0
		10.1.2.3 172.16.0.1 192.168.1.1:8080 169.254.1.1 100.64.0.1 198.18.0.1 224.0.0.1 255.255.255.255
		[::1] [::] [::ffff:127.0.0.1] [::ffff:a00:1] [::10.0.0.1] [fe80::1%eth0] [fd00::1] [fec0::1] [64:ff9b::a00:1] [2002:a00:1::] [2001::1]
		localhost LOCALHOST. a.localhost printer.local db.internal router inner.example INNER.example both.example gone.example *`) {
		if passes(host) || passes(host, "read_url(*)", "read_url(example)", "read_url(regex:.+)") != (host == "*") {
			t.Errorf("%s passes", host)
		}
		if !passes(host, "read_url("+host+")") {
			t.Errorf("%s is refused, though a rule names it", host)
		}
	}
	for host := range strings.FieldsSeq("good.example Good.Example.:8443 203.0.113.7 [2001:db8::1] [64:ff9b::cb00:7107] xn--bcher-kva.example") {
		if !passes(host) {
			t.Errorf("%s is refused", host)
		}
	}
}

func TestOnlyStagedFilesEscapeTheRule(t *testing.T) {
	denied := regexp.MustCompile(unstagedPaths())
	for path, want := range map[string]bool{
		"/tmp/~agy-wrap-abc/image-1.png": false, `C:\Temp\~agy-wrap-abc\image-1.png`: false, "/w/.git/~agy-wrap-abc/image-1.gif": false,
		".env": true, "/": true, "/.env": true, "/w/.env": true, "/w/a\nb/.env": true, "/w/~agy/.env": true, "~/.env": true, `C:\w\.env`: true,
		"/w/~agy-wrap-abc/../.env": true, "/w/~agy-wrap-abc/..": true, "/w/x~agy-wrap-abc/.env": true, "/w/image-1.png": true,
		"/tmp/~agy-wrap-abc/settings.json": true,
	} {
		if denied.MatchString(path) != want {
			t.Errorf("%q: denied is %v", path, !want)
		}
	}
}
