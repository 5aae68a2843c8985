// Package clawchat writes prompts as OpenClaw does for a chat, for the demo and
// the benchmark.
package clawchat

import (
	"fmt"
	"strings"
	"time"
)

// A Chat is the host's transcript.
type Chat struct {
	// Window is how many earlier messages each prompt repeats.
	Window int
	lines  []string
}

const marker = "⟦openclaw:ctx⟧"

// now lets a minute pass with each message.
func (c *Chat) now() time.Time {
	return time.Date(2026, time.March, 2, 9, len(c.lines), 0, 0, time.UTC)
}

// Add records a finished turn.
func (c *Chat) Add(question, answer string) {
	for _, said := range []string{"User: " + question, "OpenClaw: " + answer} {
		c.lines = append(c.lines, fmt.Sprintf("#session:%08x %s UTC %s",
			len(c.lines), c.now().Format(time.DateTime), strings.Join(strings.Fields(said), " ")))
	}
}

// Bare returns the next prompt without its history.
func (c *Chat) Bare(question string) string {
	return fmt.Sprintf("Conversation info: %s\n```json\n"+`{"chat_id":"telegram:1","message_id":"%d","timestamp":"%s UTC"}`+"\n```\n\n%s",
		marker, len(c.lines)+1, c.now().Format("Mon "+time.DateTime), question)
}

// Prompt returns the next prompt as the host sends it.
func (c *Chat) Prompt(question string) string {
	if len(c.lines) == 0 {
		return c.Bare(question)
	}
	history := strings.Join(c.lines[max(len(c.lines)-c.Window, 0):], "\n")
	return c.Bare("Conversation context (chronological, selected for current message): " + marker + "\n" + history + "\n\n" + question)
}
