package prompt

import (
	"slices"

	"agy-wrap/internal/prompt/frame"
)

// A Draft is the user's message and the blocks that are to go before it.
type Draft struct {
	Message string
	blocks  []frame.Block
	// recap, if not nil, gives the one block that can shrink. recapAt is its place in blocks.
	recap   func(room int) string
	recapAt int
}

// Add adds a block without which the message makes no sense.
func (d *Draft) Add(kind frame.Kind, body string) {
	d.blocks = append(d.blocks, frame.Block{Kind: kind, Body: body})
}

// AddRecap adds a recap, which gets the room that the rest leaves. body returns at most
// room bytes of valid UTF-8, or "" to be left out.
func (d *Draft) AddRecap(body func(room int) string) { d.recap, d.recapAt = body, len(d.blocks) }

// Least returns the size of the prompt without its recap.
func (d *Draft) Least() int {
	size := len(frame.Guard(d.Message)) + len(d.Message)
	for _, b := range d.blocks {
		size += len(b.String())
	}
	return size
}

// Compose returns the prompt, within limit bytes if [Draft.Least] is.
func (d *Draft) Compose(limit int) string {
	recap := frame.Block{Kind: frame.Recap}
	if d.recap != nil {
		recap.Body = d.recap(max(limit-d.Least()-len(recap.String()), 0))
	}
	if recap.Body == "" {
		return frame.Join(d.blocks, d.Message)
	}
	return frame.Join(slices.Insert(slices.Clone(d.blocks), d.recapAt, recap), d.Message)
}
