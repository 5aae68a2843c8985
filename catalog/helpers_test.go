package catalog

import (
	"database/sql"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/test/agysim/store"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func collect[T any](seq iter.Seq2[T, error]) (all []T) {
	for v, err := range seq {
		all = append(all, must(v, err))
	}
	return all
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %#v\nwant %#v", got, want)
	}
}

func writeFile(path, contents string) {
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(contents), 0o600))
}

func execute(path, statement string, args ...any) {
	db := must(sql.Open("sqlite", store.FileURI(path)))
	must(db.Exec(statement, args...))
	check(db.Close())
}

// A fixture is a data folder whose name needs escaping in a URI.
type fixture struct {
	Catalog
	warnings []string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{}
	f.Root, f.Warn = filepath.Join(t.TempDir(), "a #1 %41 é"), func(err error) { f.warnings = append(f.warnings, err.Error()) }
	return f
}

func at(hour int) time.Time { return time.Date(2026, 6, 1, hour, 0, 0, 0, time.UTC) }

func (f *fixture) write(id string, hour int, steps ...store.Step) {
	must(store.Write(f.Root, store.Options{ID: id, Created: at(hour)}, steps...))
}

// sql changes the conversation "c".
func (f *fixture) sql(statement string, args ...any) {
	execute(datadir.Database(f.Root, "c"), statement, args...)
}

func (f *fixture) read(id string) []string { return brief(must(f.Read(id)).Items) }

func (f *fixture) ids(t *testing.T, filter Filter) (ids []string) {
	for _, s := range must(f.List(t.Context(), filter)) {
		ids = append(ids, s.ID)
	}
	return ids
}

// files returns the contents of every file.
func (f *fixture) files() map[string]string {
	files := map[string]string{}
	check(filepath.WalkDir(f.Root, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[path] = string(must(os.ReadFile(path)))
		}
		return err
	}))
	return files
}

func brief(items []Item) (lines []string) {
	for _, item := range items {
		line := fmt.Sprintf("%d %s %s", item.Index, item.Role, item.Text)
		if item.Tool != nil {
			line += fmt.Sprintf(" %s %s", item.Tool.Args, item.Tool.Output)
			if item.Tool.Failed {
				line += " (failed)"
			} else if item.Tool.Unanswered {
				line += "(unanswered)"
			}
		}
		if item.Cleared {
			line += "(cleared)"
		}
		lines = append(lines, line)
	}
	return lines
}

// reply is an answer from a context of that many tokens.
func reply(text string, context int) store.Step {
	return store.Reply(text, store.Usage{Input: context / 4, CacheRead: context - context/4, Output: 10, Thinking: 4})
}

func calling(calls ...store.Call) store.Step {
	s := reply("", 1000)
	s.Calls = calls
	return s
}

func with(status store.Status, s store.Step) store.Step {
	s.Status = status
	return s
}

// field encodes a protobuf field of text or of other fields.
func field(num protowire.Number, parts ...string) string {
	var body string
	for _, part := range parts {
		body += part
	}
	return string(protowire.AppendString(protowire.AppendTag(nil, num, protowire.BytesType), body))
}

func number(num protowire.Number, v uint64) string {
	return string(protowire.AppendVarint(protowire.AppendTag(nil, num, protowire.VarintType), v))
}
