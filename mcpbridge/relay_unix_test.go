//go:build unix

package mcpbridge_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"agy-wrap/mcpbridge"
)

// shellServer is a server with the tool "t" that runs script once it has listed that.
func shellServer(dir, script string) mcpbridge.Server {
	const handshake = `echo $$ >pid; trap 'echo term >>log' TERM
read -r line; echo '{"id":1,"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}}'
read -r line; read -r line; echo '{"id":2,"result":{"tools":[{"name":"t"}]}}'
`
	return mcpbridge.Server{Name: "sh", Command: "/bin/sh", Args: []string{"-c", handshake + script}, Cwd: dir, Env: map[string]string{"PATH": os.Getenv("PATH")}}
}

func TestShutdownGoesOnlyAsFarAsItMust(t *testing.T) {
	t.Parallel()
	const untilInputEnds = "read -r line; echo eof >>log; "
	for script, want := range map[string]string{
		untilInputEnds + "exit":                        "eof\n",
		untilInputEnds + "sleep 60 & wait; kill $!":    "eof\nterm\n",
		untilInputEnds + "trap '' TERM; exec sleep 60": "eof\n",
	} {
		dir := t.TempDir()
		t.Run("relay", func(t *testing.T) { connectRaw(t, shellServer(dir, script)) })
		equal(t, string(must(os.ReadFile(filepath.Join(dir, "log")))), want)
		pid := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(filepath.Join(dir, "pid")))))))
		if syscall.Kill(pid, 0) == nil {
			t.Errorf("%q outlived the relay", script)
		}
	}
}

func TestTimeoutHoldsWhenAServerStopsReading(t *testing.T) {
	t.Parallel()
	server := shellServer(t.TempDir(), "exec sleep 60")
	server.Timeout = 50 * time.Millisecond
	contains(t, connectRaw(t, server).ask(scriptedCall(strings.Repeat("x", 1<<20), "")), "timeout of 50ms")
}

func TestALauncherMayExitAndLeaveTheServer(t *testing.T) {
	t.Parallel()
	server := stdioServer("launched", "stdio")
	server.Args = []string{"-c", `exec 3<&0; (while kill -0 $$; do :; done 2>/dev/null; exec "$0" launched <&3) &`, server.Command}
	server.Command = "/bin/sh"
	equal(t, connect(t, mcpbridge.Relay{Servers: []mcpbridge.Server{server}}).call("whoami", "{}"), "launched")
}

func TestACallIsNotSentAgainWhenALaterWriteFails(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := shellServer(dir, `read -r line; echo call >>calls; exec 0<&-; echo '{"id":"p","method":"ping"}'; exec sleep 60`)
	contains(t, connectRaw(t, server).ask(callOf(1, "t")), "it closed its input")
	equal(t, string(must(os.ReadFile(filepath.Join(dir, "calls")))), "call\n")
}
