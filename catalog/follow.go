package catalog

import (
	"context"
	"iter"
	"os"
	"time"

	"agy-wrap/internal/datadir"
)

// Follow yields the items of [Catalog.Read], and then new ones as agy stores
// them, until ctx ends. A text comes once, when it is complete. A tool that is
// found running comes twice: then, and with its result.
func (c Catalog) Follow(ctx context.Context, id string) iter.Seq2[Item, error] {
	type key struct {
		index, nth int
		role       Role
		second     int64 // A rewind reuses indexes.
		running    bool
	}
	return func(yield func(Item, error) bool) {
		const shortestPause = 200 * time.Millisecond
		c := c.warningOnce()
		shown := map[key]bool{}
		var read fileStates
		for first := true; ; first = false {
			start := time.Now()
			if now := c.fileStates(id); first || now != read {
				read = now
				steps, err := one(c, id, (*reader).steps)
				if err != nil {
					yield(Item{}, err)
					return
				}
				var k key
				for _, item := range c.items(steps) {
					previous := k
					k = key{item.Index, 0, item.Role, item.Time.Unix(), item.Running}
					if k.index == previous.index && k.role == previous.role {
						k.nth = previous.nth + 1
					}
					if shown[k] || (item.Running && !started(item, steps)) {
						continue
					}
					shown[k] = true
					if !yield(item, nil) {
						return
					}
				}
			}
			// A long conversation is read less often, so as not to take a core.
			select {
			case <-ctx.Done():
				return
			case <-time.After(min(max(shortestPause, 4*time.Since(start)), 25*shortestPause)):
			}
		}
	}
}

// started tells a tool that has a step of its own from a call that the model
// has only announced.
func started(item Item, steps []step) bool {
	s := stepAt(steps, item.Index)
	return s != nil && s.role == RoleTool
}

func (c Catalog) warningOnce() Catalog {
	warn, seen := c.warn, map[string]bool{}
	c.Warn = func(err error) {
		if !seen[err.Error()] {
			seen[err.Error()] = true
			warn(err)
		}
	}
	return c
}

type fileStates [4]struct{ size, nanos int64 }

func (c Catalog) fileStates(id string) (states fileStates) {
	if !ValidID(id) {
		return states
	}
	db, transcripts := datadir.Database(c.Root, id), transcriptPaths(c.Root, id)
	for i, path := range [...]string{db, db + "-wal", transcripts[0], transcripts[1]} {
		if info, err := os.Stat(path); err == nil {
			states[i].size, states[i].nanos = info.Size(), info.ModTime().UnixNano()
		}
	}
	return states
}
