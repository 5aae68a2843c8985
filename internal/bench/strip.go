package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/test/testkit/clawchat"
	"agy-wrap/strip"
)

// strip times the worst case of stripping: every stored prompt has its history still,
// and the oldest line is in none of them, so all that it reaches back to are read.
func (b *bench) strip() error {
	const lines = 390
	few, many, err := medians(b.rounds(50), stripping(lines/5), stripping(lines))
	if err != nil {
		return err
	}
	b.Goal("strip 390 lines", Milliseconds(many), "", "", "under 20 ms", many < 20*time.Millisecond)
	// A window five times as long reaches five times as many prompts, each five times as long.
	growth := float64(many) / float64(few)
	b.Goal("strip 5x the lines", "", "78 lines "+Milliseconds(few), fmt.Sprintf("%.1fx the time", growth), "at most 25x, as the bytes", growth <= 25)
	return nil
}

// stripping returns a call that strips a history of so many lines.
func stripping(lines int) func() error {
	chat := clawchat.Chat{Window: lines}
	var past []strip.Message
	for i := range lines {
		question, answer := fmt.Sprintf("Question %d: what goes into that bed?", i), fmt.Sprintf("Answer %d: sow the beans five centimetres deep.", i)
		past = append(past, strip.Message{Role: strip.User, Text: chat.Prompt(question)}, strip.Message{Role: strip.Assistant, Text: answer})
		chat.Add(question, answer)
	}
	slices.Reverse(past)
	prompt := strings.Replace(chat.Prompt("And the leeks?"), "#session:", "#session:new", 1)
	prompt = strings.Replace(prompt, "User: Question", "User: Another question", 1)
	return func() error {
		if _, dropped := strip.Seen(prompt, slices.Values(past)); dropped != lines-1 {
			return fmt.Errorf("%d of %d lines were stripped", dropped, lines-1)
		}
		return nil
	}
}
