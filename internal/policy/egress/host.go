package egress

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A Host is a name or an address. As a rule it may stand for more than one.
type Host struct {
	// name is in lower case and has no final dot. It is "*" for all, and "" beside addr.
	name string
	addr netip.Addr
	// port is 0 for any.
	port       uint16
	subdomains bool
}

// ParseHost reads a value of the setting allow-host.
func ParseHost(s string) (Host, error) {
	h, err := parse(s)
	switch {
	case strings.Contains(s, "/"):
		return h, errors.New("give a host without a scheme or a path, as in example.com or example.com:8443")
	case strings.HasPrefix(s, "*.") || strings.HasPrefix(s, "."):
		return h, errors.New("a host includes its subdomains, so begin with its name, as in example.com")
	case err != nil:
		return h, err
	case h.loopback() && h.port == 0:
		return h, errors.New("the sandbox has a loopback of its own, so name the port to forward, as in localhost:8080")
	}
	h.subdomains = h.name != ""
	return h, nil
}

// HostOf returns the one host and port that an http or https URL leads to.
func HostOf(address string) (Host, bool) {
	u, err := url.Parse(address)
	if err != nil {
		return Host{}, false
	}
	return hostOf(u)
}

func hostOf(u *url.URL) (Host, bool) {
	usual := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	h, err := parse(net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), usual)))
	return h, err == nil && usual != "" && h.name != "*"
}

// parse reads HOST or HOST:PORT.
func parse(s string) (Host, error) {
	var h Host
	name, port, err := net.SplitHostPort(s)
	if err == nil {
		n, err := strconv.ParseUint(port, 10, 16)
		if err != nil || n == 0 {
			return h, errors.New("a port is a number from 1 to 65535")
		}
		h.port = uint16(n)
	} else if name = s; strings.HasPrefix(s, "[") && strings.HasSuffix(s, "]") {
		name = s[1 : len(s)-1]
	}
	if addr, err := netip.ParseAddr(name); err == nil && addr.Zone() == "" {
		h.addr = addr.Unmap()
		return h, nil
	}
	if name = strings.TrimSuffix(name, "."); name != "*" && !isName(name) {
		return h, errors.New("not a host; give a name in ASCII, an IP address or *, with :PORT if you like")
	}
	h.name = strings.ToLower(name)
	return h, nil
}

// isName refuses a name that ends in a number, such as 127.1 or 0x7f000001, which some
// resolvers take for an address.
func isName(name string) bool {
	const digits, letters = "0123456789", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	labels := strings.Split(name, ".")
	last := strings.ToLower(labels[len(labels)-1])
	return len(name) <= 253 && !strings.HasPrefix(name, "-") && strings.Trim(last, digits) != "" && !strings.HasPrefix(last, "0x") &&
		!slices.ContainsFunc(labels, func(label string) bool {
			return label == "" || len(label) > 63 || strings.Trim(label, letters+digits+"-_") != ""
		})
}

// String returns the host as allow-host takes it.
func (h Host) String() string {
	name := h.name
	if name == "" {
		name = h.addr.String()
	}
	if h.port == 0 {
		return name
	}
	return net.JoinHostPort(name, strconv.Itoa(int(h.port)))
}

// covers reports whether the rule h matches a target, wherever that leads.
func (h Host) covers(target Host) bool {
	switch {
	case h.port != 0 && h.port != target.port:
		return false
	case h.name == "":
		return h.addr == target.addr
	}
	return h.name == "*" || h.name == target.name || (h.subdomains && strings.HasSuffix(target.name, "."+h.name))
}

func (h Host) loopback() bool {
	return h.addr.IsLoopback() || h.name == "localhost" || strings.HasSuffix(h.name, ".localhost")
}

// local reports whether h is this machine's loopback, on its link, or a cloud's metadata
// service. These trust a caller for where it is.
func (h Host) local() bool {
	addr := h.addr
	if b := addr.As16(); netip.MustParsePrefix("64:ff9b::/96").Contains(addr) { // NAT64
		addr = netip.AddrFrom4([4]byte(b[12:]))
	}
	return h.loopback() || addr.IsLoopback() || addr.IsUnspecified() || addr.IsLinkLocalUnicast() || addr.IsMulticast() ||
		slices.Contains([]string{"metadata", "metadata.google.internal", "metadata.goog", "instance-data"}, h.name) ||
		slices.Contains([]string{"fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254", "100.100.100.200", "168.63.129.16", "192.0.0.192"}, addr.String())
}

// Hosts are the rules of a network.
type Hosts []Host

// allow reports whether a target may be reached. A local one must be named itself.
func (rules Hosts) allow(target Host) bool {
	if !target.local() {
		return slices.ContainsFunc(rules, func(h Host) bool { return h.covers(target) })
	}
	return slices.ContainsFunc(rules, func(h Host) bool {
		if h.name != "" && h.loopback() && h.port == target.port {
			return target.loopback() && (target.name != "" || target.addr == netip.IPv6Loopback() || target.addr.String() == "127.0.0.1")
		}
		return h.local() && h.covers(target)
	})
}

// checkResolved refuses the address that an allowed name has led to, if it is a local one
// that no rule names.
func (rules Hosts) checkResolved(address string) error {
	resolved, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	if h := (Host{addr: resolved.Addr().Unmap().WithZone(""), port: resolved.Port()}); h.local() && !rules.allow(h) {
		return localError{h}
	}
	return nil
}

// A localError is the local address that a name has led to.
type localError struct{ Host }

func (e localError) Error() string { return "it leads to the local address " + e.String() }
