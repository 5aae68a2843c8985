package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"time"
)

// signalGrace is how long the fake agy outlives a signal, so that a second delivery is recorded too.
const signalGrace = 100 * time.Millisecond

// watchSignals records signals, and returns a context that INT or TERM cancels.
func (s *sim) watchSignals() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	received := make(chan os.Signal, 16)
	names := map[os.Signal]string{}
	for name, sig := range signalsByName() {
		// agy always catches INT. Catching an ignored HUP would defeat nohup.
		if name == "SIGINT" || (name != "SIGKILL" && !signal.Ignored(sig)) {
			names[sig] = name
			signal.Notify(received, sig)
		}
	}
	go func() {
		for sig := range received {
			name := names[sig]
			s.record.add("signals", name+"\n")
			switch {
			case name == "SIGINT", name == "SIGTERM" && !s.ignoreTerm.Load():
				cancel(errInterrupted)
			case name == "SIGHUP", name == "SIGQUIT":
				time.AfterFunc(signalGrace, func() { raise(sig) })
			}
		}
	}()
	return ctx
}

// die is the action "die SIGNAL".
func die(name string) error {
	full := "SIG" + strings.TrimPrefix(strings.ToUpper(name), "SIG")
	sig, ok := signalsByName()[full]
	if !ok {
		return fmt.Errorf("die %q: no such signal here", name)
	}
	raise(sig)
	return fmt.Errorf("die %q: the signal is ignored", name)
}
