package egress

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/gemini"
	"agy-wrap/internal/turn"
)

func listen(t *testing.T, serve func(net.Listener)) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	go serve(l)
	return l
}

// each returns the address of a server that gives each connection to handle.
func each(t *testing.T, handle func(net.Conn)) string {
	return listen(t, func(l net.Listener) {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			handle(conn)
			conn.Close()
		}
	}).Addr().String()
}

// talk sends message, and returns all that comes back.
func talk(t *testing.T, l net.Listener, message string, thenEnd bool) string {
	t.Helper()
	conn, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprint(conn, message)
	if thenEnd {
		_ = conn.(*net.TCPConn).CloseWrite()
	}
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

func connectTo(target string) string { return "CONNECT " + target + " HTTP/1.0\r\n\r\n" }

func proxyOf(t *testing.T, rules string, env ...string) net.Listener {
	t.Helper()
	upstream, err := UpstreamOf(environ.Env(env))
	if err != nil {
		t.Fatal(err)
	}
	return listen(t, New(rulesOf(t, rules), upstream, gemini.Key{}, nil).serveProxy)
}

func wantIn(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func TestProxyReachesOnlyWhatIsAllowed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "<%s %s>", r.RequestURI, body)
	}))
	defer server.Close()
	address := server.Listener.Addr().String()
	plain := "POST " + server.URL + "/x?a;b HTTP/1.0\r\nContent-Length: 2\r\n\r\nhi"
	tunnelled := connectTo(address) + "GET /early HTTP/1.0\r\n\r\n"

	open, closed := proxyOf(t, address), proxyOf(t, "")
	wantIn(t, talk(t, open, plain, false), "</x?a;b hi>")
	wantIn(t, talk(t, open, tunnelled, false), "</early >")
	wantIn(t, talk(t, open, "GET / HTTP/1.0\r\n\r\n", false), " 400 ")
	wantIn(t, talk(t, closed, plain, false), " 403 ", "--allow-host "+address)
	wantIn(t, talk(t, closed, tunnelled, false), " 403 ", "--allow-host "+address)
}

func TestProxyGoesThroughTheUsersHTTPProxy(t *testing.T) {
	users := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		conn, _, _ := http.NewResponseController(w).Hijack()
		fmt.Fprintf(conn, "HTTP/1.0 200 OK\r\n\r\n<%s %s>", r.Method, r.RequestURI)
		conn.Close()
	}))
	defer users.Close()
	proxy := proxyOf(t, "a.test", "ALL_PROXY=me:pw@"+users.Listener.Addr().String())
	wantIn(t, talk(t, proxy, connectTo("B.a.test.:443"), false), "<CONNECT b.a.test:443>")
	wantIn(t, talk(t, proxy, "GET http://a.test/x HTTP/1.0\r\n\r\n", false), "<GET http://a.test/x>")
	wantIn(t, talk(t, proxy, connectTo("b.test:443"), false), " 403 ", "--allow-host b.test\n")
	wantIn(t, talk(t, proxyOf(t, "a.test", "ALL_PROXY="+users.URL), connectTo("a.test:443"), false), " 502 ", "status 407")
}

func TestATunnelThatFailsIsATransientError(t *testing.T) {
	users := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer users.Close()
	proxy := &url.URL{Scheme: "http", Host: proxyOf(t, "a.test", "ALL_PROXY="+users.URL).Addr().String()}
	_, err := (&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}).Get("https://a.test")
	if got := turn.Classify(fmt.Sprint(err)); got != turn.Transient {
		t.Errorf("%v is classed as %s", err, got)
	}
}

func TestProxyGoesThroughTheUsersSOCKSProxy(t *testing.T) {
	users := each(t, func(conn net.Conn) {
		for _, step := range [][2]string{
			{"\x05\x02\x00\x02", "\x05\x02"},
			{"\x01\x02me\x02pw", "\x01\x00"},
			{"\x05\x01\x00\x03\x06a.test\x01\xbb", "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00hello"},
		} {
			if got, err := exchange(conn, nil, len(step[0])); string(got) != step[0] {
				t.Errorf("got %q, %v; want %q", got, err, step[0])
			}
			fmt.Fprint(conn, step[1])
		}
	})
	if got := talk(t, proxyOf(t, "a.test", "ALL_PROXY=socks5://me:pw@"+users), connectTo("a.test:443"), false); got != "HTTP/1.1 200 OK\r\n\r\nhello" {
		t.Errorf("got %q", got)
	}
}

func TestAForwardedPortCarriesHalfACloseAndEndsWithItsListener(t *testing.T) {
	arrived, ended := make(chan bool, 2), make(chan bool, 2)
	address := each(t, func(conn net.Conn) {
		arrived <- true
		all, _ := io.ReadAll(conn)
		fmt.Fprintf(conn, "<%s>", all)
		ended <- true
	})
	l := listen(t, New(rulesOf(t, address), Upstream{}, gemini.Key{}, nil).Ports()[1].Serve)
	wantIn(t, talk(t, l, "hello", true), "<hello>")
	<-arrived
	<-ended
	go func() {
		<-arrived
		l.Close()
	}()
	talk(t, l, "", false)
	<-ended
}
