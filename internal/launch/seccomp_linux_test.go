package launch

import (
	"fmt"
	"net"
	"os"
	"testing"
)

// tries is script with a command "try", which makes the calls of [try].
func tries(t *testing.T, script string) string {
	return fmt.Sprintf("try() { %q try \"$@\"; }\n%s", testBinary(t), script)
}

func TestSocketsOutsideAreClosed(t *testing.T) {
	dir, abstract := tree(t, "hidden/file"), fmt.Sprint("@launch-test-", os.Getpid())
	for _, address := range []string{dir + "/s", dir + "/hidden/s", abstract} {
		listener, err := net.Listen("unix", address)
		must(t, err)
		defer listener.Close()
	}
	datagrams, err := net.ListenPacket("unixgram", dir+"/d")
	must(t, err)
	defer datagrams.Close()
	for _, call := range [][2]string{{"dial", dir + "/s"}, {"dial", abstract}, {"datagram", dir + "/d"}, {"raw", dir + "/d"}} {
		must(t, try(call[0], call[1]))
	}
	onEachLandlock(t, func(t *testing.T, version int) {
		box := Sandbox{Namespaces: true, Writable: []string{dir}, Hidden: []string{dir + "/hidden"}}
		quiet(t, shell(dir, box, tries(t, `no 'try dial s'; no 'try dial `+abstract+`'; no 'try datagram d'; no 'try raw d'; yes 'try pair'`)))

		box.Sockets = []string{dir + "/hidden/s"}
		opened := shell(dir, box, tries(t, `yes 'try dial hidden/s'; no 'try dial s'; no 'cat hidden/file'; yes 'try listen own'; yes 'try listen @own'`))
		if CanOpenSockets() != (version >= closesSocketPaths) {
			t.Fatal("CanOpenSockets is wrong")
		}
		if !CanOpenSockets() {
			if _, err := Start(opened, Streams{}); err == nil {
				t.Error("it started without its socket")
			}
			return
		}
		quiet(t, opened)
		quiet(t, shell(dir, Sandbox{Sockets: box.Sockets}, tries(t, `yes 'try dial hidden/s'; no 'try dial s'; no 'try dial `+abstract+`'`)))
	})
}

func TestCallsAreRefused(t *testing.T) {
	// stdin is no terminal, so without the filter each of these fails in another way, or works.
	const always = `says() { got=$(try $1); [ "$got" = "$2" ] || echo "$1: $got"; }
says TIOCSTI 'operation not permitted'; says TIOCLINUX 'operation not permitted'
ulimit -c 0; yes 'try x32; [ $? = 159 ]'
`
	onEachLandlock(t, func(t *testing.T, version int) {
		if version < hasScopes {
			quiet(t, shell("/", Sandbox{Namespaces: true}, tries(t, `no 'try O_ASYNC'; no 'try FIOASYNC'; yes 'try O_NONBLOCK'`)))
		}
		quiet(t, shell("/", Sandbox{}, tries(t, always+`says inside outside`)))
		quiet(t, shell("/", Sandbox{Namespaces: true}, tries(t, always+`yes 'try inside'
says vsock 'operation not permitted'; says ring 'function not implemented'; says keyring 'function not implemented'`)))
	})
}
