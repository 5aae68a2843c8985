package e2e

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"agy-wrap/internal/gemini"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/test/testkit"
)

// networkUser returns a user on an account, whose own proxy answers every request itself.
// So no test can reach a host outside. asked lists what that proxy was asked for.
func networkUser(t *testing.T) (h *testkit.Home, asked func() []string) {
	t.Helper()
	if err := launch.CheckNamespaces(); err != nil {
		t.Skipf("namespaces cannot be tested here: %v", err)
	}
	h = confineUser(t)
	var mu sync.Mutex
	var hosts []string
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		hosts = append(hosts, r.Host)
		fmt.Fprint(w, "<from "+r.Host+">")
	}))
	t.Cleanup(proxy.Close)
	h.Env = h.Env.WithProxy(proxy.URL).With("AGY_WRAP_CONFINE", "read-only")
	return h, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(hosts)
	}
}

// networkKey puts h on an API key, with model behind its endpoint.
func networkKey(t *testing.T, h *testkit.Home, model gemini.Model) *gemini.Endpoint {
	t.Helper()
	e, err := gemini.Serve(model)
	mcpCheck(t, err)
	t.Cleanup(e.Close)
	h.Env = h.Env.With("GEMINI_API_KEY", e.Key).With(gemini.BaseURLVariable, e.URL)
	mcpWrite(t, filepath.Join(h.Data(), "settings.json"), `{"modelProvider":"gemini"}`)
	return e
}

// networkRuns is a model that runs its prompt's command, and answers with the output.
func networkRuns(_ context.Context, r *gemini.Request) gemini.Reply {
	if r.Step() > 0 {
		return gemini.Say("output: ", strings.Join(r.Results(), ""))
	}
	if _, command, found := strings.Cut(r.Prompt(), "run: "); found {
		command, _, _ = strings.Cut(command, "\n")
		return gemini.Do(gemini.Command(command, ""))
	}
	return gemini.Say("nothing ", "to run")
}

func networkTrust(t *testing.T, h *testkit.Home, server *httptest.Server) {
	t.Helper()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	h.Env = h.Env.With("SSL_CERT_FILE", mcpWrite(t, filepath.Join(h.Home, "ca.pem"), string(certificate)))
}

func networkNeedsCurl(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
}

func TestConfinedAgyNeverHasTheKey(t *testing.T) {
	const config = `{"mcpServers": {"s": {"command": "agy-wrap", "args": ["serve"], "env": {"A": "${GEMINI_API_KEY}", "B": "INLINE"}}}}`
	for name, args := range map[string][]string{
		"relay":   nil,
		"inherit": {"--env", "inherit", "--env-keep", "COPY,GEMINI_API_KEY"},
		"direct":  {"--mcp-mode", "direct"},
		"capped":  {"--only-tools", "x"},
	} {
		t.Run(name, func(t *testing.T) {
			h, _ := networkUser(t)
			seen := filepath.Join(h.Data(), "seen")
			e := networkKey(t, h, networkRuns)
			h.Env = append(h.Env, "COPY=x"+e.Key, "OTHER_TOKEN=other")
			prompt := "run: cat /proc/*/environ /proc/*/cmdline " + mcpConfigOf(h) + " >" + seen + "; echo ran"
			if name == "capped" {
				prompt = "hello"
			}
			args := slices.Concat(args, []string{"--debug", "--mcp-config", strings.Replace(config, "INLINE", e.Key, 1), mcpSkip, "-p", prompt})
			out, dry := h.Must(t, 0, "", args...), h.Must(t, 0, "", append(args, "--dry-run=json")...)
			if name != "capped" {
				policyHas(t, out.Stdout, "output: ", "ran")
				policyHas(t, mcpRead(t, seen), "GEMINI_API_KEY=agy-wrap-")
			}
			policyHas(t, h.Recorded("env"), "GEMINI_API_KEY=agy-wrap-", "COPY=xagy-wrap-")
			if got := strings.Contains(h.Recorded("env"), "OTHER_TOKEN=other"); got != (name == "inherit") {
				t.Errorf("agy got another secret: %v", got)
			}
			if strings.Contains(fmt.Sprint(out, dry), e.Key) {
				t.Errorf("the key is in %+v or %+v", out, dry)
			}
			_ = filepath.WalkDir(h.Home, func(path string, _ fs.DirEntry, _ error) error {
				// calls.jsonl is the fake's record of its --help and --version too, which run outside.
				if data, _ := os.ReadFile(path); strings.Contains(string(data), e.Key) && filepath.Base(path) != "calls.jsonl" {
					t.Errorf("the key is in %s", path)
				}
				return nil
			})
		})
	}
}

