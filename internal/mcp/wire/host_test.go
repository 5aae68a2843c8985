package wire

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	hello = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25"}}` + "\n"
	ping  = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	pong  = `{"jsonrpc":"2.0","id":1,"result":{}}`
	call  = `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"wait"}}` + "\n"
)

// serve runs a server with the tool "wait", which runs wait.
func serve(ctx context.Context, in io.Reader, out io.Writer, wait func(context.Context)) error {
	server := mcp.NewServer(Implementation("s", ""), nil)
	mcp.AddTool(server, &mcp.Tool{Name: "wait"}, func(ctx context.Context, _ *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
		wait(ctx)
		return nil, nil, nil
	})
	return (&HostConn{Limit: 1 << 20, Grace: time.Minute}).Serve(ctx, server, in, out)
}

func TestEveryLineGetsItsAnswer(t *testing.T) {
	const invalid = `"error":{"code":-32600,`
	for in, want := range map[string]string{
		"\ufeff" + ping + " \r\n\n":                 pong,
		`{"jsonrpc":"2.0","id":1,"method":5}`:       `"id":1,` + invalid,
		`{"id":"a","method":"ping"}`:                `"id":"a",` + invalid,
		`{"jsonrpc":"2.0","id":{},"method":"ping"}`: `"id":null,` + invalid,
		`5`:   `"id":null,` + invalid,
		`[]`:  `"id":null,` + invalid,
		`[7]`: `"id":null,` + invalid,
		"[" + ping + `,{"jsonrpc":"2.0","method":"x"}]`:         "[" + pong + "]",
		"[" + strings.Repeat(pong+",", maxBatch-1) + ping + "]": "[" + pong + "]",
		"[" + strings.Repeat(pong+",", maxBatch) + ping + "]":   "from 1 to 10000 messages",
	} {
		var out strings.Builder
		err := serve(t.Context(), strings.NewReader(in), &out, nil)
		if err != nil || !strings.Contains(out.String(), want) || strings.Count(out.String(), "\n") != 1 {
			t.Errorf("%.80s gave %q and %v, want %s", in, out.String(), err, want)
		}
	}
}

func TestOnlyABadFirstLineEndsTheServer(t *testing.T) {
	for in, answers := range map[string]int{"hello\n" + ping: 1, hello + "hello\n" + ping: 3} {
		var out strings.Builder
		err := serve(t.Context(), strings.NewReader(in), &out, nil)
		got := out.String()
		if !strings.Contains(got, `"id":null,"error":{"code":-32700`) || strings.Count(got, "\n") != answers || (err != nil) != (answers == 1) {
			t.Errorf("%q gave %q and %v", in, got, err)
		}
	}
}

func TestALongLineEndsTheServer(t *testing.T) {
	err := serve(t.Context(), strings.NewReader(ping+strings.Repeat(" ", 1<<20)), io.Discard, nil)
	if !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

// An eofSignal is an empty reader that closes when it is read.
type eofSignal chan struct{}

func (c eofSignal) Read([]byte) (int, error) {
	close(c)
	return 0, io.EOF
}

func TestCallsOutliveTheInputBriefly(t *testing.T) {
	t.Parallel()
	eof := make(eofSignal)
	var out strings.Builder
	err := serve(t.Context(), io.MultiReader(strings.NewReader(hello+call), eof), &out, func(context.Context) { <-eof })
	if err != nil || !strings.Contains(out.String(), `"id":2,"result"`) {
		t.Errorf("a short call gave %q and %v", out.String(), err)
	}

	cleanedUp := false
	err = serve(t.Context(), strings.NewReader(hello+call), io.Discard, func(ctx context.Context) {
		<-ctx.Done()
		cleanedUp = true
	})
	if err != nil || !cleanedUp {
		t.Errorf("an endless call gave %v; cleaned up: %v", err, cleanedUp)
	}
}

func TestACancelledCallIsAnsweredOnlyInABatch(t *testing.T) {
	const cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}` + "\n"
	for request, want := range map[string]int{call: 1, "[" + strings.TrimSpace(call) + "," + ping + "]\n": 2} {
		in, host := io.Pipe()
		called := make(chan struct{})
		go func() {
			fmt.Fprint(host, hello+request)
			<-called
			fmt.Fprint(host, cancel)
			host.Close()
		}()
		var out strings.Builder
		err := serve(t.Context(), in, &out, func(ctx context.Context) {
			close(called)
			<-ctx.Done()
		})
		if err != nil || strings.Count(out.String(), "\n") != want {
			t.Errorf("%s gave %q and %v", request, out.String(), err)
		}
	}
}

func FuzzHost(f *testing.F) {
	f.Add(hello + "[" + ping + ",null]\n" + call + `{"id":-1e999}`)
	f.Fuzz(func(t *testing.T, in string) {
		var out strings.Builder
		_ = serve(t.Context(), strings.NewReader(in), &out, func(context.Context) {})
		lines := bufio.NewScanner(strings.NewReader(out.String()))
		for lines.Scan() {
			if !json.Valid(lines.Bytes()) {
				t.Errorf("%q is not JSON", lines.Text())
			}
		}
	})
}
