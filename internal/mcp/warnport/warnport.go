// Package warnport brings the relay's warnings to the stderr of its run, since agy
// keeps what its MCP servers write to theirs.
//
// A warning is a datagram to a loopback port. A file would have to be removed after
// an exec, and an inherited descriptor would keep the caller's pipe open in every
// process that agy leaves behind.
package warnport

import (
	"crypto/rand"
	"net"
	"strings"
	"time"

	"agy-wrap/internal/text"
)

const maxMessage = 2000

// A Port receives the warnings of one run.
type Port struct {
	conn net.PacketConn
	// key begins each datagram, so that no other user can write to the run's stderr.
	key string
}

// Open returns a port that holds warnings until [Port.Serve] is called.
func Open() (*Port, error) {
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	return &Port{conn, rand.Text()}, nil
}

// Address is what [Send] needs.
func (p *Port) Address() string { return p.key + "@" + p.conn.LocalAddr().String() }

// Serve calls warn with each warning, until the port is closed.
func (p *Port) Serve(warn func(message string)) {
	datagram := make([]byte, len(p.key)+maxMessage)
	for {
		n, sender, err := p.conn.ReadFrom(datagram)
		if err != nil {
			return
		}
		message, ok := strings.CutPrefix(string(datagram[:n]), p.key)
		if ok {
			warn(message)
			_, _ = p.conn.WriteTo([]byte{1}, sender) // Without it, the sender only waits longer.
		}
	}
}

// Close ends Serve.
func (p *Port) Close() { _ = p.conn.Close() }

// Send returns when the run has written message, so that agy cannot end before
// that. It gives up after a second, and at once if the run is gone.
func Send(address, message string) {
	key, port, _ := strings.Cut(address, "@")
	conn, err := net.Dial("udp4", port)
	if err != nil {
		return
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_, _ = conn.Write([]byte(key + text.Head(message, maxMessage)))
	_, _ = conn.Read(make([]byte, 1))
}
