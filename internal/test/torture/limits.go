//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	kib = 1 << 10
	mib = 1 << 20
	// The caps on one trial. Linux enforces the memory cap; elsewhere it is
	// checked afterwards.
	memoryCap = 1024 * mib
	timeCap   = 30 * time.Second
)

// A trial gives the wrapper ten times what a limit allows, or more.
type trial struct {
	name string
	// code and says are the exit status and a part of the output that are due.
	code int
	says string
	run  func(u user) *process
}

// slow marks the name of a trial that the short run leaves out.
const slow = " (long)"

func (r *rig) limits() {
	var longest, largest *process
	for _, t := range allTrials() {
		if r.short && strings.HasSuffix(t.name, slow) {
			continue
		}
		u := r.newUser(t.name).withStub()
		u.through = shell(fmt.Sprintf(`ulimit -d %d 2>/dev/null; exec "$@"`, memoryCap/kib))
		if !r.short { // Beside other tests, time proves nothing.
			u.timeout = timeCap
		}
		p := t.run(u).want(t.code, t.says)
		switch {
		case p.peak() > memoryCap:
			p.faultf("took %d MiB", p.peak()/mib)
		case t.code != 0 && t.code != 19 && p.given.has("started"): // 19 judges what agy did.
			p.faultf("agy was started all the same")
		case p.stderr.size > 4*kib:
			p.faultf("said %d bytes on stderr, which is no clear message", p.stderr.size)
		}
		if longest == nil || p.took > longest.took {
			longest = p
		}
		if largest == nil || p.peak() > largest.peak() {
			largest = p
		}
		r.count("limits tried", 1)
		check(os.RemoveAll(filepath.Dir(u.Work)))
	}
	r.count("ms for the slowest: "+longest.user.name, int(longest.took.Milliseconds()))
	r.count("MiB for the largest: "+largest.user.name, int(largest.peak()/mib))
}

// An endless reader repeats its text.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.at:])
	e.at = (e.at + n) % len(e.text)
	return n, nil
}

// long returns head, n copies of middle, and tail, without holding them.
func long(head, middle string, n int, tail string) io.Reader {
	block := &endless{text: strings.Repeat(middle, 1+64*kib/len(middle))}
	return io.MultiReader(strings.NewReader(head), io.LimitReader(block, int64(n)*int64(len(middle))), strings.NewReader(tail))
}

// numbered joins n copies of format, each with its number.
func numbered(format string, n int, between string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, between)
}

func nested(open, end string, depth int) string {
	return strings.Repeat(open, depth) + "1" + strings.Repeat(end, depth)
}

// sparse saves a file of this size that takes no room on disk.
func (u user) sparse(path, head string, size int64) string {
	path = u.write(path, head)
	check(os.Truncate(path, size))
	return path
}

func (u user) fed(stdin io.Reader) user {
	u.stdin = stdin
	return u
}

// ask runs a turn with these flags.
func (u user) ask(flags ...string) *process { return u.run(append(flags, "-p", "hello")...) }

// printing gives the user an agy that prints this before its usual events.
func (u user) printing(output io.Reader) user {
	script := strings.Replace(stubScript, "id=", "cat output\nid=", 1)
	u.pour("output", output)
	return u.with("AGY_WRAP_AGY", u.write("printer", script))
}

// listing gives the user an agy with this list of models.
func (u user) listing(models io.Reader) user {
	script := strings.Replace(stubScript, "models) exit 1", "models) exec cat "+u.pour("models", models), 1)
	return u.with("AGY_WRAP_AGY", u.write("lister", script))
}

const handshake = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`

// serve calls one tool of the wrapper's server, and hangs up after the answer.
func (u user) serve(tool, arguments string) *process {
	stdin, host, err := os.Pipe()
	check(err)
	p := u.fed(stdin).start("serve", "--enable", "all")
	check(stdin.Close())
	// A server that refuses the message stops reading it.
	_, _ = fmt.Fprintf(host, `%s{"jsonrpc":"2.0","id":77,"method":"tools/call","params":{"name":%q,"arguments":%s}}`+"\n", handshake, tool, arguments)
	p.until(func() bool { return p.stdout.has(`"id":77`) })
	check(host.Close())
	return p.wait()
}

// relayed has the fake agy call a tool of a stdio server, which answers the
// request for its tools with list.
func (u user) relayed(list io.Reader) *process {
	server := u.write("server", `#!/bin/sh
read -r line; echo '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}}'
read -r line; read -r line; cat `+u.pour("list", list)+`; read -r line`)
	u.Env = u.Env.Without("AGY_WRAP_AGY")
	config := u.write("host.json", `{"mcpServers": {"big": {"command": "`+server+`"}}}`)
	return u.with("GEMINI_CLI_SYSTEM_SETTINGS_PATH", config).run(skip,
		"-p", "Call the MCP tool `none` on the server `agy-wrap` with the arguments {}")
}
