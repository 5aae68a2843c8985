//go:build outside

package outside

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"agy-wrap/internal/test/testkit"
	"agy-wrap/internal/text"
)

const (
	openClawPackage = "openclaw@2026.9.6"
	gatewayToken    = "made-up-test-token"
	// patience is for a start of OpenClaw on a small and busy machine.
	patience = 4 * time.Minute
)

// installOpenClaw returns the folder of the package.
func installOpenClaw(t *testing.T) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the gateway is run only on Unix")
	}
	version, err := exec.Command("node", "--version").Output()
	if err != nil || !bytes.HasPrefix(version, []byte("v24.")) {
		t.Fatalf("this test needs Node 24 and its npm first on PATH (conda-forge has nodejs=24), but node --version gave %q (%v)", bytes.TrimSpace(version), err)
	}
	dir, err := testkit.NPM(openClawPackage)
	if err != nil {
		t.Fatal(err)
	}
	dir = filepath.Join(dir, "node_modules", "openclaw")
	// npm ran no scripts, and OpenClaw does not start before this one has run.
	if out, err := exec.Command("node", filepath.Join(dir, "scripts", "postinstall-bundled-plugins.mjs")).CombinedOutput(); err != nil {
		t.Fatalf("finishing OpenClaw's installation: %v\n%s", err, out)
	}
	return dir
}

// A claw is a throwaway user who has OpenClaw, the wrapper and the fake agy.
type claw struct {
	*testkit.Home
	pkg, config string
	inside      func(func())
	telegram    *telegram
	other       otherProvider
	client      *http.Client
	url         string
	// ended is closed when the gateway has.
	ended chan struct{}
}

func newClaw(t *testing.T) *claw {
	c := &claw{pkg: installOpenClaw(t), Home: testkit.User(t), inside: isolate(t), telegram: &telegram{}}
	c.config = filepath.Join(c.Home.Home, ".openclaw", "openclaw.json")
	c.Env = append(c.Env.With("PATH", filepath.Join(c.pkg, "..", ".bin")+string(filepath.ListSeparator)+c.Env.Get("PATH")),
		"TZ=UTC", "DO_NOT_TRACK=1", "OPENCLAW_NO_AUTO_UPDATE=1", "OPENCLAW_DISABLE_BONJOUR=1", "OPENCLAW_NO_RESPAWN=1")
	c.client = &http.Client{Timeout: patience, Transport: &http.Transport{
		DialContext: func(_ context.Context, network, address string) (conn net.Conn, err error) {
			c.inside(func() { conn, err = net.Dial(network, address) })
			return conn, err
		},
	}}
	return c
}

func (c *claw) listen(t *testing.T) net.Listener {
	var l net.Listener
	var err error
	c.inside(func() { l, err = net.Listen("tcp", "127.0.0.1:0") })
	if err != nil {
		t.Fatal(err)
	}
	return l
}

// serve returns the URL of a new server on loopback.
func (c *claw) serve(t *testing.T, handler http.Handler) string {
	l, server := c.listen(t), &http.Server{Handler: handler, ReadHeaderTimeout: patience}
	go func() { _ = server.Serve(l) }()
	t.Cleanup(func() { _ = server.Close() })
	return "http://" + l.Addr().String()
}

func (c *claw) write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// configure writes OpenClaw's config as a user might have it before setup, and returns it.
func (c *claw) configure(t *testing.T) string {
	l := c.listen(t)
	port := l.Addr().(*net.TCPAddr).Port
	_ = l.Close()
	c.url = fmt.Sprint("http://127.0.0.1:", port)
	config := fmt.Sprintf(`// Nothing here may reach beyond loopback.
{
  update: { checkOnStart: false },
  telemetry: { enabled: false },
  discovery: { mdns: { mode: 'off' } },
  browser: { enabled: false },
  logging: { file: %q },
  gateway: {
    mode: 'local', bind: 'loopback', port: %d, auth: { mode: 'token', token: %q },
    http: { endpoints: { chatCompletions: { enabled: true } } },
  },
  models: {
    catalogRefresh: { enabled: false },
    providers: { other: { baseUrl: %q, api: 'openai-completions', apiKey: 'made-up', models: [{ id: 'plain', name: 'Plain' }] } },
  },
  agents: { defaults: {
    model: { primary: 'agy/gemini-3.1-pro' }, timeoutSeconds: 900, heartbeat: { every: '0m' }, skipBootstrap: true,
  } },
  session: { dmScope: 'per-channel-peer' },
  commands: { ownerAllowFrom: ['telegram:%d'] },
  channels: { telegram: {
    enabled: true, botToken: '42:made-up', apiRoot: %q, streaming: { mode: 'off' },
    dmPolicy: 'open', allowFrom: ['*'], groupPolicy: 'open', groups: { '*': { requireMention: true } },
  } },
  plugins: {
    allow: ['telegram'], // and no others
    slots: { memory: 'none' },
  },
}
`, filepath.Join(c.Temp, "openclaw.log"), port, gatewayToken, c.serve(t, &c.other)+"/v1", ownerID, c.serve(t, c.telegram))
	c.write(t, c.config, config)
	return config
}

