// Package egress is the network of a confined agy: the ports on its loopback, and the
// proxies that the wrapper runs behind them.
package egress

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/gemini"
	"agy-wrap/internal/launch"
)

// A Network is all that a sandbox can reach. A nil one is not closed, and changes nothing.
type Network struct {
	hosts    Hosts
	upstream Upstream
	key      gemini.Key
	// model is where key is sent, or nil.
	model    *url.URL
	refusals refusals
}

// New returns a network that reaches hosts, and model unless that is nil. key stays outside it.
func New(hosts Hosts, upstream Upstream, key gemini.Key, model *url.URL) *Network {
	return &Network{hosts: hosts, upstream: upstream, key: key, model: model}
}

// Reachable lists the hosts, after the model's if the wrapper holds the key for it.
func (n *Network) Reachable() (all []string) {
	if n == nil {
		return nil
	}
	if n.model != nil {
		all = append(all, n.Conceal(n.model.Host)+" (the model only)")
	}
	for _, h := range n.hosts {
		if !slices.Contains(all, h.String()) {
			all = append(all, h.String())
		}
	}
	return all
}

// Conceal returns s with the run's token in place of the API key.
func (n *Network) Conceal(s string) string {
	if n == nil {
		return s
	}
	return n.key.Conceal(s)
}

// Env returns env as it must be inside the sandbox.
func (n *Network) Env(env environ.Env) environ.Env {
	if n == nil {
		return env
	}
	env = env.Without(config.KeyVariable, "NO_PROXY", "no_proxy")
	for i, entry := range env {
		// A gateway cannot do without its own key, whatever that is.
		if name := environ.Name(entry); name != config.GatewayKeyVariable {
			env[i] = name + n.Conceal(entry[len(name):])
		}
	}
	proxy, model := n.addresses()
	if n.model != nil {
		env = env.With(config.KeyVariable, n.key.Token).With(gemini.BaseURLVariable, "http://"+model)
	}
	// Node heeds the proxy variables only if it is told to.
	return env.WithProxy("http://"+proxy).With("NODE_USE_ENV_PROXY", "1")
}

// addresses returns where the two proxies listen: above the ports that Linux hands out,
// and on none that is forwarded.
func (n *Network) addresses() (proxy, model string) {
	var free []string
	for port := uint16(61080); len(free) < 2; port++ {
		if !slices.ContainsFunc(n.hosts, func(h Host) bool { return h.loopback() && h.port == port }) {
			free = append(free, netip.AddrPortFrom(ipv4Loopback(), port).String())
		}
	}
	return free[0], free[1]
}

func ipv4Loopback() netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, 1}) }

// Ports returns the HTTP proxy's, the model's, and one for each host on loopback.
func (n *Network) Ports() []launch.Port {
	if n == nil {
		return nil
	}
	proxy, model := n.addresses()
	ports := []launch.Port{{Address: proxy, Serve: n.serveProxy}}
	if n.model != nil {
		ports = append(ports, launch.Port{Address: model, Serve: n.serveModel})
	}
	for _, h := range n.hosts {
		inside := Host{addr: h.addr, port: h.port}
		if h.name != "" {
			inside.addr = ipv4Loopback()
		}
		if h.loopback() && !slices.ContainsFunc(ports, func(p launch.Port) bool { return p.Address == inside.String() }) {
			ports = append(ports, launch.Port{Address: inside.String(), Serve: func(l net.Listener) { n.forwardPort(l, h) }})
		}
	}
	return ports
}

// Effects has the run's stderr name the hosts that are refused.
func (n *Network) Effects() []effect.Effect {
	if n == nil {
		return nil
	}
	return []effect.Effect{effect.New("", "", func(_ context.Context, run *effect.Run) error {
		n.refusals.tell(run.Warn)
		run.OnEnd(func() { n.refusals.tell(nil) })
		return nil
	})}
}

func (n *Network) serveModel(l net.Listener) {
	transport := n.upstream.transport()
	defer transport.CloseIdleConnections()
	serve(l, gemini.Forward(n.model, n.key, transport))
}

// serve returns once l is closed, and ends the requests that are still under way.
func serve(l net.Listener, handler http.Handler) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	_ = server.Serve(l)
	_ = server.Close()
}
