package turn

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/text"
)

// logWindow is how much of each end of a log is read.
const logWindow = 64 << 10

// A runLog finds what one agy process writes to its log.
type runLog struct {
	// file is the caller's --log-file. Without one, the log is somewhere in dir.
	file, dir string
	startedAt time.Time
	// oldFile held oldSize bytes before agy started. Runs that start in the same
	// second share a log.
	oldFile string
	oldSize int64
}

// findLog must be called just before agy starts.
func findLog(home agy.Home, file string, now time.Time) runLog {
	l := runLog{file: file, dir: home.Logs(), startedAt: now}
	l.oldFile = cmp.Or(file, filepath.Join(l.dir, now.Format("cli-20060102_150405.log")))
	if info, err := os.Stat(l.oldFile); err == nil {
		l.oldSize = info.Size()
	}
	return l
}

// cause returns the last line that explains a stall or a silent failure, or "".
func (l runLog) cause(conversation string) string {
	for _, line := range slices.Backward(strings.Split(l.read(conversation), "\n")) {
		for _, mark := range []string{"MCP: ", "agent executor error", "Individual quota", "RESOURCE_EXHAUSTED", "credits balance"} {
			at := strings.Index(line, mark)
			if at < 0 || (mark == "MCP: " && !strings.Contains(line, "still connecting")) {
				continue
			}
			return text.Head(strings.TrimSpace(line[at:]), 500)
		}
	}
	return ""
}

// read returns this run's log. Parallel runs write beside it, so it must name the
// conversation or be the only one that has changed.
func (l runLog) read(conversation string) string {
	if l.file != "" {
		return string(l.readEnds(l.file))
	}
	entries, _ := os.ReadDir(l.dir)
	var logs [][]byte
	for _, e := range entries {
		// File times are coarser than the clock.
		info, err := e.Info()
		if err != nil || !info.Mode().IsRegular() || info.ModTime().Before(l.startedAt.Add(-20*time.Millisecond)) {
			continue
		}
		data := l.readEnds(filepath.Join(l.dir, e.Name()))
		if conversation != "" && bytes.Contains(data, []byte(conversation)) {
			return string(data)
		}
		logs = append(logs, data)
	}
	if len(logs) == 1 {
		return string(logs[0])
	}
	return ""
}

// readEnds returns the start and the end of what this run may have written to path.
func (l runLog) readEnds(path string) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	var start int64
	if path == l.oldFile && l.oldSize <= info.Size() {
		start = l.oldSize
	}
	tail := io.NewSectionReader(f, max(info.Size()-logWindow, start+logWindow), logWindow)
	data, _ := io.ReadAll(io.MultiReader(io.NewSectionReader(f, start, logWindow), tail))
	return data
}