// run runs a program in OpenClaw's network, and returns its stdout.
func (c *claw) run(t *testing.T, program string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	var stdout, stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = c.Work, c.Env, &stdout, &stderr, 10*time.Second
	var err error
	c.inside(func() { err = cmd.Start() })
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", filepath.Base(program), args, err, &stdout, &stderr)
	}
	return stdout.String()
}

func (c *claw) openclaw() string { return filepath.Join(c.pkg, "openclaw.mjs") }

func (c *claw) log() string {
	data, _ := os.ReadFile(filepath.Join(c.Temp, "gateway.out"))
	return string(data)
}

// start runs the gateway until the test ends.
func (c *claw) start(t *testing.T) {
	out, err := os.Create(filepath.Join(c.Temp, "gateway.out"))
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "node", c.openclaw(), "gateway", "run")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = c.Work, c.Env, out, out, diesWithTest()
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 30*time.Second
	c.inside(func() { err = cmd.Start() })
	if err != nil {
		t.Fatal(err)
	}
	c.ended = make(chan struct{})
	go func() {
		_, _ = cmd.Wait(), out.Close()
		close(c.ended)
	}()
	t.Cleanup(func() {
		<-c.ended
		if t.Failed() {
			t.Logf("the gateway said:\n%s", text.Tail(c.log(), 12000))
		}
	})
	c.await(t, "the gateway to be ready", func() bool {
		response, err := c.client.Get(c.url + "/readyz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK && c.telegram.listening()
	})
}

func (c *claw) await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.After(patience); !done(); {
		select {
		case <-c.ended:
			t.Fatalf("the gateway ended while the test waited for %s", what)
		case <-deadline:
			t.Fatalf("gave up waiting for %s", what)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

// request sends a message to a session by the gateway's HTTP endpoint which,
// like the web chat, puts no history in the prompt. model may be "".
func (c *claw) request(session, model, message string) (answer string, err error) {
	body, _ := json.Marshal(map[string]any{"model": "openclaw", "messages": []map[string]string{{"role": "user", "content": message}}})
	request, err := http.NewRequest(http.MethodPost, c.url+"/v1/chat/completions", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + gatewayToken}, "Content-Type": {"application/json"},
		"X-Openclaw-Session-Key": {"agent:main:" + session}, "X-Openclaw-Model": {model},
	}
	response, err := c.client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, _ = io.ReadAll(response.Body)
	var completion struct {
		Choices []struct{ Message struct{ Content string } }
	}
	if json.Unmarshal(body, &completion) != nil || len(completion.Choices) == 0 {
		return "", fmt.Errorf("%s: %s", response.Status, body)
	}
	return completion.Choices[0].Message.Content, nil
}

func (c *claw) ask(t *testing.T, session, model, message string) string {
	t.Helper()
	answer, err := c.request(session, model, message)
	if err != nil {
		t.Fatalf("%q: %v", message, err)
	}
	return answer
}

// tell writes to a Telegram chat and returns the bot's next message there.
func (c *claw) tell(t *testing.T, chat, from int64, m telegramMessage) string {
	t.Helper()
	before := len(c.telegram.replies(chat))
	c.telegram.post(chat, from, m)
	c.await(t, fmt.Sprintf("a reply to %q", m.Text), func() bool { return len(c.telegram.replies(chat)) > before })
	return c.telegram.replies(chat)[before]
}

// An agyTurn is what the fake agy was given for one turn.
type agyTurn struct{ Conversation, Prompt, Model, Effort, Selected string }

type agyCall struct{ Args, Env []string }

func records[T any](t *testing.T, c *claw, name string) (all []T) {
	t.Helper()
	for line := range strings.Lines(c.Recorded(name)) {
		var record T
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatal(err)
		}
		all = append(all, record)
	}
	return all
}

// turnWith returns the latest turn whose prompt holds some text.
func (c *claw) turnWith(t *testing.T, text string) agyTurn {
	t.Helper()
	for _, turn := range slices.Backward(records[agyTurn](t, c, "turns.jsonl")) {
		if strings.Contains(turn.Prompt, text) {
			return turn
		}
	}
	t.Fatalf("agy was never given %q", text)
	return agyTurn{}
}
