package contract

import (
	"fmt"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/gemini"
)

func init() { add(trial{name: "lean", since: agy.BareAgents.Since(), run: leanRequest}) }

// leanRequest goes through the wrapper, so that the agent is the one that users get.
func leanRequest(l *lab) {
	const instructions = "---\ntools: [run_command]\n---\n# Birds\nAnswer as a birdwatcher."
	turn := func(flags ...string) *process {
		p := l.prepareProgram(l.Wrapper, gemini.Script(), headless(append(flags, "--sign-in", "key", "-p", firstQuestion)...)...).start().wait()
		l.control(p.worked(), "a turn did not work: %s", p)
		return p
	}
	usual, first := turn(), turn("--lean", "--system-file", l.write(l.beside("system.md"), instructions))
	l.finding = fmt.Sprintf("%d bytes, against %d", first.last().Size, usual.last().Size)
	l.want(first.last().Size*10 <= usual.last().Size, "a lean request has %s", l.finding)
	for _, p := range []*process{first, turn("--conversation", first.conversation())} {
		system := p.last().System.Text()
		l.want(strings.Contains(system, instructions), "the system prompt is %.300q", system)
		l.want(!p.shown("birdwatcher"), "the instructions are in a message too")
		l.want(len(p.last().Tools) == 0 || !p.last().Offers(l.mkdir("x")), "the model is offered a command")
	}
}
