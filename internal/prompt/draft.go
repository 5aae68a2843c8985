package prompt

import (
	"agy-wrap/internal/prompt/frame"
)

// A Draft is the user's message and the blocks that are to go before it.
type Draft struct {
	Message string
	parts   []part
}

type part struct {
	// block returns one of at most room bytes, tags included, or one without a Body to be left out.
	block func(room int) frame.Block
	fixed bool
}

// Add adds a block that can shrink: body returns at most room bytes of valid
// UTF-8, or "" to be left out. Blocks get their room in the order of adding.
func (d *Draft) Add(kind frame.Kind, body func(room int) string) {
	tags := len(frame.Block{Kind: kind}.String())
	d.addBlock(func(room int) frame.Block { return frame.Block{Kind: kind, Body: body(max(room-tags, 0))} })
}

// addBlock is [Draft.Add] for a block whose kind depends on the room.
func (d *Draft) addBlock(block func(room int) frame.Block) {
	d.parts = append(d.parts, part{block, false})
}

// AddFixed adds a block without which the message makes no sense.
func (d *Draft) AddFixed(kind frame.Kind, body string) {
	d.parts = append(d.parts, part{func(int) frame.Block { return frame.Block{Kind: kind, Body: body} }, true})
}

// Least returns the size of the prompt without the blocks that can shrink.
func (d *Draft) Least() int {
	size := len(frame.Guard(d.Message)) + len(d.Message)
	for _, p := range d.parts {
		if p.fixed {
			size += len(p.block(0).String())
		}
	}
	return size
}

// Compose returns the prompt, within limit bytes if [Draft.Least] is.
func (d *Draft) Compose(limit int) string {
	room := limit - d.Least()
	var blocks []frame.Block
	for _, p := range d.parts {
		b := p.block(room)
		if b.Body == "" {
			continue
		}
		if !p.fixed {
			room -= len(b.String())
		}
		blocks = append(blocks, b)
	}
	return frame.Join(blocks, d.Message)
}
