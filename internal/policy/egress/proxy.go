package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"syscall"
	"time"

	"agy-wrap/internal/text"
)

// dialLimit is how long a connection may take to come about, through a proxy too.
const dialLimit = 30 * time.Second

// serveProxy is the sandbox's HTTP proxy.
func (n *Network) serveProxy(l net.Listener) {
	direct, proxied := &http.Transport{DialContext: n.dial, IdleConnTimeout: time.Minute}, n.upstream.transport()
	direct.DisableCompression, proxied.DisableCompression = true, true
	defer direct.CloseIdleConnections()
	defer proxied.CloseIdleConnections()
	serve(l, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		to := *r.URL
		if r.Method == http.MethodConnect {
			to.Scheme = "https"
		}
		target, ok := hostOf(&to)
		if !ok {
			http.Error(w, "this is the HTTP proxy of --confine, and the request names no host", http.StatusBadRequest)
			return
		}
		via := n.upstream.proxyFor(&to)
		switch {
		case !n.hosts.allow(target):
			http.Error(w, n.refusals.add(target, target), http.StatusForbidden)
		case r.Method == http.MethodConnect:
			n.connect(w, r, target, via)
		case via != nil:
			n.pass(w, r, target, proxied)
		default:
			n.pass(w, r, target, direct)
		}
	}))
}

// dial judges the very address that it connects to, so a name cannot change its mind in between.
func (n *Network) dial(ctx context.Context, _, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialLimit, Control: func(_, resolved string, _ syscall.RawConn) error { return n.hosts.checkResolved(resolved) }}
	return dialer.DialContext(ctx, "tcp", address)
}

// pass sends on a request in plain HTTP.
func (n *Network) pass(w http.ResponseWriter, r *http.Request, target Host, transport http.RoundTripper) {
	proxy := httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { n.fail(w, target, err) },
	}
	if r.ContentLength != 0 {
		// The answer may begin before the body has been read to its end. The connection cannot be used again then.
		_ = http.NewResponseController(w).EnableFullDuplex()
		w.Header().Set("Connection", "close")
	}
	proxy.ServeHTTP(w, r)
}

// connect opens a tunnel to target, through the proxy via unless that is nil.
func (n *Network) connect(w http.ResponseWriter, r *http.Request, target Host, via *url.URL) {
	var outside net.Conn
	var err error
	if via == nil {
		outside, err = n.dial(r.Context(), "tcp", target.String())
	} else {
		outside, err = tunnel(r.Context(), via, target)
	}
	if _, local := errors.AsType[localError](err); local {
		n.fail(w, target, err)
		return
	}
	if err == nil {
		defer outside.Close()
	}
	inside, buffer, gone := http.NewResponseController(w).Hijack()
	if gone != nil {
		return
	}
	defer inside.Close()
	if err != nil {
		// The status line is all that agy reports, so that must say what kind of failure it is.
		fmt.Fprintf(inside, "HTTP/1.1 502 network error: %s\r\nContent-Length: 0\r\n\r\n", unreachable(target, err))
		return
	}
	early, _ := buffer.Peek(buffer.Reader.Buffered())
	// A write that fails here fails in splice too.
	_, _ = io.WriteString(inside, "HTTP/1.1 200 OK\r\n\r\n")
	_, _ = outside.Write(early)
	splice(r.Context(), inside, outside)
}

func (n *Network) fail(w http.ResponseWriter, target Host, err error) {
	if local, ok := errors.AsType[localError](err); ok {
		http.Error(w, n.refusals.add(target, local.Host), http.StatusForbidden)
		return
	}
	http.Error(w, unreachable(target, err), http.StatusBadGateway)
}

func unreachable(target Host, err error) string {
	return "agy-wrap cannot reach " + target.String() + ": " + text.Line(err.Error())
}

// forwardPort joins each connection of l to target, which is on the machine's own loopback.
func (n *Network) forwardPort(l net.Listener, target Host) {
	if target.name != "" {
		target.name = "localhost" // Not every resolver knows its subdomains.
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for {
		inside, err := l.Accept()
		if err != nil {
			return
		}
		go func() {
			defer inside.Close()
			if outside, err := n.dial(ctx, "tcp", target.String()); err == nil {
				defer outside.Close()
				splice(ctx, inside, outside)
			}
		}()
	}
}

// splice copies both ways until both have ended, or ctx has.
func splice(ctx context.Context, a, b net.Conn) {
	abort := func() { _, _ = a.Close(), b.Close() }
	defer context.AfterFunc(ctx, abort)()
	pour := func(to, from net.Conn) {
		_, err := io.Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			abort()
		}
	}
	var back sync.WaitGroup
	back.Go(func() { pour(a, b) })
	pour(b, a)
	back.Wait()
}
