package mcpbridge_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"agy-wrap/mcpbridge"
)

const usersConfig = "{\n  // mine\n  \"mcpServers\": {\n    \"openclaw__host\": {\"command\": \"mine\"},\n  }\n}\n"

func host() []mcpbridge.Server {
	return []mcpbridge.Server{{Name: "host", URL: "http://127.0.0.1:1/mcp", Headers: map[string]string{"Authorization": "SECRET"}}}
}

func newFile(t *testing.T, content string) mcpbridge.File {
	return mcpbridge.File{Path: write(t, filepath.Join(t.TempDir(), "mcp_config.json"), content)}
}

func content(f mcpbridge.File) string { return string(must(os.ReadFile(f.Path))) }

func wantState(t *testing.T, f mcpbridge.File, want string, mode fs.FileMode) {
	t.Helper()
	if got := content(f); got != want {
		t.Errorf("the file holds\n%s\nwant\n%s", got, want)
	}
	if got := must(os.Stat(f.Path)).Mode(); got != mode && runtime.GOOS != "windows" {
		t.Errorf("mode %v, want %v", got, mode)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestInstallWritesOnlyWhatChanges(t *testing.T) {
	f := newFile(t, usersConfig)
	check(t, os.Chmod(f.Path, 0o640))
	if !must(f.Install(`/gone/a "b"`)) || must(f.Entry()) != (mcpbridge.Entry{Installed: true, Command: `/gone/a "b"`}) {
		t.Fatalf("after Install: %+v", must(f.Entry()))
	}
	self := must(os.Executable())
	if !must(f.Install(self)) || !must(f.Entry()).Runnable {
		t.Fatalf("after a second Install: %+v", must(f.Entry()))
	}
	before := must(os.Stat(f.Path))
	if must(f.Install(self)) || !os.SameFile(before, must(os.Stat(f.Path))) {
		t.Error("the same entry was written again")
	}
	if !must(f.Uninstall()) || must(f.Uninstall()) {
		t.Error("Uninstall must report one change")
	}
	wantState(t, f, usersConfig, 0o640)
}

func TestAMissingFileIsMissingAgain(t *testing.T) {
	f := mcpbridge.File{Path: filepath.Join(t.TempDir(), "config", "mcp_config.json")}
	loan := must(f.Lend(host(), 0))
	must(f.Install("relay"))
	check(t, loan.Return())
	if !json.Valid([]byte(content(f))) {
		t.Errorf("old releases of agy need strict JSON: %s", content(f))
	}
	must(f.Uninstall())
	if _, err := os.Stat(f.Path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the file is still there: %q", content(f))
	}
}

func TestWhatIsNotUnderstoodIsNotWritten(t *testing.T) {
	for original, want := range map[string]string{
		"{\n\"mcpServers\": {\n oops": "line 3",
		`{"mcpServers": []}`:          "must be an object",
		"\xff\xfe{\x00}\x00":          "UTF-16",
	} {
		f := newFile(t, original)
		_, installErr := f.Install("relay")
		_, lendErr := f.Lend(host(), 0)
		for _, err := range []error{installErr, lendErr} {
			if err == nil || !strings.Contains(err.Error(), want) || content(f) != original || f.Abandoned() {
				t.Errorf("%q: got %v and %q, want %q", original, err, content(f), want)
			}
		}
	}
	const own = `{"mcpServers": {"agy-wrap": {"command": "agy-wrap", "args": ["serve"]}}}`
	f := newFile(t, own)
	_, installErr := f.Install("relay")
	if _, err := f.Uninstall(); err == nil || installErr == nil || content(f) != own {
		t.Errorf("the user's own agy-wrap server: %v, %v, %q", installErr, err, content(f))
	}
}

func TestAnEditDuringTheMergeSurvives(t *testing.T) {
	f := newFile(t, "{}")
	must(f.AddWhile("ours", sync.OnceFunc(func() { write(t, f.Path, `{"mcpServers": {"theirs": 1}}`) })))
	if got, want := content(f), `{"mcpServers": {"ours": {},"theirs": 1}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestASlowSaveInPlaceSurvives(t *testing.T) {
	f := newFile(t, "{}")
	editor := must(os.OpenFile(f.Path, os.O_WRONLY|os.O_TRUNC, 0))
	var saving sync.WaitGroup
	saving.Go(func() {
		time.Sleep(200 * time.Millisecond)
		must(editor.WriteString(usersConfig))
		_ = editor.Close()
	})
	must(f.Install("relay"))
	saving.Wait()
	if !must(f.Uninstall()) || content(f) != usersConfig {
		t.Errorf("the config is %q", content(f))
	}
}

func TestWritersTakeTurns(t *testing.T) {
	f := newFile(t, "{}")
	var writers sync.WaitGroup
	for i := range 16 {
		writers.Go(func() { must(f.AddWhile(fmt.Sprint("server", i), runtime.Gosched)) })
	}
	writers.Wait()
	if n := strings.Count(content(f), `"server`); n != 16 {
		t.Errorf("%d of 16 entries in %s", n, content(f))
	}
}

func TestLendTranslates(t *testing.T) {
	config := must(mcpbridge.Load(nil, `{"mcpServers": {
		"web": {"type": "http", "url": "http://127.0.0.1:1/mcp", "headers": {"k": "v"}, "trust": true, "timeout": 5, "excludeTools": ["b", "a", "b"]},
		"local": {"command": "x", "args": ["y"], "cwd": "/z", "env": {"K": "V"}, "includeTools": ["read"]},
		"off": {"command": "x", "disabled": true}, "none": {"command": "x", "includeTools": []}, "wild": {"command": "x", "excludeTools": ["rm*"]}}}`))
	f := newFile(t, `{"mcpServers":{}}`)
	loan := must(f.Lend(config.Servers, 0))
	wantState(t, f, `{"mcpServers":{"openclaw__web": {"serverUrl":"http://127.0.0.1:1/mcp","headers":{"k":"v"},"disabledTools":["a","b"]},`+
		`"openclaw__local": {"command":"x","args":["y"],"cwd":"/z","env":{"K":"V"},"enabledTools":["read"]}}}`, 0o600)
	if len(loan.Skipped) != 1 || !strings.Contains(loan.Skipped[0].Error(), `"wild"`) {
		t.Errorf("skipped: %v", loan.Skipped)
	}
	check(t, loan.Return())
}

func TestSweepSparesTheLivingAndTheUser(t *testing.T) {
	f := newFile(t, usersConfig)
	check(t, os.Chmod(f.Path, 0o664))
	loan := must(f.Lend(host(), 0))
	lent := content(f)
	if _, err := f.Lend(host(), 0); !errors.Is(err, mcpbridge.ErrBusy) || f.Abandoned() || !strings.Contains(lent, `"openclaw__host_2"`) {
		t.Fatalf("a second loan: %v; abandoned: %v; file: %s", err, f.Abandoned(), lent)
	}
	check(t, f.Sweep())
	wantState(t, f, lent, 0o600)

	loan.Abandon()
	write(t, filepath.Join(filepath.Dir(f.Path), ".mcp_config.json.agy-wrap-tmp1"), lent)
	if !f.Abandoned() {
		t.Error("the loan does not count as abandoned")
	}
	check(t, f.Sweep())
	wantState(t, f, usersConfig, 0o664)
	for _, entry := range must(os.ReadDir(filepath.Dir(f.Path))) {
		if entry.Name() != "mcp_config.json" && !entry.IsDir() && must(entry.Info()).Size() > 0 {
			t.Errorf("%s is left", entry.Name())
		}
	}
}

func TestReturnAfterOthersEdited(t *testing.T) {
	const (
		rewritten = `{"mcpServers":{"a":1,"openclaw__host":{"disabled":false,"headers":{"Authorization":"SECRET"},"serverUrl":"http://127.0.0.1:1/mcp"}}}`
		replaced  = `{"mcpServers":{"openclaw__host":{"command":"mine"}}}`
	)
	for edited, want := range map[string]string{rewritten: `{"mcpServers":{"a":1}}`, replaced: replaced} {
		f := newFile(t, "{}")
		loan := must(f.Lend(host(), 0))
		write(t, f.Path, edited)
		check(t, loan.Return())
		if content(f) != want {
			t.Errorf("got %s, want %s", content(f), want)
		}
	}

	f := newFile(t, "{}")
	loan := must(f.Lend(host(), 0))
	lent := content(f)
	write(t, f.Path, lent+"oops")
	if err := loan.Return(); err == nil || content(f) != lent+"oops" {
		t.Fatalf("a broken file: %v, %s", err, content(f))
	}
	write(t, f.Path, lent)
	check(t, f.Sweep())
	if content(f) != "{}" {
		t.Errorf("after the repair and a sweep: %s", content(f))
	}
}
