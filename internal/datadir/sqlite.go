package datadir

import (
	"context"
	"database/sql/driver"
	"errors"
	"net/url"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
)

// Dial opens a SQLite file, with the options of a URI's query.
func Dial(path, options string) (driver.Conn, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	return new(sqlite.Driver).Open(uri.String())
}

// SetID makes the copy of a database at path that of the conversation id.
func SetID(path, id string) error {
	return execute(path, "UPDATE trajectory_meta SET cascade_id = ?; PRAGMA journal_mode = WAL", id)
}

// DropSummary deletes a conversation's row from [Summaries].
func DropSummary(root, id string) error {
	return execute(Summaries(root), "DELETE FROM conversation_summaries WHERE conversation_id = ?", id)
}

// execute runs SQL with one parameter on a database that exists.
func execute(path, statements, parameter string) error {
	conn, err := Dial(path, "mode=rw&_pragma=busy_timeout(2000)")
	if err != nil {
		return err
	}
	_, err = conn.(driver.ExecerContext).ExecContext(context.Background(), statements, []driver.NamedValue{{Ordinal: 1, Value: parameter}})
	return errors.Join(err, conn.Close())
}
