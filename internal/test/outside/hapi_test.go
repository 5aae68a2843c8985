//go:build outside && unix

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
	"strings"
	"syscall"
	"testing"
	"time"

	"agy-wrap/internal/test/testkit"
	"agy-wrap/internal/text"
)

const hapiToken = "made-up-test-token-of-hapi-0123456789"

// A hapi is a throwaway user who runs that host, which knows only the name agy.
type hapi struct {
	*testkit.Home
	binary, url, bearer string
	inside              func(func())
	client              *http.Client
	// ended gets the name of a process that has.
	ended chan string
}

func TestHapiThroughSetupPath(t *testing.T) {
	h := newHapi(t)
	// Instructions show that a turn went through the wrapper, which also has to know that it is resumed.
	config := filepath.Join(h.Home.Home, ".config", "agy-wrap")
	if err := os.MkdirAll(config, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{"config.toml": `system-file = "system.md"`, "system.md": "Answer in French."} {
		if err := os.WriteFile(filepath.Join(config, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	profile := h.Must(t, 0, "", "setup", "path", "--format", "sh").Stdout

	h.start(t, profile, "hub", "--no-relay")
	h.await(t, "the hub", func() bool {
		var auth struct{ Token string }
		_ = json.Unmarshal(h.call(http.MethodPost, "/api/auth", `{"accessToken":"`+hapiToken+`"}`), &auth)
		h.bearer = auth.Token
		return h.bearer != ""
	})
	h.start(t, profile, "agy", "--yolo", "--started-by", "runner")
	var messages string
	h.await(t, "a session", func() bool {
		var list struct {
			Sessions []struct {
				ID     string
				Active bool
			}
		}
		if json.Unmarshal(h.call(http.MethodGet, "/api/sessions", ""), &list) == nil && len(list.Sessions) > 0 && list.Sessions[0].Active {
			messages = "/api/sessions/" + list.Sessions[0].ID + "/messages"
		}
		return messages != ""
	})

	for _, message := range []string{"Name a fruit.", "Name another."} {
		contains(t, string(h.call(http.MethodPost, messages, `{"text":"`+message+`"}`)), `"ok":true`)
		h.await(t, "the reply to "+message, func() bool {
			return bytes.Contains(h.call(http.MethodGet, messages, ""), []byte("You said: "+message))
		})
	}

	type turn struct{ Conversation, Prompt string }
	var turns []turn
	if err := json.Unmarshal([]byte("["+strings.ReplaceAll(strings.TrimSpace(h.Recorded("turns.jsonl")), "\n", ",")+"]"), &turns); err != nil || len(turns) != 2 {
		t.Fatalf("agy had the turns %+v (%v)", turns, err)
	}
	contains(t, turns[0].Prompt, "Answer in French.", "Name a fruit.")
	if want := (turn{turns[0].Conversation, "Name another."}); turns[1] != want {
		t.Errorf("the second turn is %+v, want %+v", turns[1], want)
	}
	contains(t, h.Recorded("args"), "--conversation\n"+turns[0].Conversation+"\n")
	contains(t, h.Recorded("env"), "AGY_WRAP_TRAIL=")
}

func newHapi(t *testing.T) *hapi {
	modules, err := testkit.NPM("@twsxtd/hapi@0.30.7")
	if err != nil {
		t.Fatal(err)
	}
	// The package's launcher does not pass signals on to this binary.
	platform := "hapi-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	h := &hapi{Home: testkit.User(t), inside: isolate(t), ended: make(chan string, 2)}
	h.binary = filepath.Join(modules, "node_modules", "@twsxtd", platform, "bin", "hapi")
	h.client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{
		DialContext: func(_ context.Context, network, address string) (conn net.Conn, err error) {
			h.inside(func() { conn, err = net.Dial(network, address) })
			return conn, err
		},
	}}
	var l net.Listener
	h.inside(func() { l, err = net.Listen("tcp", "127.0.0.1:0") })
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	h.url = "http://" + l.Addr().String()
	h.Env = append(h.Env, "CLI_API_TOKEN="+hapiToken, "HAPI_API_URL="+h.url, "HAPI_IOS_PUSH=off", "DO_NOT_TRACK=1",
		"HAPI_LISTEN_HOST=127.0.0.1", fmt.Sprint("HAPI_LISTEN_PORT=", l.Addr().(*net.TCPAddr).Port))
	return h
}

// start runs hapi until the test ends, from a shell that has read profile.
func (h *hapi) start(t *testing.T, profile string, args ...string) {
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", profile + `exec "$0" "$@"`, h.binary}, args...)...)
	var out bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = h.Work, h.Env, &out, &out, diesWithTest()
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	var err error
	h.inside(func() { err = cmd.Start() })
	if err != nil {
		t.Fatal(err)
	}
	waited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		h.ended <- args[0]
		close(waited)
	}()
	t.Cleanup(func() {
		<-waited
		if t.Failed() {
			t.Logf("hapi %s said:\n%s", args[0], text.Tail(out.String(), 6000))
		}
	})
}

// call returns the body of the hub's response, or nil if there is none.
func (h *hapi) call(method, path, body string) []byte {
	request, err := http.NewRequest(method, h.url+path, strings.NewReader(body))
	if err != nil {
		return nil
	}
	request.Header = http.Header{"Authorization": {"Bearer " + h.bearer}, "Content-Type": {"application/json"}}
	response, err := h.client.Do(request)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return data
}

func (h *hapi) await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.After(90 * time.Second); !done(); {
		select {
		case name := <-h.ended:
			t.Fatalf("hapi %s ended while the test waited for %s", name, what)
		case <-deadline:
			t.Fatalf("gave up waiting for %s", what)
		case <-time.After(100 * time.Millisecond):
		}
	}
}
