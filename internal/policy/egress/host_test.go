package egress

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/gemini"
)

// The tests of this file judge names and addresses, and connect to none.

func rulesOf(t *testing.T, list string) (rules Hosts) {
	t.Helper()
	for value := range strings.FieldsSeq(list) {
		h, err := ParseHost(value)
		if err != nil {
			t.Fatalf("%s: %v", value, err)
		}
		rules = append(rules, h)
	}
	return rules
}

func checkAllows(t *testing.T, rules Hosts, allowed, refused string) {
	t.Helper()
	for want, targets := range map[bool]string{true: allowed, false: refused} {
		for target := range strings.FieldsSeq(targets) {
			h, ok := HostOf("https://" + target)
			if got := ok && rules.allow(h); got != want {
				t.Errorf("%v allow %s: %v", rules, target, got)
			}
		}
	}
}

func TestParseHostNamesTheFault(t *testing.T) {
	for value, want := range map[string]string{
		"https://a.test": "without a scheme", "a.test/x": "without a scheme", "*.a.test": "includes its subdomains",
		"a.test:": "a port is", "a.test:0": "a port is", "a.test:65536": "a port is", "a.test:https": "a port is",
		"": "not a host", "a b": "not a host", "a..test": "not a host", "me@a.test": "not a host", "a*": "not a host", "bücher.test": "ASCII",
		"--check": "not a host", "127.1": "not a host", "0x7f000001": "not a host", "fe80::1%eth0": "not a host", "a\x1b.test": "not a host",
		strings.Repeat("a.", 200) + "test": "not a host", "localhost": "name the port", "127.0.0.1": "name the port", "::1": "name the port",
	} {
		if _, err := ParseHost(value); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", value, err, want)
		}
	}
}

const localTargets = "localhost a.localhost LOCALHOST. 127.0.0.1 127.9.9.9 [::1] [::ffff:127.0.0.1] 0.0.0.0 [::] 2130706433 127.1 " +
	"169.254.169.254 [fe80::1] [fd00:ec2::254] [64:ff9b::a9fe:a9fe] 100.100.100.200 metadata.google.internal"

func TestRules(t *testing.T) {
	for _, c := range []struct{ rules, allowed, refused string }{
		{"", "", "a.test 192.0.2.1 " + localTargets},
		{"A.Test.", "a.test A.TEST. b.a.test:22", "ba.test a.test.b.test test"},
		{"a.test:8443", "a.test:8443 b.a.test:8443", "a.test"},
		{"192.0.2.1 2001:DB8::1 [2001:db8::2]:22", "192.0.2.1:1 [::ffff:192.0.2.1] [2001:db8:0::1] [2001:db8::2]:22", "192.0.2.10 [2001:db8::2]"},
		{"* internal", "a.test 192.0.2.1:22 10.0.0.1 [2001:db8::1]", localTargets},
		{"*:443", "a.test", "a.test:80 " + localTargets},
		{"localhost:80", "localhost:80 127.0.0.1:80 [::1]:80", "127.0.0.2:80 " + localTargets},
		{"169.254.1.1", "169.254.1.1", localTargets},
	} {
		checkAllows(t, rulesOf(t, c.rules), c.allowed, c.refused)
	}
}

