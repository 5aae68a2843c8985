// Package frame marks the blocks that the wrapper puts before a user's
// message, so that they can be told from it again in agy's database.
//
// A block is
//
//	<agy-wrap:KIND FINGERPRINT>
//	BODY
//	</agy-wrap:KIND FINGERPRINT>
//
// and a blank line. The fingerprint is a hash of the body, so no body can hold
// its own closing tag and nothing needs escaping. Conversations store this
// format: later releases must keep reading it.
package frame

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// A Kind says what a block is for, in lower-case letters and hyphens.
type Kind string

// The kinds that more than one package knows.
const (
	Instructions Kind = "instructions"
	Recap        Kind = "recap"
	Images       Kind = "images"
	// File points at a file that holds a message too large to send.
	File Kind = "file"
)

// A Block is text that the wrapper added to a prompt.
type Block struct {
	Kind Kind
	// Body must be valid UTF-8, or agy would store other bytes.
	Body string
}

const opening = "<agy-wrap:"

// String returns the block as it stands in a prompt, blank line included.
func (b Block) String() string {
	sum := sha256.Sum256([]byte(b.Body))
	tag := opening[1:] + string(b.Kind) + " " + hex.EncodeToString(sum[:8]) + ">"
	return "<" + tag + "\n" + b.Body + "\n</" + tag + "\n\n"
}

// Join returns the prompt that is made of blocks and message.
func Join(blocks []Block, message string) string {
	var prompt strings.Builder
	for _, b := range blocks {
		prompt.WriteString(b.String())
	}
	return prompt.String() + message
}

// Split undoes [Join]. Text that only looks like a block is message.
func Split(prompt string) (blocks []Block, message string) {
	for strings.HasPrefix(prompt, opening) {
		header, rest, _ := strings.Cut(prompt, "\n")
		body, rest, closed := strings.Cut(rest, "\n</"+header[1:])
		kind, _, _ := strings.Cut(header[len(opening):], " ")
		b := Block{Kind(kind), body}
		if !closed || !strings.HasPrefix(b.String(), header+"\n") {
			break
		}
		blocks, prompt = append(blocks, b), strings.TrimPrefix(rest, "\n\n")
	}
	return blocks, prompt
}
