package turn

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// An errorReport is the JSON of an AGY_ERROR line.
type errorReport struct {
	ShortError string `json:"short_error"`
	Status     string `json:"status"`
	Reason     string `json:"reason"`
	Retryable  bool   `json:"retryable"`
	Code       int    `json:"error_code"`
	CodeKind   string `json:"code_kind"`
}

// httpStatus returns the status of the request that failed, or 0.
func (r *errorReport) httpStatus() int {
	if r.CodeKind != "http" {
		return 0
	}
	return r.Code
}

// stderrFacts are the lines on agy's stderr that bear on a verdict.
type stderrFacts struct {
	report      *errorReport
	errorLine   string
	timeout     string
	denied      string // the permissions
	killedTasks string
	// daemons counts the tasks that were meant to run until agy's end.
	daemons int
	signIn  bool
	// waitingSince is when agy began to wait for its background tasks.
	waitingSince time.Time
}

func (m stderrFacts) reportsTimeout() bool {
	return m.report != nil && m.report.Reason == "print_timeout"
}

func (m *stderrFacts) read(line string) {
	line = strings.TrimSpace(line)
	lower := strings.ToLower(line)
	switch {
	case strings.HasPrefix(line, "AGY_ERROR:"):
		m.report = &errorReport{}
		_ = json.Unmarshal([]byte(line[len("AGY_ERROR:"):]), m.report) // Every field is optional.
	case strings.HasPrefix(lower, "[agy] print timeout"):
		m.timeout = line[len("[agy] "):]
	case isSignInPrompt([]byte(line)):
		m.signIn = true
	case strings.HasPrefix(lower, "error:"):
		m.errorLine = strings.TrimSpace(line[len("error:"):])
	case strings.Contains(line, "GEMINI_API_KEY environment variable is not set"):
		m.errorLine = line
	case strings.HasPrefix(lower, "flag") || strings.HasPrefix(lower, "invalid value") || strings.HasPrefix(lower, "authentication"):
		m.errorLine = cmp.Or(m.errorLine, line)
	case strings.Contains(lower, "no output produced") && strings.Contains(lower, "auto-denied"):
		_, permissions, _ := strings.Cut(line, "required the ")
		permissions, _, _ = strings.Cut(permissions, " permission")
		m.denied = cmp.Or(strings.ReplaceAll(permissions, `"`, ""), "a permission")
	case strings.Contains(lower, "background task(s) on exit"):
		m.killedTasks = line
	case strings.Contains(lower, "daemon task(s) on exit"):
		_, _ = fmt.Sscanf(lower, "terminating %d", &m.daemons) // Without a count, none is excused.
	case strings.Contains(lower, "root agent idle; waiting"):
		m.waitingSince = time.Now()
	}
}

const signInReason = "agy asks to sign in; run agy by hand once to do that"

func isSignInPrompt(line []byte) bool {
	return bytes.HasPrefix(line, []byte("Authentication required. Please visit")) || bytes.HasPrefix(line, []byte("Waiting for authentication"))
}

// A stderrScanner passes agy's stderr on unchanged, and keeps its facts.
type stderrScanner struct {
	mu    sync.Mutex
	found stderrFacts
	// news is signalled after each read, and done is closed at the end.
	news chan struct{}
	done chan struct{}
}

// scanStderr starts to copy from to to, which may be nil.
func scanStderr(from io.Reader, to io.Writer) *stderrScanner {
	s := &stderrScanner{news: make(chan struct{}, 1), done: make(chan struct{})}
	go s.copy(from, cmp.Or(to, io.Discard))
	return s
}

func (s *stderrScanner) copy(from io.Reader, to io.Writer) {
	defer close(s.done)
	const longestLine = 64 << 10
	var line []byte
	buf := make([]byte, 32<<10)
	for {
		n, err := from.Read(buf)
		for piece := range bytes.Lines(buf[:n]) {
			line = append(line, piece[:min(len(piece), longestLine-len(line))]...)
			if piece[len(piece)-1] == '\n' {
				s.read(line)
				line = line[:0]
			}
		}
		// A sign-in prompt waits without ending its line.
		if err != nil || isSignInPrompt(line) {
			s.read(line)
		}
		_, _ = to.Write(buf[:n]) // A broken stderr is no reason to fail the turn.
		select {
		case s.news <- struct{}{}:
		default:
		}
		if err != nil {
			return
		}
	}
}

func (s *stderrScanner) read(line []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found.read(string(line))
}

// facts returns what stderr has shown since the last call of forget.
func (s *stderrScanner) facts() stderrFacts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.found
}

func (s *stderrScanner) forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found = stderrFacts{}
}