func TestConfinedAccountReachesGoogleAndAllowedHosts(t *testing.T) {
	networkNeedsCurl(t)
	h, asked := networkUser(t)
	h.Env = h.Env.With("GEMINI_API_KEY", "made-up-key")
	out := h.Must(t, 0, "", "--env", "inherit", "--allow-host", "A.test", mcpSkip, "-p", policyShell(
		"curl -s http://www.a.test http://b.test http://b.test/again; curl -s https://oauth2.googleapis.com https://storage.googleapis.com; true"))
	policyHas(t, out.Stdout, "<from www.a.test>")
	if got := asked(); !slices.Equal(got, []string{"www.a.test", "oauth2.googleapis.com:443"}) {
		t.Errorf("the user's proxy was asked for %q", got)
	}
	policyHas(t, out.Stderr, "add --allow-host b.test\n", "add --allow-host storage.googleapis.com\n")
	if strings.Count(out.Stderr, "\n") != 2 || strings.Contains(h.Recorded("env"), "GEMINI_API_KEY") {
		t.Errorf("stderr: %s\nagy's environment: %s", out.Stderr, h.Recorded("env"))
	}
	policyHas(t, h.Must(t, 2, "", "--allow-host", "https://a.test/x", "-p", "hi").Stderr, "--allow-host", "without a scheme")
}

func TestConfinedLoopbackHasOnlyTheNamedPorts(t *testing.T) {
	networkNeedsCurl(t)
	h, _ := networkUser(t)
	var ports []string
	for _, name := range []string{"allowed", "gateway", "closed"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<"+name+">") }))
		defer server.Close()
		_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
		ports = append(ports, port)
	}
	h.Env = h.Env.With("AGY_LLM_GATEWAY_URL", "http://127.0.0.1:"+ports[1]+"/v1")
	out := h.Must(t, 0, "", "--allow-host", "localhost:"+ports[0], mcpSkip, "-p", policyShell("curl -s 'http://localhost:{"+strings.Join(ports, ",")+"}'; echo '<end>'"))
	policyHas(t, out.Stdout, "<allowed><gateway><end>")
}

func TestConfinedRunReachesItsServerOnLoopback(t *testing.T) {
	for name, args := range map[string][]string{"relay": nil, "direct": {"--mcp-mode", "direct"}, "capped": {"--only-tools", "whoami"}} {
		t.Run(name, func(t *testing.T) {
			h, _ := networkUser(t)
			h, _ = mcpHost(t, h, "host")
			args := slices.Concat(args, []string{mcpSkip, "-p", mcpCall("whoami")})
			mcpWant(t, h.Must(t, 0, "", args...), "host")
			// A server that the user names is tried first, in a sandbox of its own.
			mcpWant(t, h.Must(t, 0, "", append(args, "--mcp-config", h.Env.Get("GEMINI_CLI_SYSTEM_SETTINGS_PATH"))...), "host")
		})
	}
}

func TestConfinedKeyWorksAtEveryStart(t *testing.T) {
	h, _ := networkUser(t)
	var failed atomic.Bool
	networkKey(t, h, func(ctx context.Context, r *gemini.Request) gemini.Reply {
		if !failed.Swap(true) {
			return gemini.Fail(http.StatusInternalServerError, "once")
		}
		return networkRuns(ctx, r)
	})
	policyHas(t, h.Must(t, 0, "", "--retries", "1", "-p", "hello").Stdout, "nothing to run")

	const event = `{"event":"user","message":{"content":"hello"}}` + "\n"
	out := h.Must(t, 0, event+event, "--stream-turns", "--input-format", "stream-json", "--output-format", "stream-json")
	if strings.Count(out.Stdout, `"status":"SUCCESS"`) != 2 {
		t.Errorf("got %+v", out)
	}

	// The proxy of the config is out of reach for a wrapper inside.
	mcpWrite(t, filepath.Join(h.Env.ConfigDir(), "config.toml"), fmt.Sprintf("proxy = %q\n", h.Env.Get("HTTP_PROXY")))
	policyHas(t, h.Must(t, 0, "", mcpSkip, "-p", "run: agy-wrap -p hello").Stdout, "output: ", "nothing to run")
	policyHas(t, h.Recorded("env"), "HTTPS_PROXY=http://127.0.0.1:61080")
}

