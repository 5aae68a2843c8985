package store

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func query(t *testing.T, path, mode, statement string) string {
	t.Helper()
	db, err := sql.Open("sqlite", FileURI(path)+"?"+mode)
	check(t, err)
	var value string
	check(t, db.QueryRow(statement).Scan(&value))
	check(t, db.Close())
	return value
}

func TestFileHasAgysSchemaAndNoSideFiles(t *testing.T) {
	root := filepath.Join(t.TempDir(), "odd #% name")
	id, err := Write(root, Options{}, User("hello"))
	check(t, err)
	text := query(t, Path(root, id), "immutable=1", `SELECT group_concat(sql || char(10), '' ORDER BY type, name) ||
		(SELECT user_version FROM pragma_user_version) || char(10) FROM sqlite_master`)
	if sum := fmt.Sprintf("%x", sha256.Sum256([]byte(text))); !strings.HasPrefix(sum, "1ca98426f561fe73") {
		t.Errorf("schema hash is %s", sum)
	}
	data, err := os.ReadFile(Path(root, id))
	check(t, err)
	if data[18] != 2 || data[19] != 2 {
		t.Errorf("header bytes %v do not say WAL", data[18:20])
	}
	if files, _ := os.ReadDir(filepath.Join(root, "conversations")); len(files) != 1 {
		t.Errorf("files left: %v", files)
	}
}

func TestAppendedStepsStayInTheWAL(t *testing.T) {
	root := t.TempDir()
	c, err := Create(root, Options{}, User("one"))
	check(t, err)
	usage := Usage{Input: 1, CacheRead: 2, Output: 4, Thinking: 3}
	check(t, c.Append(Reply("two", usage)))
	check(t, c.Abandon())
	if got := query(t, Path(root, c.ID), "immutable=1", "SELECT count(*) FROM steps"); got != "1" {
		t.Errorf("%s steps outside the WAL, want 1", got)
	}
	c, steps, err := Open(root, Options{ID: c.ID})
	check(t, err)
	check(t, c.Append(User("three"), Reply("four", usage)))
	check(t, c.Close())
	if len(steps) != 2 || steps[1].Text != "two" || steps[1].Usage != usage || c.Len() != 4 {
		t.Errorf("resumed with %+v, then had %d steps", steps, c.Len())
	}
}

func TestClearedStepsSurviveOnlyInTranscripts(t *testing.T) {
	root := t.TempDir()
	reply := Reply(strings.Repeat("x", 5000), Usage{Input: 7})
	reply.Status, reply.Calls = Cleared, []Call{{"run_command", `{"CommandLine":"ls"}`}}
	id, err := Write(root, Options{}, reply)
	check(t, err)
	c, steps, err := Open(root, Options{ID: id})
	check(t, err)
	check(t, c.Close())
	if steps[0].Text != "" || steps[0].Usage.Input != 7 {
		t.Errorf("cleared step is %+v", steps[0])
	}
	for name, wants := range map[string][]string{
		"transcript.jsonl":      {"<truncated 904 bytes>", `"truncated_fields":["content"]`, `"CommandLine":"\"ls\""`},
		"transcript_full.jsonl": {reply.Text, `"CommandLine":"ls"`},
	} {
		data, err := os.ReadFile(filepath.Join(filepath.Dir(TranscriptPath(root, id)), name))
		check(t, err)
		for _, want := range wants {
			if !strings.Contains(string(data), want) {
				t.Errorf("%s lacks %.40s", name, want)
			}
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	root := b.TempDir()
	var steps []Step
	for range 5 {
		steps = append(steps, User("question"), Reply("answer", Usage{Input: 9000, Output: 20}))
	}
	for b.Loop() {
		_, err := Write(root, Options{}, steps...)
		check(b, err)
	}
}

// The decoder reads agy's own file, so what it reads back from ours is in the right fields.
func TestRealFileDecodes(t *testing.T) {
	const id = "18ee78b4-4643-45db-85df-8abd89b51b1b"
	data, err := os.ReadFile(Path("../../../../../shared/data/agy-home/irrlicht-1.0.10/antigravity-cli", id))
	if err != nil {
		t.Skipf("agy's own files are not here: %v", err)
	}
	root := t.TempDir()
	check(t, os.Mkdir(filepath.Join(root, "conversations"), 0o755))
	check(t, os.WriteFile(Path(root, id), data, 0o644))
	c, steps, err := Open(root, Options{ID: id})
	check(t, err)
	check(t, c.Close())
	var prompt, reply, title bool
	for _, s := range steps {
		prompt = prompt || (s.Type == TypeUser && s.Text != "" && s.Time.Year() == 2026)
		reply = reply || (s.Type == TypePlanner && s.Text != "" && s.Usage.Input > 0 && s.Usage.Output > 0)
		title = title || s.TitleOnly
	}
	if !prompt || !reply || !title {
		t.Errorf("found prompt %t, reply %t, title %t", prompt, reply, title)
	}
}
