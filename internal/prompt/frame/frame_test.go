package frame

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSplitUndoesJoin(t *testing.T) {
	inner := Block{Recap, "x"}.String()
	body := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{inner, "\n", "\n</agy-wrap:recap"}))
	block := rapid.Custom(func(t *rapid.T) Block {
		return Block{rapid.SampledFrom([]Kind{Recap, Images}).Draw(t, "kind"), body.Draw(t, "body")}
	})
	rapid.Check(t, func(t *rapid.T) {
		blocks, message := rapid.SliceOf(block).Draw(t, "blocks"), rapid.String().Draw(t, "message")
		if got, rest := Split(Join(blocks, message)); !slices.Equal(got, blocks) || rest != message {
			t.Fatalf("got %q and %q", got, rest)
		}
	})
}

// Conversations hold this very text, so it must be read for ever.
func TestStoredFormat(t *testing.T) {
	const stored = "<agy-wrap:instructions ba7816bf8f01cfea>\nabc\n</agy-wrap:instructions ba7816bf8f01cfea>\n\nhello"
	if blocks, message := Split(stored); !slices.Equal(blocks, []Block{{Instructions, "abc"}}) || message != "hello" {
		t.Errorf("got %q and %q", blocks, message)
	}
	forged := strings.Replace(stored, "abc", "abd", 1)
	if blocks, message := Split(forged); blocks != nil || message != forged {
		t.Errorf("a block with the wrong fingerprint gave %q and %q", blocks, message)
	}
}
