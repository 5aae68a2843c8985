package contract

import (
	"database/sql"
	"net/url"
	"path/filepath"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	_ "modernc.org/sqlite" // the database driver
)

// The types of stored steps.
const (
	userInput   = 14
	planner     = 15
	checkpoint  = 23
	genericTool = 132
)

func fileURI(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

func (l *lab) database(id string) string { return filepath.Join(l.data, "conversations", id+".db") }
func (l *lab) summaries() string         { return filepath.Join(l.data, "conversation_summaries.db") }

// query runs one statement on a database that exists, and returns the values of its one column.
// mode is "ro" or "rw".
func query(path, mode, statement string, args ...any) (values []blob, err error) {
	db, err := sql.Open("sqlite", fileURI(path)+"?_pragma=busy_timeout(10000)&mode="+mode)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	rows, err := db.Query(statement, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var value []byte
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

// stored is query for a conversation, whose tables are part of what is assumed.
func (l *lab) stored(id, statement string, args ...any) []blob {
	values, err := query(l.database(id), "ro", statement, args...)
	l.want(err == nil, "%s: %v", statement, err)
	return values
}

// storedSteps returns the payloads of a conversation's steps of one type.
func (l *lab) storedSteps(id string, kind int) []blob {
	return l.stored(id, "SELECT step_payload FROM steps WHERE step_type = ? ORDER BY idx", kind)
}

// lastOf returns the last of the values, or an empty one.
func lastOf(values []blob) blob { return append([]blob{nil}, values...)[len(values)] }

// A blob is a protobuf message, or a column's text.
type blob []byte

// field returns the first value at a path of field numbers, as it is on the wire.
func (b blob) field(path ...protowire.Number) blob {
	for len(path) > 0 {
		number, kind, n := protowire.ConsumeField(b)
		if n < 0 {
			return nil
		}
		if number != path[0] {
			b = b[n:]
			continue
		}
		b, path = b[protowire.SizeTag(number):n], path[1:]
		if kind == protowire.BytesType {
			b, _ = protowire.ConsumeBytes(b)
		}
	}
	return b
}

func (b blob) text(path ...protowire.Number) string { return string(b.field(path...)) }

func (b blob) number(path ...protowire.Number) uint64 {
	value, _ := protowire.ConsumeVarint(b.field(path...)) // An absent number is 0.
	return value
}
