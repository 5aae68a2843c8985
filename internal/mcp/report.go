package mcp

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"agy-wrap/internal/effect"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/leftover"
	"agy-wrap/internal/mcp/relayenv"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
	"agy-wrap/mcpbridge"
)

// reportPrefix and the run's process id begin the name of a report.
const reportPrefix = "agy-wrap-relay-"

// hearRelay brings a relay's warnings to the run's stderr, since agy keeps what its
// servers write to theirs. The relay adds them to a file. A run that becomes agy
// cannot read that, and names only the servers whose commands are missing.
// variable gives the relay its servers. A dry run does not show it, since the file goes with the run.
func hearRelay(variable string, servers []mcpbridge.Server, req Request) effect.Effect {
	return effect.New("", "", func(_ context.Context, run *effect.Run) error {
		run.OnExec(func() {
			for _, server := range servers {
				if err := missingCommand(run.Env, req.Dir, server); err != nil {
					run.Warnf("MCP server %q is left out: %v", server.Name, err)
				}
			}
		})
		dir := req.CallerEnv.CacheDir()
		if req.Sandbox != nil {
			dir = req.Home.Data // A confined relay can always write there.
		}
		report, err := createReport(dir)
		if err != nil {
			if req.required() {
				run.Warnf("an MCP server that fails from here on is named only in agy's log: %v", err)
			}
			return nil
		}
		run.Env = run.Env.With(variable, relayenv.WithReport(run.Env.Get(variable), report.Name()))

		ended := make(chan struct{})
		var following sync.WaitGroup
		following.Go(func() {
			follow(report, ended, func(line string) {
				message, missing := relayenv.ParseReport(line)
				run.Warn(text.Line(message))
				if missing && req.required() {
					run.Fail(exit.Failed.Errorf("agy ran without a server of %s", settings.MCPConfig.Named(req.Settings)))
				}
			})
		})
		stop := sync.OnceFunc(func() {
			close(ended)
			following.Wait()
			_ = report.Close()
			_ = os.Remove(report.Name()) // Or else a later run does.
		})
		run.OnEnd(stop)
		run.OnExec(stop)
		return nil
	})
}

// createReport first removes the reports of runs that were killed.
func createReport(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	for _, name := range leftover.Entries(dir, "") {
		// In a sandbox, every run outside looks ended.
		if leftover.OwnerEnded(name, reportPrefix, "-") && !launch.InSandbox() {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
	return os.CreateTemp(dir, fmt.Sprintf("%s%d-", reportPrefix, os.Getpid()))
}

// follow calls use with each line that is added to a file before ended is closed.
func follow(file io.Reader, ended <-chan struct{}, use func(line string)) {
	const mostBytes, pause = 1 << 20, 100 * time.Millisecond
	lines := bufio.NewReader(io.LimitReader(file, mostBytes))
	line := ""
	for last := false; !last; {
		select {
		case <-ended:
			last = true
		case <-time.After(pause):
		}
		for {
			more, err := lines.ReadString('\n')
			line += more
			if err != nil {
				break
			}
			use(strings.TrimSuffix(line, "\n"))
			line = ""
		}
	}
}
