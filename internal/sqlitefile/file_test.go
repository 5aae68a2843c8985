package sqlitefile

import (
	"bytes"
	"database/sql"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	_ "modernc.org/sqlite"
)

const table, index = "CREATE TABLE t (id integer PRIMARY KEY, kind integer, number, data)", "CREATE INDEX i ON t(kind)"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// write has SQLite make a file whose rows have every size of number and of overflow,
// and whose pages deletions have left out of order.
func write(t testing.TB, pragma string, rows int) (*sql.DB, []byte) {
	path := filepath.Join(t.TempDir(), "t.db")
	db := must(sql.Open("sqlite", path))
	t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(1)
	must(db.Exec("PRAGMA synchronous=OFF; PRAGMA " + pragma + "; BEGIN;" + table + ";" + index))
	r := rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		data := make([]byte, i)
		for at := range data {
			data[at] = byte(r.Uint32())
		}
		value := []any{data, data, data, "text", nil, 1.5}[r.IntN(6)]
		must(db.Exec("INSERT OR REPLACE INTO t VALUES (?, ?, ?, ?)", int64(r.Uint64())>>r.IntN(64), r.IntN(40)*2, int64(r.Uint64())>>r.IntN(64), value))
	}
	must(db.Exec("DELETE FROM t WHERE id % 7 = 0; COMMIT"))
	return db, must(os.ReadFile(path))
}

func open(data []byte) (*File, error) { return Open(bytes.NewReader(data), int64(len(data))) }

func lines(rows iter.Seq2[*Row, error]) (all []string, err error) {
	for row, err := range rows {
		if err != nil {
			return nil, err
		}
		all = append(all, fmt.Sprintf("%d %d %X%s", row.ID, row.Int(2), row.Blob(3), row.Text(3)))
		if row.Err() != nil {
			return nil, row.Err()
		}
	}
	return all, nil
}

func TestSQLiteAgrees(t *testing.T) {
	for pragma, rows := range map[string]int{"page_size=512": 3000, "page_size=4096": 4500, "auto_vacuum=FULL": 500, "page_size=32768": 0} {
		t.Run(pragma, func(t *testing.T) {
			db, data := write(t, pragma, rows)
			ask := func(query string) (all []string) {
				for result := must(db.Query(query)); result.Next(); {
					var line string
					all = append(all, *must(&line, result.Scan(&line)))
				}
				return all
			}
			f := must(open(data))
			tree, kinds := must(f.Tree(table, "")), must(f.Tree("CREATE INDEX", "(kind)"))
			const line = "SELECT id || ' ' || number || ' ' || CASE typeof(data) WHEN 'blob' THEN hex(data) WHEN 'text' THEN data ELSE '' END FROM t "
			for query, got := range map[string]iter.Seq2[*Row, error]{
				"ORDER BY id": tree.From(math.MinInt64), "ORDER BY id DESC": tree.Backward(), "WHERE id >= 1000 ORDER BY id": tree.From(1000),
			} {
				if !slices.Equal(must(lines(got)), ask(line+query)) {
					t.Errorf("the rows differ for %s", query)
				}
			}
			if got, want := fmt.Sprint(must(kinds.Count())), ask("SELECT count(*) FROM t")[0]; got != want {
				t.Errorf("counted %s rows of %s", got, want)
			}
			for kind := int64(-1); kind < 81; kind++ {
				want := ask(fmt.Sprintf("SELECT id FROM t WHERE kind = %d ORDER BY id LIMIT 1", kind))
				id, found, err := kinds.First(kind)
				if err != nil || found != (want != nil) || (found && fmt.Sprint(id) != want[0]) {
					t.Errorf("the first of kind %d is %d, %v, %v; want %v", kind, id, found, err, want)
				}
			}
		})
	}
}

func TestOtherFilesAreLeftToSQLite(t *testing.T) {
	_, plain := write(t, "page_size=512", 30)
	_, utf16 := write(t, "encoding='UTF-16'", 0)
	_, huge := write(t, "page_size=65536", 0)
	for name, data := range map[string][]byte{"empty": nil, "cut": plain[:len(plain)-512], "UTF-16": utf16, "largest pages": huge} {
		if _, err := open(data); err == nil {
			t.Errorf("%s was opened", name)
		}
	}
}

// Damage must end in an error or in rows, and never in a crash or a loop.
func FuzzDamage(f *testing.F) {
	_, whole := write(f, "page_size=512", 600)
	r := rand.New(rand.NewPCG(3, 4))
	for range 300 { // The start of a page has its header and its pointers.
		f.Add(uint(r.IntN(len(whole))&^511+r.IntN(16)), []byte{byte(r.Uint32())})
	}
	f.Fuzz(func(_ *testing.T, at uint, damage []byte) {
		data := bytes.Clone(whole)
		copy(data[at%uint(len(data)):], damage)
		file, err := open(data)
		if err != nil {
			return
		}
		for _, entry := range file.trees {
			tree := Tree{file, entry.root}
			_, _ = lines(tree.Backward())
			_, _ = lines(tree.From(0))
			_, _ = tree.Count()
			_, _, _ = tree.First(20)
		}
	})
}
