//go:build unix

package view

import (
	"bufio"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

func TestProgressShowsOnlyOnATerminal(t *testing.T) {
	master, tty, err := pty.Open()
	if err != nil {
		t.Skip("no terminal:", err)
	}
	defer master.Close()
	defer tty.Close()
	var pipe strings.Builder
	for _, p := range []*Progress{NewProgress(tty, nil, "Reading"), NewProgress(&pipe, nil, "Reading")} {
		if !p.next.IsZero() {
			p.next = p.next.Add(-time.Hour)
		}
		p.Update(1, 2)
		p.Clear()
	}
	_, _ = tty.WriteString("\n")
	got, _ := bufio.NewReader(master).ReadString('\n')
	if want := "\rReading " + Bar(0.5, 20) + " 1/2\r" + strings.Repeat(" ", 32) + "\r\r\n"; got != want || pipe.Len() > 0 {
		t.Errorf("the terminal got %q, the pipe %q", got, &pipe)
	}
}
