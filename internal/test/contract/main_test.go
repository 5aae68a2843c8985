package contract

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"testing"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/gemini"
	"agy-wrap/internal/test/testkit"
)

// agyVariable names the agy to try in place of the fake one.
const agyVariable = "AGY_WRAP_TEST_AGY"

var keep = flag.String("keep", "", "an absolute `folder` for the report and each case's streams, requests and databases")

func TestMain(m *testing.M) {
	if isHelper, err := runHelper(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	} else if isHelper {
		return
	}
	testkit.Main(m)
	fmt.Print(finalReport)
}

// finalReport is printed after all else.
var finalReport string

// A subject is the agy on trial.
type subject struct {
	path, help string
	version    agy.Version
	sum        [sha256.Size]byte
	// given says that it is not the fake agy which the tests have built.
	given bool
}

func (s subject) from(release agy.Version) bool { return slices.Compare(s.version[:], release[:]) >= 0 }

func (s subject) String() string {
	name := "the fake agy"
	if s.given {
		name = s.path
	}
	return fmt.Sprintf("agy %s on %s/%s (%s)\nSHA-256 %x", s.version, runtime.GOOS, runtime.GOARCH, name, s.sum)
}

// examine asks the agy at path, or else the fake one, what it is.
func examine(t *testing.T, path string) subject {
	t.Helper()
	s := subject{path: path, given: path != ""}
	if !s.given {
		s.path = testkit.Built(t).Agy
	}
	if !filepath.IsAbs(s.path) {
		t.Fatalf("%s must be an absolute path, not %q", agyVariable, path)
	}
	asked := trial{run: func(l *lab) {
		binary, err := os.ReadFile(s.path)
		l.check(err)
		s.sum = sha256.Sum256(binary)
		version := l.prepareProgram(s.path, gemini.Script(), "--version").start().wait()
		s.version = agy.ParseVersion(version.stdout.String())
		l.control(s.version.Known(), "--version printed %.100q, and on stderr %.300q", version.stdout.String(), version.stderr.String())
		help := l.prepareProgram(s.path, gemini.Script(), "--help").start().wait()
		s.help = help.stdout.String() + help.stderr.String()
	}}.try(newLab(t, s))
	if asked.status != holds {
		t.Fatalf("cannot try %s: %s", s.path, asked.detail)
	}
	return s
}

func TestContract(t *testing.T) {
	if entries, _ := os.ReadDir(*keep); *keep != "" && (!filepath.IsAbs(*keep) || len(entries) > 0) {
		t.Fatalf("-keep must be the absolute path of a new or empty folder, not %q", *keep)
	}
	s := examine(t, os.Getenv(agyVariable))
	var mu sync.Mutex
	outcomes := map[string]outcome{}
	t.Cleanup(func() { conclude(t, s, outcomes) })
	for _, c := range trials {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			o := tryAndKeep(t, s, c, *keep)
			mu.Lock()
			outcomes[c.name] = o
			mu.Unlock()
			if o.status == skipped {
				t.Skip(o.detail)
			} else if o.status != holds {
				t.Errorf("%s: %s", o.status, o.detail)
			}
		})
	}
}

// tryAndKeep runs a case, and copies what it has left to a folder in dir, unless that is "".
func tryAndKeep(t *testing.T, s subject, c trial, dir string) outcome {
	t.Helper()
	l := newLab(t, s)
	o := c.try(l)
	for _, p := range l.runs {
		p.stop()
	}
	if dir != "" {
		if err := l.keep(filepath.Join(dir, c.name)); err != nil {
			t.Error(err)
		}
	}
	return o
}

// conclude makes the report.
func conclude(t *testing.T, s subject, outcomes map[string]outcome) {
	rows, err := readRows()
	text := report(s, rows, outcomes)
	if s.given || testing.Verbose() {
		finalReport = text
	}
	if *keep != "" {
		err = errors.Join(err, os.MkdirAll(*keep, 0o700), os.WriteFile(filepath.Join(*keep, "report.txt"), []byte(text), 0o600))
	}
	if err != nil {
		t.Error(err)
	}
	if s.given && !slices.ContainsFunc(trials, func(c trial) bool { return outcomes[c.name].status == holds }) {
		t.Error("no case held")
	}
}
