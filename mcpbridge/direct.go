package mcpbridge

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/mcp/starts"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/rawjson/jsonc"
	"agy-wrap/internal/safefile"
)

const (
	lentPrefix     = "openclaw__"
	journalVersion = 1
)

// ErrBusy reports that another run's servers stayed in the file for the whole
// wait.
var ErrBusy = errors.New("another run in direct mode has not ended")

// A Loan is a run's servers while they are in agy's config. Keep it reachable until
// [Loan.Return]: its lock is what tells a sweep that the run is alive.
type Loan struct {
	// Skipped says which servers agy's format cannot express safely.
	Skipped []error

	file File
	lock *safefile.Lock
}

// A journal is written before a loan and deleted after it. It holds no secret.
type journal struct {
	Version int `json:"version"`
	// Mode is what the config had before it became private.
	Mode fs.FileMode `json:"mode"`
	// Entries maps the names that were added to their fingerprints.
	Entries map[string]string `json:"entries"`
}

// Lend adds servers to the file as openclaw__NAME and makes it private. Where
// the user has a server of that name, ours gets a number. There is one loan at a time:
// after waiting for at most wait, Lend returns [ErrBusy]. It then gives the
// processes that [File.Admit] let in up to ten seconds to read the file.
func (f File) Lend(servers []Server, wait time.Duration) (*Loan, error) {
	lock, err := f.lockLoans(wait)
	if err != nil {
		return nil, err
	}
	loan := &Loan{file: f, lock: lock}
	_, err = os.Lstat(f.startsPath())
	firstLoan := err != nil
	if err := errors.Join(f.undoLoan(), os.MkdirAll(f.startsPath(), 0o700)); err != nil {
		lock.Release()
		return nil, err
	}
	if firstLoan {
		starts.AwaitUnnoted(lock.Path())
	}
	servers = slices.DeleteFunc(slices.Clone(servers), func(s Server) bool {
		if (s.IncludeTools != nil && len(s.IncludeTools) == 0) || slices.Contains(s.ExcludeTools, "*") {
			return true // agy might read an empty list as no limit.
		}
		if s.sse {
			loan.Skipped = append(loan.Skipped, fmt.Errorf("server %q is left out: only the relay speaks the SSE transport", s.Name))
			return true
		}
		wild := strings.Contains(strings.Join(slices.Concat(s.IncludeTools, s.ExcludeTools), ""), "*")
		if wild {
			loan.Skipped = append(loan.Skipped, fmt.Errorf("server %q is left out: only the relay can match its tools against a * pattern", s.Name))
		}
		return wild
	})
	if len(servers) == 0 {
		return loan, nil
	}
	starts.Folder(f.startsPath()).Await()
	if _, err := f.edit(func(doc *jsonc.Doc, mode *fs.FileMode) error { return f.lend(doc, mode, servers) }); err != nil {
		// The config was not written, so there is nothing to remember.
		_ = os.Remove(f.journalPath())
		lock.Release()
		return nil, err
	}
	return loan, nil
}

// Admit is for a process that is about to start agy without a loan, and must
// not show it another's servers. It waits for at most wait until there is no
// loan, or returns [ErrBusy], and holds back the next one while agy starts. If
// the file has never had a loan, that costs one failed stat.
func (f File) Admit(wait time.Duration) error {
	if _, err := os.Lstat(f.startsPath()); err != nil {
		return nil //nolint:nilerr // Lend makes the folder before it writes a server.
	}
	lock, err := f.lockLoans(wait)
	if err != nil {
		if _, noLoan := os.Lstat(f.journalPath()); noLoan != nil && !errors.Is(err, ErrBusy) {
			return nil //nolint:nilerr // Where no lock can be had, no loan can begin.
		}
		return err
	}
	defer lock.Release()
	return errors.Join(f.undoLoan(), starts.Folder(f.startsPath()).Note())
}

func (f File) lockLoans(wait time.Duration) (*safefile.Lock, error) {
	lock, err := f.lock("turn", wait)
	if errors.Is(err, safefile.ErrBusy) {
		return nil, fmt.Errorf("%s: %w", f.Path, ErrBusy)
	}
	return lock, err
}

func (f File) lend(doc *jsonc.Doc, mode *fs.FileMode, servers []Server) error {
	record := journal{Version: journalVersion, Mode: *mode, Entries: make(map[string]string)}
	for _, s := range slices.Backward(servers) {
		name := lentPrefix + strings.ToValidUTF8(s.Name, "_")
		for n, base := 2, name; doc.Get(serversKey, name) != nil; n++ {
			name = fmt.Sprintf("%s_%d", base, n)
		}
		if err := doc.Add(serversKey, name, string(translate(s))); err != nil {
			return err
		}
		record.Entries[name] = fingerprint(doc.Root.NonNull(serversKey, name))
	}
	*mode = privateMode
	return f.writeJournal(record)
}