func TestANameLeadsToALocalAddressOnlyIfThatIsNamed(t *testing.T) {
	rules := rulesOf(t, "* a.test localhost:81 169.254.1.1")
	for address, want := range map[string]bool{
		"192.0.2.1:80": true, "10.0.0.1:80": true, "127.0.0.1:81": true, "[::1]:81": true, "169.254.1.1:80": true,
		"127.0.0.1:80": false, "[::1]:80": false, "[::ffff:127.0.0.1]:80": false, "0.0.0.0:81": false,
		"169.254.169.254:80": false, "[fe80::1%eth0]:80": false, "[fd00:ec2::254]:80": false,
	} {
		if err := rules.checkResolved(address); (err == nil) != want {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestEachSignInGetsItsOwnHosts(t *testing.T) {
	env := environ.Env{config.GatewayVariable + "=https://me:pw@llm.test:8443/v1", "GOOGLE_CLOUD_LOCATION=europe-west4"}
	const never = "storage.googleapis.com googleapis.com x.oauth2.googleapis.com oauth2.googleapis.com:80 generativelanguage.googleapis.com x.llm.test:8443 "
	checkAllows(t, ForSignIn(config.Key, env), "", never+"oauth2.googleapis.com llm.test:8443")
	checkAllows(t, ForSignIn(config.Account, env), "oauth2.googleapis.com daily-cloudcode-pa.googleapis.com", never+"aiplatform.googleapis.com")
	checkAllows(t, ForSignIn(config.Cloud, env), "oauth2.googleapis.com europe-west4-aiplatform.googleapis.com", never)
	checkAllows(t, ForSignIn(config.Gateway, env), "llm.test:8443", never+"oauth2.googleapis.com llm.test")
}

func TestTheUsersProxyVariables(t *testing.T) {
	upstream, err := UpstreamOf(environ.Env{"https_proxy=secure:1", "ALL_PROXY=socks5://all:1", "no_proxy=a.test, .b.test,c.test:80,10.0.0.0/8,192.0.2.1"})
	if err != nil {
		t.Fatal(err)
	}
	for want, addresses := range map[string]string{
		"http://secure:1": "https://x.test https://b.test https://c.test https://xa.test", "socks5://all:1": "http://x.test",
		"<nil>": "https://a.test https://x.a.test https://x.b.test http://c.test https://10.1.1.1 http://192.0.2.1 http://localhost:1 http://[::1]:1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			u, _ := url.Parse(address)
			if got := fmt.Sprint(upstream.proxyFor(u)); got != want {
				t.Errorf("%s: got %s, want %s", address, got, want)
			}
		}
	}
	if _, err := UpstreamOf(environ.Env{"HTTP_PROXY=ftp://me:secret@x"}); err == nil || !strings.HasPrefix(err.Error(), "HTTP_PROXY: ") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}

func TestPortsAndVariablesAgree(t *testing.T) {
	key := gemini.NewKey("made/up+key")
	n := New(rulesOf(t, "a.test localhost:61080 127.0.0.1:61080 [::1]:80"), Upstream{}, key, &url.URL{Host: "model.test"})
	var addresses []string
	for _, port := range n.Ports() {
		addresses = append(addresses, port.Address)
	}
	if got := strings.Join(addresses, " "); got != "127.0.0.1:61081 127.0.0.1:61082 127.0.0.1:61080 [::1]:80" {
		t.Errorf("the ports are %s", got)
	}
	env := n.Env(environ.Env{"GEMINI_API_KEY=made/up+key", "COPY=<made/up+key>", "QUERY=made%2Fup%2Bkey", "NO_PROXY=a.test", "https_proxy=me:pw@proxy"})
	for name, want := range map[string]string{
		"GEMINI_API_KEY": key.Token, "COPY": "<" + key.Token + ">", "QUERY": key.Token, gemini.BaseURLVariable: "http://127.0.0.1:61082",
		"https_proxy": "http://127.0.0.1:61081", "NO_PROXY": "localhost,127.0.0.1,::1",
	} {
		if got := env.Get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestRefusalsAreNamedOnceAndCapped(t *testing.T) {
	var r refusals
	var said []string
	r.tell(func(message string) { said = append(said, message) })
	r.add(Host{name: "play.googleapis.com", port: 443}, Host{name: "play.googleapis.com", port: 443})
	r.add(Host{name: "a.test", port: 80}, rulesOf(t, "[::1]:80")[0])
	for i := range 10 * mostNamed {
		h := Host{name: fmt.Sprint("h", i/2), port: uint16(1 + i)}
		r.add(h, h)
	}
	if len(said) != mostNamed+1 || !strings.HasSuffix(said[0], "--allow-host '[::1]:80'") ||
		said[2] != "--confine refused h1:3; to allow it, add --allow-host h1" || !strings.Contains(said[mostNamed], "more than 20") {
		t.Errorf("got %q", said)
	}
}
