package catalog

import (
	"cmp"
	"math"
	"slices"

	"agy-wrap/internal/datadir"
)

// A Window says how full the model's context is.
type Window struct {
	// Tokens is the size of the latest request to the model. It is 0 when that
	// is unknown, as it is between a compaction and the next request.
	Tokens int64
	// Limit is the size that agy compacts to stay under, or 0 if none is stored.
	Limit int64
	// MidTurn is set when the model has called a tool since the latest prompt
	// and has not answered yet.
	MidTurn bool
}

// Percent returns how full the context is, rounded down. It is 0 if that is unknown.
func (w Window) Percent() int64 {
	if w.Limit <= 0 {
		return 0
	}
	return w.Tokens * 100 / w.Limit
}

// RoundedPercent is [Window.Percent] to the nearest tenth, or nil if that is unknown.
func (w Window) RoundedPercent() *float64 {
	if w.Tokens <= 0 || w.Limit <= 0 {
		return nil
	}
	return new(math.Round(1000*float64(w.Tokens)/float64(w.Limit)) / 10)
}

// Share returns the part of the limit that is used. The limit must be known.
func (w Window) Share() float64 { return float64(w.Tokens) / float64(w.Limit) }

// Window measures the context, at a cost that does not grow with the conversation.
func (c *Conversation) Window() (w Window, err error) {
	prompted := false
	for r, err := range c.db.rows(backwards) {
		if err != nil {
			return w, err
		}
		typ, payload := r.int(1), r.message(3)
		if typ == typeCheckpoint && compacts(r.int(2), payload) {
			break
		}
		prompted = prompted || typ == typeUser
		if usage := decodeMetadata(r.int(0), payload.at(5)).usage; typ == typePlanner && usage.context() > 0 {
			w.Tokens, w.MidTurn = usage.context(), !prompted && payload.at(20, 7) != nil
			break
		}
	}
	w.Limit, err = contextLimit(c.db)
	return w, err
}

func contextLimit(db *database) (int64, error) {
	r, err := db.first(executions + " DESC LIMIT 1")
	if err != nil {
		return 0, err
	} else if r != nil && count(r.message(1).int(10, 2, 5)) > 0 {
		return r.message(1).int(10, 2, 5), nil
	}
	// That row is written only when a turn ends.
	r, err = db.first(generations + " DESC LIMIT 1")
	if r == nil {
		return 0, err
	}
	return count(r.message(1).int(1, 9, 10, 4)), nil
}

// Window measures the context of the conversation id: by its database, or by the end
// of its transcripts if it has none, as in the desktop app's folder. If it has
// neither, the error matches [io/fs.ErrNotExist].
func (c Catalog) Window(id string) (w Window, err error) {
	e, err := c.entry(id)
	if err != nil {
		return w, err
	}
	if e.source == SourceDatabase {
		err = withDatabase(datadir.Database(c.Root, id), func(db *database) (err error) {
			w, err = (&Conversation{db: db}).Window()
			return err
		})
	} else {
		w = transcriptWindow(c.Root, id)
	}
	w.Limit = cmp.Or(c.ContextLimit, w.Limit)
	return w, err
}

// transcriptWindow goes only by the counters on a transcript's lines, which older
// versions do not write. No transcript has the limit.
func transcriptWindow(root, id string) Window {
	// The second size is for a last request that lies behind long tool output.
	for _, tailBytes := range [...]int64{256 << 10, 8 << 20} {
		steps, _ := transcriptTail(root, id, tailBytes) // Its first line is cut.
		settleCheckpoints(steps)
		prompted := false
		for _, s := range slices.Backward(steps) {
			prompted = prompted || s.role == RoleUser
			switch {
			case s.role == RoleCompaction:
				return Window{}
			case s.context() > 0:
				return Window{Tokens: s.context(), MidTurn: !prompted && len(s.calls) > 0}
			}
		}
	}
	return Window{}
}

// Model returns the id of the model that made the latest reply, or "" if that is
// not stored. Its cost does not grow with the conversation.
func (c *Conversation) Model() (string, error) {
	r, err := c.db.first("SELECT idx, metadata FROM steps WHERE +step_type = 15 ORDER BY idx DESC LIMIT 1")
	if r == nil {
		return "", err
	}
	reply := decodeMetadata(r.int(0), r.message(1))
	// A request for a title or a summary may follow that for the reply.
	const latest = " DESC LIMIT 4"
	names, err := readRequests(c.db.rows(executions+latest), c.db.rows(generations+latest))
	return cmp.Or(names.byExecution[r.message(1).text(12)], names.byStep[reply.index].id), err
}
