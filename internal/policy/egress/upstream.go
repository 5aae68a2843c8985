package egress

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/environ"
)

// An Upstream is the user's own proxies. The zero value has none.
type Upstream struct {
	http, https *url.URL
	// exempt are the entries of NO_PROXY.
	exempt []string
}

// ParseProxy reads the URL of a proxy, which may lack its scheme.
func ParseProxy(proxy string) (*url.URL, error) {
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	u, err := url.Parse(proxy)
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		// The error leaves the value out: it may hold a password.
		return nil, errors.New("not the URL of a proxy; write http://HOST:PORT, or https or socks5")
	}
	return u, nil
}

// UpstreamOf reads the proxy variables of env.
func UpstreamOf(env environ.Env) (Upstream, error) {
	first := func(names ...string) (*url.URL, error) {
		for _, name := range names {
			if value := env.Get(name); value != "" {
				u, err := ParseProxy(value)
				if err != nil {
					return nil, fmt.Errorf("%s: %w", name, err)
				}
				return u, nil
			}
		}
		return nil, nil
	}
	plain, plainErr := first("HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy")
	secure, secureErr := first("HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy")
	exempt := strings.Fields(strings.ReplaceAll(cmp.Or(env.Get("NO_PROXY"), env.Get("no_proxy")), ",", " "))
	return Upstream{http: plain, https: secure, exempt: exempt}, cmp.Or(secureErr, plainErr)
}

// proxyFor returns nil for a URL that is reached directly.
func (u Upstream) proxyFor(to *url.URL) *url.URL {
	target, _ := hostOf(to)
	switch {
	case target.loopback(), slices.ContainsFunc(u.exempt, func(entry string) bool { return exempts(entry, target) }):
		return nil
	case to.Scheme == "https":
		return u.https
	}
	return u.http
}

// exempts reads an entry of NO_PROXY as agy does: one that begins with a dot is only for subdomains.
func exempts(entry string, target Host) bool {
	if prefix, err := netip.ParsePrefix(entry); err == nil {
		return prefix.Contains(target.addr)
	}
	name := strings.TrimPrefix(strings.TrimPrefix(entry, "*."), ".")
	h, err := parse(name)
	h.subdomains = true
	return err == nil && h.covers(target) && (name == entry || h.name != target.name)
}

func (u Upstream) transport() *http.Transport {
	return &http.Transport{
		Proxy:       func(r *http.Request) (*url.URL, error) { return u.proxyFor(r.URL), nil },
		DialContext: (&net.Dialer{Timeout: dialLimit}).DialContext, TLSHandshakeTimeout: dialLimit, IdleConnTimeout: time.Minute,
		ForceAttemptHTTP2: true,
	}
}