func TestConfinedDelegationsOverlap(t *testing.T) {
	h, _ := networkUser(t)
	meet := make(chan bool)
	networkKey(t, h, func(ctx context.Context, _ *gemini.Request) gemini.Reply {
		select {
		case meet <- true:
		case <-meet:
		case <-ctx.Done():
		}
		return gemini.Say("met")
	})
	host := startServe(t, h, "serve", "--enable", "ask")
	var calls sync.WaitGroup
	for range 2 {
		calls.Go(func() {
			text, _ := host.try("ask", serveArgs{"prompt": "hello", "timeout_seconds": 60})
			policyHas(t, text, `"met"`)
		})
	}
	calls.Wait()
}

func TestConfinedKeyGoesOverTLSAndAnOutageIsTransient(t *testing.T) {
	h, _ := networkUser(t)
	endpoint, err := url.Parse(networkKey(t, h, networkRuns).URL)
	mcpCheck(t, err)
	var down atomic.Bool
	front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler)
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		httputil.NewSingleHostReverseProxy(endpoint).ServeHTTP(w, r)
	}))
	defer front.Close()
	networkTrust(t, h, front)
	h.Env = h.Env.With(gemini.BaseURLVariable, front.URL)
	policyHas(t, h.Must(t, 0, "", "-p", "hello").Stdout, "nothing to run")

	down.Store(true)
	out, err := h.Run("", "--check", "--output-format", "json", "-p", "hello")
	mcpCheck(t, err)
	policyHas(t, out.Stdout, `"verdict":"transient"`, "cannot reach the model")
}

func TestConfinedKeyGoesThroughTheUsersProxy(t *testing.T) {
	h, asked := networkUser(t)
	networkKey(t, h, networkRuns)
	h.Env = h.Env.With(gemini.BaseURLVariable, "https://model.test")
	_, err := h.Run("", "-p", "hello")
	mcpCheck(t, err)
	if got := slices.Compact(asked()); !slices.Equal(got, []string{"model.test:443"}) {
		t.Errorf("the user's proxy was asked for %q", got)
	}
}

func TestConfinedTunnelGoesThroughAProxyOverTLS(t *testing.T) {
	networkNeedsCurl(t)
	h, _ := networkUser(t)
	proxy := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, rest, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\n")
		_, _ = http.ReadRequest(rest.Reader)
		fmt.Fprint(conn, "HTTP/1.0 200 OK\r\n\r\n<in the tunnel to "+r.Host+">")
	}))
	defer proxy.Close()
	networkTrust(t, h, proxy)
	out := h.Must(t, 0, "", "--proxy", proxy.URL, "--allow-host", "*", mcpSkip, "-p", policyShell("curl -s --proxytunnel http://a.test"))
	policyHas(t, out.Stdout, "<in the tunnel to a.test:80>")
}

func TestConfinedCompactionHasTheRunsNetwork(t *testing.T) {
	networkNeedsCurl(t)
	h, asked := networkUser(t)
	nearlyFull(t, h, `tool run_command {"CommandLine":"curl -s http://a.test http://b.test"}`)
	out := h.Must(t, 0, "", "--allow-host", "a.test", mcpSkip, "-p", "hi")
	policyHas(t, out.Stderr, "add --allow-host b.test\n")
	if got := asked(); !slices.Equal(got, []string{"a.test"}) {
		t.Errorf("the user's proxy was asked for %q", got)
	}
}

func TestConfinedWrapperInsideKnowsTheOuterRunLives(t *testing.T) {
	h, _ := networkUser(t)
	h, _ = mcpHost(t, h, "host")
	out := h.Must(t, 0, "", "--mcp-mode", "direct", mcpSkip, "-p", policyShell("agy-wrap -p inner"))
	policyHas(t, out.Stdout, "You said: inner")

	inner := `agy-wrap --mcp-config '{"mcpServers": {"s": {"command": "agy-wrap", "args": ["serve"]}}}' -p inner`
	out = h.Must(t, 0, "", mcpSkip, "-p", policyShell(inner+" && ls "+h.Data()))
	policyHas(t, out.Stdout, "You said: inner", "agy-wrap-relay-")
}

func TestConfinedWrapperInsideKeepsItsSecretsFromItsAgy(t *testing.T) {
	h, _ := networkUser(t)
	prompt := mcpWrite(t, filepath.Join(h.Work, "prompt"), policyShell("cat /proc/[0-9]*/environ 2>/dev/null | tr '\\0' '\\n' | grep -e _TOKEN= -e INNER="))
	out := h.Must(t, 0, "", mcpSkip, "-p", policyShell("INNER=1 MY_TOKEN=secret agy-wrap --check "+mcpSkip+" -p - <"+prompt))
	if !strings.Contains(out.Stdout, "INNER=1") || strings.Contains(out.Stdout, "MY_TOKEN") {
		t.Errorf("got %+v", out)
	}
}