// translate returns a server in agy's format.
func translate(s Server) json.RawMessage {
	set := func(tools []string) []string { return slices.Compact(slices.Sorted(slices.Values(tools))) }
	entry := rawjson.ParseObject(rawjson.Encode(struct {
		Command       string            `json:"command,omitempty"`
		Args          []string          `json:"args,omitempty"`
		Cwd           string            `json:"cwd,omitempty"`
		Env           map[string]string `json:"env,omitempty"`
		ServerURL     string            `json:"serverUrl,omitempty"`
		Headers       map[string]string `json:"headers,omitempty"`
		EnabledTools  []string          `json:"enabledTools,omitempty"`
		DisabledTools []string          `json:"disabledTools,omitempty"`
	}{s.Command, s.Args, s.Cwd, s.Env, s.URL, s.Headers, set(s.IncludeTools), set(s.ExcludeTools)}))
	for _, member := range s.forAgy {
		entry = entry.With(member.Name, member.Value)
	}
	for _, name := range s.Eager {
		tools := entry.Object("tools")
		entry = entry.With("tools", tools.With(name, tools.Object(name).With("eager", true)))
	}
	return entry.JSON()
}

// fingerprint identifies an entry by where it leads. That survives agy's
// rewriting of the file, but not a user's putting another server in its place.
func fingerprint(entry *jsonc.Value) string {
	address, ok := entry.Get("serverUrl").Text()
	if !ok {
		address, _ = entry.Get("url").Text()
	}
	command, _ := entry.Get("command").Text()
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", address, command, entry.Get("args").StringList()))
	return hex.EncodeToString(sum[:16])
}

// Return takes the servers out again, restores the file's mode and lets the
// next loan begin. If it fails, [File.Sweep] finishes the job later.
func (l *Loan) Return() error {
	if l.lock == nil {
		return nil
	}
	defer func() {
		l.lock.Release()
		l.lock = nil
	}()
	return l.file.undoLoan()
}

// Abandoned reports whether a run ended without returning its loan. When
// there is no loan, that costs one failed stat.
func (f File) Abandoned() bool {
	lock, _ := f.lockAbandoned()
	lock.Release()
	return lock != nil
}

// Sweep returns an abandoned loan. It never touches that of a live run.
func (f File) Sweep() error {
	lock, err := f.lockAbandoned()
	if lock == nil {
		return err
	}
	defer lock.Release()
	return f.undoLoan()
}

// lockAbandoned takes the lock of loans if there is a journal whose run is gone.
func (f File) lockAbandoned() (*safefile.Lock, error) {
	if _, err := os.Lstat(f.journalPath()); err != nil {
		return nil, nil //nolint:nilerr // No journal to be seen, so nothing to sweep.
	}
	lock, err := f.lock("turn", 0)
	if errors.Is(err, safefile.ErrBusy) {
		return nil, nil
	}
	return lock, err
}

// undoLoan undoes what the journal records. The caller holds the lock of loans.
func (f File) undoLoan() error {
	data, err := safefile.Read(f.journalPath(), maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// A journal that was cut short comes from before the config was touched.
	if json.Valid(data) {
		var record journal
		if err := json.Unmarshal(data, &record); err != nil || record.Version != journalVersion {
			return fmt.Errorf("%s is in a format that this release cannot read; upgrade, or delete it and the %s servers", f.journalPath(), lentPrefix)
		}
		if _, err := f.edit(record.undo); err != nil {
			return err
		}
	}
	return os.Remove(f.journalPath())
}

func (j journal) undo(doc *jsonc.Doc, mode *fs.FileMode) error {
	adopted := false
	for name, ours := range j.Entries {
		if entry := doc.Root.NonNull(serversKey, name); entry == nil {
			continue
		} else if fingerprint(entry) != ours {
			adopted = true // It may still hold the token, so the file stays private.
		} else if err := doc.Remove(serversKey, name); err != nil {
			return err
		}
	}
	if *mode == privateMode && !adopted && doc.Data != nil {
		*mode = j.Mode.Perm()
	}
	return nil
}

// journalPath is beside the link and not its target, so that looking for the
// journal takes one system call.
func (f File) journalPath() string { return safefile.Sibling(f.Path, "journal") }

func (f File) startsPath() string { return safefile.Sibling(f.Path, "starts") }

// writeJournal writes in place: a kill must not leave a temporary file that no
// journal leads to.
func (f File) writeJournal(j journal) error {
	file, err := os.OpenFile(f.journalPath(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, privateMode)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(j), file.Sync(), file.Close())
}
