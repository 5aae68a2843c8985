package catalog

import (
	"bytes"
	"iter"
	"math"
	"os"

	"agy-wrap/internal/sqlitefile"
)

// How agy's CREATE statements start, as far as the last column that is read, and how
// those end whose idx is the id of a row. A file with others is left to SQLite.
const (
	stepsTable = "CREATE TABLE `steps` (`idx` integer,`step_type` integer NOT NULL DEFAULT 0,`status` integer NOT NULL DEFAULT 0," +
		"`has_subtrajectory` numeric NOT NULL DEFAULT false,`metadata` blob,`error_details` blob,`permissions` blob," +
		"`task_details` blob,`render_info` blob,`step_payload` blob,"
	generationsTable = "CREATE TABLE `gen_metadata` (`idx` integer,`data` blob,"
	executionsTable  = "CREATE TABLE `executor_metadata` (`idx` integer,`data` blob,"
	trajectoryTable  = "CREATE TABLE `trajectory_metadata_blob` (`id` text DEFAULT \"main\",`data` blob,"
	typesIndex       = "CREATE INDEX `idx_steps_step_type` ON `steps`(`step_type`)"
	keyedByIdx       = "PRIMARY KEY (`idx`))"
)

// The columns of steps, and the one of the other tables.
const typeColumn, statusColumn, metadataColumn, payloadColumn, dataColumn = 1, 2, 4, 9, 1

// A selection is a query of one table in two forms that give the same rows: for SQLite,
// and for reading the file's pages. Its first column is idx, by which it is ordered.
type selection struct {
	sql      string
	table    string
	backward bool
	// fill sets the columns after idx, and reports whether the row is selected.
	fill    func(to row, from *sqlitefile.Row) bool
	columns int
}

// wholeSteps selects idx, step_type, status and step_payload.
func wholeSteps(backward bool) selection {
	s := selection{"SELECT idx, step_type, status, step_payload FROM steps ORDER BY idx", stepsTable, backward, fillStep, 4}
	if backward {
		s.sql += " DESC"
	}
	return s
}

func fillStep(to row, from *sqlitefile.Row) bool {
	to[1], to[2], to[3] = from.Int(typeColumn), from.Int(statusColumn), from.Blob(payloadColumn)
	return true
}

// messagesBackward is the query [backwards].
func messagesBackward() selection {
	return selection{backwards, stepsTable, true, func(to row, from *sqlitefile.Row) bool {
		typ := from.Int(typeColumn)
		return (typ == typeUser || typ == typePlanner || typ == typeCheckpoint) && fillStep(to, from)
	}, 4}
}

func stepsMetadata() selection {
	return selection{"SELECT idx, metadata, step_type FROM steps ORDER BY idx", stepsTable, false, func(to row, from *sqlitefile.Row) bool {
		to[1], to[2] = from.Blob(metadataColumn), from.Int(typeColumn)
		return true
	}, 3}
}

func executions() selection {
	return selection{"SELECT idx, data FROM executor_metadata ORDER BY idx", executionsTable, false, fillData, 2}
}

// generations selects the rows of [smallGenerations].
func generations() selection {
	const sql = "SELECT idx, data FROM gen_metadata WHERE length(data) < 1000000 ORDER BY idx"
	return selection{sql, generationsTable, false, func(to row, from *sqlitefile.Row) bool {
		return from.Len(dataColumn) < 1_000_000 && fillData(to, from)
	}, 2}
}

func fillData(to row, from *sqlitefile.Row) bool {
	to[1] = from.Blob(dataColumn)
	return true
}

// tree returns a table or index to read without SQLite. That takes a file without a WAL.
func (d *database) tree(start, end string) (sqlitefile.Tree, error) {
	if !d.triedPages && d.conn == nil && !d.hasWAL() {
		file, err := os.Open(d.path)
		if err == nil {
			d.file, d.unlocked = file, true
			d.pages, _ = sqlitefile.Open(file, d.info.Size()) // SQLite will say what is wrong.
		}
	}
	d.triedPages = true
	if d.pages == nil {
		return sqlitefile.Tree{}, sqlitefile.ErrUnusual
	}
	return d.pages.Tree(start, end)
}

// selected yields the rows of s from the file's pages. Where those are unusual, SQLite
// takes over.
func (d *database) selected(s selection) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		var last int64
		began := false
		err := d.eachFromPages(s, func(r row) bool {
			began, last = true, r.int(0)
			return yield(r, nil)
		})
		if err == nil {
			return
		}
		for r, err := range d.rows(s.sql) {
			given := err == nil && began && ((s.backward && r.int(0) >= last) || (!s.backward && r.int(0) <= last))
			if !given && !yield(r, err) {
				return
			}
		}
	}
}

func (d *database) eachFromPages(s selection, use func(row) bool) error {
	table, err := d.tree(s.table, keyedByIdx)
	if err != nil {
		return err
	}
	stored := table.From(math.MinInt64)
	if s.backward {
		stored = table.Backward()
	}
	r := make(row, s.columns)
	for from, err := range stored {
		if err != nil {
			return err
		}
		r[0] = from.ID
		chosen := s.fill(r, from)
		if from.Err() != nil || (chosen && !use(r)) {
			return from.Err()
		}
	}
	return nil
}

// outlineQuery selects the number of steps, the metadata of the last, the first prompt,
// the first checkpoint and the trajectory's metadata.
const outlineQuery = `SELECT (SELECT count(*) FROM steps),
	(SELECT metadata FROM steps ORDER BY idx DESC LIMIT 1),
	(SELECT step_payload FROM steps WHERE step_type = 14 ORDER BY idx LIMIT 1),
	(SELECT step_payload FROM steps WHERE step_type = 23 ORDER BY idx LIMIT 1),
	(SELECT data FROM trajectory_metadata_blob LIMIT 1)`

// outline returns the row of [outlineQuery], or nil.
func (d *database) outline() (row, error) {
	r, whole := d.outlineFromPages()
	if whole {
		return r, nil
	}
	return d.first(outlineQuery)
}

func (d *database) outlineFromPages() (r row, whole bool) {
	steps, errSteps := d.tree(stepsTable, keyedByIdx)
	types, errTypes := d.tree(typesIndex, typesIndex)
	trajectory, errTrajectory := d.tree(trajectoryTable, "PRIMARY KEY (`id`))")
	if errSteps != nil || errTypes != nil || errTrajectory != nil {
		return nil, false
	}
	count, err := types.Count()
	whole = err == nil
	firstBlob := func(rows iter.Seq2[*sqlitefile.Row, error], column int) (id int64, blob []byte) {
		for from, err := range rows {
			if err == nil {
				id, blob = from.ID, bytes.Clone(from.Blob(column))
				err = from.Err()
			}
			whole = whole && err == nil
			break
		}
		return id, blob
	}
	firstOfType := func(typ int64) []byte {
		want, found, err := types.First(typ)
		whole = whole && err == nil
		if !found {
			return nil
		}
		id, payload := firstBlob(steps.From(want), payloadColumn)
		whole = whole && id == want
		return payload
	}
	_, last := firstBlob(steps.Backward(), metadataColumn)
	_, metadata := firstBlob(trajectory.From(math.MinInt64), dataColumn)
	r = row{count, last, firstOfType(typeUser), firstOfType(typeCheckpoint), metadata}
	return r, whole
}
