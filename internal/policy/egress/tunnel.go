package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// tunnel connects to target through the user's proxy, which resolves the name.
func tunnel(ctx context.Context, proxy *url.URL, target Host) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialLimit)
	defer cancel()
	dial, ask, port := new(net.Dialer).DialContext, askHTTP, "80"
	switch proxy.Scheme {
	case "https":
		dial, port = new(tls.Dialer).DialContext, "443"
	case "socks5", "socks5h":
		ask, port = askSOCKS, "1080"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), port)))
	if err != nil {
		return nil, fmt.Errorf("your proxy: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := ask(conn, proxy.User, target); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("your proxy: %w", cmp.Or(ctx.Err(), err))
	}
	return conn, nil
}

func askHTTP(conn net.Conn, user *url.Userinfo, target Host) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target.String()}, Host: target.String(), Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// A byte at a time, since what follows the header is the target's, which may speak first.
	const mostBytes = 16 << 10
	var header string
	for !strings.HasSuffix(header, "\n\r\n") && !strings.HasSuffix(header, "\n\n") && len(header) < mostBytes {
		next, err := exchange(conn, nil, 1)
		if err != nil {
			return err
		}
		header += string(next)
	}
	response, err := http.ReadResponse(bufio.NewReader(strings.NewReader(header)), request)
	if err == nil && response.StatusCode/100 != 2 {
		return fmt.Errorf("it answers with status %d", response.StatusCode)
	}
	return err
}

// askSOCKS follows RFC 1928, and RFC 1929 for the password.
func askSOCKS(conn net.Conn, user *url.Userinfo, target Host) error {
	const version, open, byPassword, connect, ipv4, byName, ipv6 = 5, 0, 2, 1, 1, 3, 4
	counted := func(s string) []byte { return append([]byte{byte(len(s))}, s...) }
	greeting := []byte{version, 1, open}
	if user != nil {
		greeting = []byte{version, 2, open, byPassword}
	}
	reply, err := exchange(conn, greeting, 2)
	if err == nil && reply[1] == byPassword {
		password, _ := user.Password()
		reply, err = exchange(conn, slices.Concat([]byte{1}, counted(user.Username()), counted(password)), 2)
	}
	if err != nil || reply[1] != 0 {
		return cmp.Or(err, errors.New("it refuses the sign-in"))
	}

	kind, address := byte(byName), counted(target.name)
	switch {
	case target.addr.Is4():
		kind, address = ipv4, target.addr.AsSlice()
	case target.addr.Is6():
		kind, address = ipv6, target.addr.AsSlice()
	}
	reply, err = exchange(conn, binary.BigEndian.AppendUint16(append([]byte{version, connect, 0, kind}, address...), target.port), 5)
	if err != nil {
		return err
	}
	if reply[1] != 0 {
		return fmt.Errorf("it answers with SOCKS error %d", reply[1])
	}
	// The reply ends in an address, of which one byte has been read, and a port.
	left := map[byte]int{ipv4: 3, ipv6: 15, byName: int(reply[4])}[reply[3]]
	_, err = exchange(conn, nil, left+2)
	return err
}

// exchange sends message, if any, and reads n bytes.
func exchange(conn net.Conn, message []byte, n int) ([]byte, error) {
	if message != nil {
		if _, err := conn.Write(message); err != nil {
			return nil, err
		}
	}
	reply := make([]byte, n)
	_, err := io.ReadFull(conn, reply)
	return reply, err
}
