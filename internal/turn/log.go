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
	// named says that the caller chose the file.
	named bool
	// oldFile held oldSize bytes before the open turn.
	oldFile string
	oldSize int64
	// mixed says that the lines of earlier turns cannot be told from the open one's.
	mixed bool
}

// findLog must be called just before agy starts.
func findLog(home agy.Home, file string, now time.Time) runLog {
	l := runLog{file: file, named: file != "", dir: home.Logs(), startedAt: now}
	l.skip(cmp.Or(file, filepath.Join(l.dir, now.Format("cli-20060102_150405.log"))))
	return l
}

// skipSoFar makes the log begin anew, for the next turn of the process.
func (l *runLog) skipSoFar(conversation string) {
	l.file = l.find(conversation)
	l.mixed = l.file == ""
	l.skip(l.file)
}

func (l *runLog) skip(path string) {
	if info, err := os.Stat(path); err == nil {
		l.oldFile, l.oldSize = path, info.Size()
	}
}

// showsNetworkFailure tells a sign-in that could not be renewed from one that is
// gone, for which agy prints the same. The log of a parallel run is as good a witness.
func (l *runLog) showsNetworkFailure() bool {
	return slices.ContainsFunc(l.candidates(), func(path string) bool {
		return bytes.Contains(l.readEnds(path), []byte("token refresh failed due to network error"))
	})
}

// cause returns the last line that explains a stall or a silent failure, or "".
func (l *runLog) cause(conversation string) string {
	path := l.find(conversation)
	if l.mixed || (!l.named && isShared(path)) {
		return ""
	}
	lines := strings.Split(string(l.readEnds(path)), "\n")
	for _, line := range slices.Backward(lines) {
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

// isShared reports whether several runs have written to a log. agy names a log after the
// second of its start, and a line does not say which process wrote it.
func isShared(path string) bool {
	return bytes.Count(new(runLog).readEnds(path), []byte("Starting language server process")) > 1
}

// find returns the path of this run's log, or "". Parallel runs write beside it, so
// it must name the conversation or be the only one that has changed.
func (l *runLog) find(conversation string) string {
	paths := l.candidates()
	if len(paths) == 1 {
		return paths[0]
	}
	for _, path := range paths {
		if conversation != "" && bytes.Contains(l.readEnds(path), []byte(conversation)) {
			return path
		}
	}
	return ""
}

// candidates returns the logs that this run may have written to.
func (l *runLog) candidates() (paths []string) {
	if l.file != "" {
		return []string{l.file}
	}
	entries, _ := os.ReadDir(l.dir)
	for _, e := range entries {
		// File times are coarser than the clock.
		info, err := e.Info()
		if err == nil && info.Mode().IsRegular() && info.ModTime().After(l.startedAt.Add(-20*time.Millisecond)) {
			paths = append(paths, filepath.Join(l.dir, e.Name()))
		}
	}
	return paths
}

// readEnds returns the start and the end of what this run may have written to path.
func (l *runLog) readEnds(path string) []byte {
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
