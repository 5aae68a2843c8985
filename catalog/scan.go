package catalog

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"agy-wrap/internal/datadir"
)

// An entry is a conversation as far as file names and times tell.
type entry struct {
	id     string
	source Source
	size   int64
	// written is when its files last changed. No step in them is later, so it
	// tells which conversations need not be opened.
	written time.Time
	// backdated is set when that does not hold.
	backdated bool
}

// before reports whether all of e's steps are older than t.
func (e entry) before(t time.Time) bool {
	const coarsestClock = 2 * time.Second // FAT's
	return !e.backdated && e.written.Add(coarsestClock).Before(t)
}

// note takes a file into account, and reports whether it exists.
func (e *entry) note(path string, source Source) bool {
	info, err := datadir.Regular(path)
	if err != nil {
		return false
	}
	if e.source == "" {
		e.source, e.size = source, info.Size()
	}
	if info.ModTime().After(e.written) && (info.Size() > 0 || e.written.IsZero()) {
		e.written = info.ModTime()
	}
	return true
}

func (c Catalog) entry(id string) (entry, error) {
	e := entry{id: id}
	if !ValidID(id) {
		return e, c.notFound(id)
	}
	path := datadir.Database(c.Root, id)
	if e.note(path, SourceDatabase) {
		e.note(path+"-wal", SourceDatabase) // A commit does not touch the database itself.
		return e, nil
	}
	for _, path := range transcriptPaths(c.Root, id) {
		e.note(path, SourceTranscript)
	}
	if e.source == "" && !e.note(datadir.Encrypted(c.Root, id), SourceEncrypted) {
		return e, c.notFound(id)
	}
	return e, nil
}

// entries returns every conversation, the last written first. The summaries
// cache is of no use here: it lacks conversations and keeps deleted ones.
func (c Catalog) entries() ([]entry, error) {
	ids, err := names(datadir.Brain(c.Root, ""))
	c.warn(err)
	files, err := names(datadir.Conversations(c.Root))
	if err != nil {
		return nil, err
	}
	for _, name := range files {
		if id, ok := datadir.IDOf(name); ok {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	entries := make([]entry, len(ids))
	parallel(len(ids), func(i int) { entries[i], _ = c.entry(ids[i]) })
	for _, e := range entries {
		if e.source == SourceDatabase || !ValidID(e.id) {
			continue
		}
		if _, err := datadir.Regular(datadir.Database(c.Root, e.id)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			c.warn(incomplete{err})
		}
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.source == "" })
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(b.written.Compare(a.written), strings.Compare(a.id, b.id))
	})
	return entries, nil
}

// candidates returns the entries that f cannot rule out unopened.
func (c Catalog) candidates(f Filter) ([]entry, error) {
	if f.ID != "" {
		e, err := c.entry(f.ID)
		return []entry{e}, err
	}
	entries, err := c.entries()
	if (f.Limit > 0 || !f.Since.IsZero()) && c.backdated(entries) {
		for i := range entries {
			entries[i].backdated = true
		}
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return e.before(f.Since) }), err
}

// backdated reports whether files are dated before their own steps, as they are
// after an archive has reset or shifted their times. The oldest database tells.
func (c Catalog) backdated(entries []entry) bool {
	for _, e := range slices.Backward(entries) {
		if e.source != SourceDatabase {
			continue
		}
		var last row
		// Damage is reported when the conversation is read.
		_ = withDatabase(datadir.Database(c.Root, e.id), func(db *database) (err error) {
			last, err = db.first("SELECT metadata FROM steps ORDER BY idx DESC LIMIT 1")
			return err
		})
		if last != nil {
			return e.before(last.message(0).time(1))
		}
	}
	return false
}

// names lists a folder, which need not exist, in no order.
func names(dir string) ([]string, error) {
	f, err := os.Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(0)
}

func parallel(n int, do func(i int)) {
	const mostWorkers = 8 // Each holds a conversation in memory.
	var next atomic.Int64
	var wg sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0), mostWorkers) {
		wg.Go(func() {
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	wg.Wait()
}

// scan runs read on the conversations that f may choose, several at once, and
// hands the results to use in the order of entries until use returns false. A
// conversation that cannot be read costs one warning.
func scan[T any](ctx context.Context, c Catalog, f Filter, read func(*reader) (T, error), use func(entry, T) bool) error {
	entries, err := c.candidates(f)
	if err != nil {
		return err
	}
	side := newSideFiles(c.Root, f.ID)
	defer func() { c.warn(side.warnings...) }()
	type result struct {
		value    T
		err      error
		warnings []error
	}
	// Batches start small because most listings end within the first.
	const firstBatch, largestBatch = 24, 96
	for done, size := 0, firstBatch; done < len(entries); size = min(2*size, largestBatch) {
		if err := ctx.Err(); err != nil {
			return err
		}
		batch := entries[done:min(done+size, len(entries))]
		results := make([]result, len(batch))
		parallel(len(batch), func(i int) {
			r := &results[i]
			r.value, r.warnings, r.err = visit(side, batch[i], read)
		})
		for i, r := range results {
			c.warn(r.warnings...)
			if r.err != nil {
				if !errors.Is(r.err, fs.ErrNotExist) { // agy deletes its oldest conversations.
					c.warn(incomplete{r.err})
				}
			} else if !use(batch[i], r.value) {
				return nil
			}
		}
		done += len(batch)
		if c.Progress != nil {
			c.Progress(done, len(entries))
		}
	}
	return nil
}

// one is scan for a single conversation, whose failure is an error.
func one[T any](c Catalog, id string, read func(*reader) (T, error)) (value T, err error) {
	e, err := c.entry(id)
	if err != nil {
		return value, err
	}
	side := newSideFiles(c.Root, id)
	value, warnings, err := visit(side, e, read)
	c.warn(append(warnings, side.warnings...)...)
	return value, err
}

// visit runs read on a conversation's database or, failing that, on its
// transcripts alone.
func visit[T any](side *sideFiles, e entry, read func(*reader) (T, error)) (value T, warnings []error, err error) {
	if e.source == SourceDatabase {
		err = withDatabase(datadir.Database(side.root, e.id), func(db *database) (err error) {
			r := &reader{entry: e, side: side, db: db}
			value, err = read(r)
			warnings = r.warnings
			return err
		})
		if err == nil || !hasTranscript(side.root, e.id) {
			return value, warnings, err
		}
		e.source, warnings = SourceTranscript, []error{incomplete{err}}
	}
	r := &reader{entry: e, side: side, warnings: warnings}
	value, err = read(r)
	return value, r.warnings, err
}
