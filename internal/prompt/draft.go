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
	kind frame.Kind
	// body returns a text of at most room bytes, or "" to be left out.
	body  func(room int) string
	fixed bool
}

// Add adds a block that can shrink: body returns at most room bytes of valid
// UTF-8, or "" to be left out. Blocks get their room in the order of adding.
func (d *Draft) Add(kind frame.Kind, body func(room int) string) {
	d.parts = append(d.parts, part{kind, body, false})
}

// AddFixed adds a block without which the message makes no sense.
func (d *Draft) AddFixed(kind frame.Kind, body string) {
	d.parts = append(d.parts, part{kind, func(int) string { return body }, true})
}

// Least returns the size of the prompt without the blocks that can shrink.
func (d *Draft) Least() int {
	size := len(frame.Guard(d.Message)) + len(d.Message)
	for _, p := range d.parts {
		if p.fixed {
			size += len(frame.Block{Kind: p.kind, Body: p.body(0)}.String())
		}
	}
	return size
}

// Compose returns the prompt, within limit bytes if [Draft.Least] is.
func (d *Draft) Compose(limit int) string {
	room := limit - d.Least()
	var blocks []frame.Block
	for _, p := range d.parts {
		b := frame.Block{Kind: p.kind}
		tags := len(b.String())
		b.Body = p.body(max(room-tags, 0))
		if b.Body == "" {
			continue
		}
		if !p.fixed {
			room -= tags + len(b.Body)
		}
		blocks = append(blocks, b)
	}
	return frame.Join(blocks, d.Message)
}
