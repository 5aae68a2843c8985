package serve

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A resolver is [net.Resolver.LookupNetIP].
type resolver func(ctx context.Context, network, host string) ([]netip.Addr, error)

// checkPublic refuses a page that is not on the public internet, unless one of the user's
// allow rules names its host.
func checkPublic(ctx context.Context, page *url.URL, allow []string, lookUp resolver) error {
	host := page.Hostname()
	for _, rule := range allow {
		if strings.EqualFold(rule, "read_url("+host+")") || strings.EqualFold(rule, "read_url("+page.Host+")") {
			return nil
		}
	}
	if err := checkHost(ctx, host, lookUp); err != nil {
		return fmt.Errorf("%w: %.300q %w; only the user can allow it, by an allow rule read_url(HOST)", errRefused, host, err)
	}
	return nil
}

var errNotPublic = errors.New("is not on the public internet")

func checkHost(ctx context.Context, host string, lookUp resolver) error {
	if addr, err := netip.ParseAddr(host); err == nil {
		if !isPublic(addr) {
			return errNotPublic
		}
		return nil
	}
	// Some resolvers read 127.1, 0x7f000001 and wide digits as addresses. No top-level
	// domain starts with a digit.
	name := strings.TrimSuffix(strings.ToLower(host), ".")
	if !regexp.MustCompile(`^([a-z0-9_-]+\.)*[a-z][a-z0-9-]*$`).MatchString(name) {
		return errors.New("is neither an address in its usual form, nor a name in ASCII")
	}
	isUnder := func(domain string) bool { return strings.HasSuffix(name, "."+domain) }
	if !strings.Contains(name, ".") || slices.ContainsFunc([]string{"localhost", "localdomain", "local", "internal", "home.arpa"}, isUnder) {
		return errNotPublic
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	addrs, err := lookUp(ctx, "ip", host)
	switch {
	case err != nil || len(addrs) == 0:
		return errors.New("could not be looked up")
	case slices.ContainsFunc(addrs, func(addr netip.Addr) bool { return !isPublic(addr) }):
		return errNotPublic
	}
	return nil
}

func isPublic(addr netip.Addr) bool {
	addr = addr.Unmap()
	in := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	if in("64:ff9b::/96") { // NAT64 leads to the IPv4 address at its end.
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	if addr.Is6() {
		// Teredo and 6to4 are tunnels to any IPv4 address. One with a zone is in no prefix.
		return in("2000::/3") && !in("2001::/32") && !in("2002::/16")
	}
	// This network, carriers' NAT, protocols' own, benchmarks, reserved, and Azure's host.
	special := []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "168.63.129.16/32"}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !slices.ContainsFunc(special, in)
}
