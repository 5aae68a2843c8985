package contract

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agy-wrap/internal/live"
	"agy-wrap/internal/test/testkit"
)

// A lab is the throwaway home of one case. A case may change Work and Env between runs.
type lab struct {
	live.Lab
	t   *testing.T
	agy subject
	// dir holds the home and the workspace, and data is agy's data folder.
	dir, data string
	// patience is how long a case waits for what an assumption promises.
	patience time.Duration
	finding  string
	runs     []*process
}

// newLab makes a lab whose runs also get the variables in env.
func newLab(t *testing.T, s subject, env ...string) *lab {
	t.Helper()
	// Not t.TempDir, which fails the test if a helper of agy's is still writing there.
	dir, err := os.MkdirTemp("", "contract")
	if err == nil {
		t.Cleanup(func() { _ = os.RemoveAll(dir) })
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	l := &lab{t: t, agy: s, dir: dir, patience: 90 * time.Second}
	if l.Lab, err = live.NewLab(dir, testkit.Built(t).Wrapper, s.path, os.Environ()); err != nil {
		t.Fatal(err)
	}
	l.data = l.home("antigravity-cli")
	for _, entry := range append(env, "GORACE=atexit_sleep_ms=0") { // Else each hook would take a second under -race.
		name, value, _ := strings.Cut(entry, "=")
		l.Env = l.Env.With(name, value)
	}
	return l
}

// home returns a path below ~/.gemini, and work one in the workspace.
func (l *lab) home(name string) string { return filepath.Join(l.Env.Home(), ".gemini", name) }
func (l *lab) work(name string) string { return filepath.Join(l.Work, name) }

// beside returns a path outside the home and the workspace, whose name is "project".
func (l *lab) beside(name string) string { return filepath.Join(l.dir, name) }

// write creates a file with its folders, and returns its path.
func (l *lab) write(path, text string) string {
	l.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// contents returns the text of a file, or "".
func contents(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// quoted returns value as JSON.
func quoted[T any](value T) string {
	data, _ := json.Marshal(value) // Only texts and lists of them come here.
	return string(data)
}

// pause returns a time that a real agy must be given, or its stand-in for the fake one.
func (l *lab) pause(given, fake time.Duration) time.Duration {
	if l.agy.given {
		return given
	}
	return fake
}

// serve serves handler on loopback until the case ends, and returns its URL.
func (l *lab) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	l.t.Cleanup(func() { _ = server.Config.Close() }) // Its own Close would wait for open requests.
	return server.URL
}

// keep copies what a bug report needs to dir. The environment is no part of that.
func (l *lab) keep(dir string) error {
	err := os.MkdirAll(dir, 0o700)
	for i, p := range l.runs {
		for name, text := range map[string]string{
			"args.json": quoted(p.cmd.Args), "stdout.jsonl": p.stdout.String(), "stderr.txt": p.stderr.String(), "requests.txt": p.requests.String(),
		} {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d-%s", i+1, name)), []byte(text), 0o600))
		}
	}
	for _, folder := range []string{"conversations", "log"} {
		if copyErr := os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join(l.data, folder))); !errors.Is(copyErr, fs.ErrNotExist) {
			err = errors.Join(err, copyErr)
		}
	}
	summaries, _ := filepath.Glob(filepath.Join(l.data, "conversation_summaries.db*")) // The pattern is valid.
	for _, path := range summaries {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, filepath.Base(path)), []byte(contents(path)), 0o600))
	}
	return err
}
