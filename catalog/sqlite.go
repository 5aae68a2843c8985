package catalog

import (
	"context"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/sqlite"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/stage"
)

// A database is one of agy's SQLite files, read without leaving a trace. It
// uses the driver directly: database/sql would add a pool, a goroutine and a
// second copy of every blob.
type database struct {
	path string
	info fs.FileInfo
	conn driver.Conn // nil until the first query
	// unlocked is set when the reading takes no locks, so that a writer could change
	// pages under it.
	unlocked bool
	// copyDir, if set, holds the copy that conn reads, until removeCopy is called.
	copyDir    string
	removeCopy func() error
}

func openDatabase(path string) (*database, error) {
	info, err := datadir.Regular(path)
	if err != nil {
		return nil, err
	}
	return &database{path: path, info: info}, nil
}

const smallestPage, largestPage = 512, 65536

// hasWAL reports whether there is a WAL that can hold rows. SQLite ignores any
// other too, but with a read-only index it first retries for ten seconds.
func (d *database) hasWAL() bool {
	const headerBytes, magic = 32, 0x377f0682
	info, err := datadir.Regular(d.path + "-wal")
	if err != nil || info.Size() <= headerBytes {
		return false
	}
	wal, err := os.Open(d.path + "-wal")
	if err != nil {
		return true // SQLite will say why it cannot be read.
	}
	defer wal.Close()
	var header [headerBytes]byte
	if _, err := io.ReadFull(wal, header[:]); err != nil {
		return false
	}
	page := binary.BigEndian.Uint32(header[8:])
	return binary.BigEndian.Uint32(header[:])&^1 == magic && page&(page-1) == 0 && smallestPage <= page && page <= largestPage
}

// hasJournal reports whether there is a rollback journal. The file may then hold half of
// a transaction, which an immutable open would take for whole.
func (d *database) hasJournal() bool {
	info, err := datadir.Regular(d.path + "-journal")
	return err == nil && info.Size() > 0
}

// connect picks the way in by the side files. A plain read-only open would
// create them, and an immutable one would miss the rows that are in the WAL.
func (d *database) connect() (err error) {
	if !d.hasWAL() {
		if d.hasJournal() {
			return d.connectToCopy()
		}
		d.unlocked = true
		d.conn, err = datadir.Dial(d.path, "mode=ro&immutable=1")
		return err
	}
	// Even when it only reads, SQLite deletes the WAL of a database without pages.
	if _, err := os.Stat(d.path + "-shm"); err != nil || d.info.Size() < smallestPage {
		return d.connectToCopy()
	}
	d.conn, err = datadir.Dial(d.path, "mode=ro&readonly_shm=1&_pragma=busy_timeout(1000)")
	return err
}

// connectToCopy serves a journal, or a WAL whose index is missing or unusable. SQLite has
// to roll back or write a new index, which it may not do in agy's folder.
func (d *database) connectToCopy() (err error) {
	d.copyDir, d.removeCopy, err = stage.CopyFolder()
	if err != nil {
		return err
	}
	path := filepath.Join(d.copyDir, "copy.db")
	if err := copyFile(path, d.path); err != nil {
		return err
	}
	suffix, options := "-wal", "mode=ro"
	if !d.hasWAL() && d.hasJournal() {
		suffix, options = "-journal", "mode=rw"
	}
	if err := copyFile(path+suffix, d.path+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	d.conn, err = datadir.Dial(path, options)
	return err
}

func copyFile(to, from string) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Close())
}

func (d *database) close() error {
	var err error
	if d.conn != nil {
		err = d.conn.Close()
	}
	if d.copyDir != "" {
		err = errors.Join(err, d.removeCopy())
	}
	*d = database{path: d.path, info: d.info}
	return err
}

// A row holds the columns of a result until the next one is read. A column of
// an unexpected type reads as zero.
type row []driver.Value

func (r row) int(i int) int64 {
	n, _ := r[i].(int64)
	return n
}

func (r row) text(i int) string {
	s, _ := r[i].(string)
	return s
}

func (r row) message(i int) message {
	b, _ := r[i].([]byte)
	return b
}

// rows runs a query and yields its rows, stepping only when asked for more. A
// missing table has no rows, because agy can leave a file without tables.
func (d *database) rows(query string, args ...driver.Value) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		rows, err := d.query(query, args)
		if err != nil {
			if !strings.Contains(err.Error(), "no such table") {
				yield(nil, fmt.Errorf("%s: %w", d.path, err))
			}
			return
		}
		defer rows.Close()
		r := make(row, len(rows.Columns()))
		for err = rows.Next(r); err == nil; err = rows.Next(r) {
			if !yield(r, nil) {
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(nil, fmt.Errorf("%s: %w", d.path, err))
		}
	}
}

// first returns the first row of a query, or nil.
func (d *database) first(query string, args ...driver.Value) (row, error) {
	for r, err := range d.rows(query, args...) {
		return r, err
	}
	return nil, nil
}

func (d *database) query(query string, args []driver.Value) (driver.Rows, error) {
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	run := func() (driver.Rows, error) {
		return d.conn.(driver.QueryerContext).QueryContext(context.Background(), query, named)
	}
	if d.conn != nil {
		return run()
	}
	var rows driver.Rows
	err := d.connect()
	if err == nil {
		rows, err = run()
	}
	if d.unlocked || d.copyDir != "" || !refused(err) {
		return rows, err
	}
	if err := errors.Join(d.close(), d.connectToCopy()); err != nil {
		return nil, err
	}
	return run()
}

// refused reports whether SQLite could not get at a live database, as opposed
// to finding fault with its contents.
func refused(err error) bool {
	const busy, readOnly, ioError, cannotOpen, protocol = 5, 8, 10, 14, 15
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains([]int{busy, readOnly, ioError, cannotOpen, protocol}, failure.Code()&0xff)
}

// size returns page count times page size.
func (d *database) size() (int64, error) {
	if d.unlocked || (!d.hasWAL() && !d.hasJournal()) {
		return d.info.Size(), nil
	}
	size := int64(1)
	for _, pragma := range [...]string{"PRAGMA page_count", "PRAGMA page_size"} {
		r, err := d.first(pragma)
		if r == nil {
			return 0, err
		}
		size *= r.int(0)
	}
	return size, nil
}

// readAttempts is how often a database is read while agy keeps changing it.
const readAttempts = 3

// withDatabase runs read on the database at path, and again if agy moved its
// WAL into the file meanwhile, since read may then have seen half of that.
func withDatabase(path string, read func(*database) error) error {
	for attempt := 1; ; attempt++ {
		d, err := openDatabase(path)
		if err != nil {
			return err
		}
		err = read(d)
		torn := (d.unlocked || d.copyDir != "" || err != nil) && d.torn()
		err = errors.Join(err, d.close())
		if !torn || attempt == readAttempts {
			return err
		}
	}
}

// torn reports whether agy may have written to the file while d read or copied it.
func (d *database) torn() bool {
	info, err := os.Stat(d.path)
	if err != nil || info.Size() != d.info.Size() || !info.ModTime().Equal(d.info.ModTime()) {
		return true
	}
	return d.unlocked && d.hasWAL() // A write may be under way.
}

// reopen drops the connection, so that the next query sees the files as they are then.
func (d *database) reopen() error {
	info, err := datadir.Regular(d.path)
	if err != nil {
		return err
	}
	d.info = info
	return d.close()
}
