package catalog

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
)

// longestLine bounds a line of a transcript or of the history.
const longestLine = 64 << 20

// transcriptPaths returns the full transcript and the one with long fields cut.
func transcriptPaths(root, id string) [2]string {
	logs := datadir.Logs(root, id)
	return [2]string{filepath.Join(logs, "transcript_full.jsonl"), filepath.Join(logs, "transcript.jsonl")}
}

func hasTranscript(root, id string) bool {
	var e entry
	paths := transcriptPaths(root, id)
	return e.note(paths[0], SourceTranscript) || e.note(paths[1], SourceTranscript)
}

// eachLine calls parse on the lines of a JSONL file, which need not exist. Bad
// lines are skipped and make one error. A last line that only lacks its end is
// not bad: agy is still writing it.
func eachLine(path string, parse func([]byte) error) error {
	return eachLastLine(path, math.MaxInt64, parse)
}

// eachLastLine is [eachLine] for the last tailBytes of the file.
func eachLastLine(path string, tailBytes int64, parse func([]byte) error) error {
	info, err := datadir.Regular(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := f.Seek(max(info.Size()-tailBytes, 0), io.SeekStart); err != nil {
		return err
	}
	return parseLines(path, f, parse)
}

func parseLines(name string, r io.Reader, parse func([]byte) error) error {
	ended := false
	lines := bufio.NewScanner(text.NewReader(r))
	lines.Buffer(make([]byte, 64<<10), longestLine)
	split := text.LineSplitter()
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n, line, err := split(data, atEOF)
		ended = n > 0 && data[n-1] == '\n'
		return n, line, err
	})
	bad, firstBad, number := 0, 0, 1
	for ; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		err := rawjson.CheckItems(line)
		if err == nil {
			err = parse(line)
		}
		if err != nil && (ended || !unfinished(line)) {
			bad, firstBad = bad+1, cmp.Or(firstBad, number)
		}
	}
	err := lines.Err()
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s: stopped at line %d, which is longer than %d bytes", name, number, longestLine)
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case bad == 1:
		return fmt.Errorf("%s: skipped line %d, which is damaged", name, firstBad)
	case bad > 1:
		return fmt.Errorf("%s: skipped %d damaged lines, the first being line %d", name, bad, firstBad)
	}
	return nil
}

// unfinished reports whether data is the start of a JSON object.
func unfinished(data []byte) bool {
	return data[0] == '{' && errors.Is(json.NewDecoder(bytes.NewReader(data)).Decode(&struct{}{}), io.ErrUnexpectedEOF)
}

type line struct {
	Index     json.Number `json:"step_index"`
	Source    string      `json:"source"`
	Type      string      `json:"type"`
	Status    string      `json:"status"`
	Created   string      `json:"created_at"`
	Content   string      `json:"content"`
	Thinking  string      `json:"thinking"`
	Error     string      `json:"error"`
	Model     string      `json:"model"`
	Input     json.Number `json:"input_tokens"`
	CacheRead json.Number `json:"cache_read_tokens"`
	Output    json.Number `json:"output_tokens"`
	Calls     []struct {
		Name string          `json:"name"`
		Args json.RawMessage `json:"args"`
	} `json:"tool_calls"`
}

// parseLine reads a line of the full transcript, or of the short one.
func parseLine(data []byte, short bool) (step, error) {
	var l line
	// A field that changes its type in a later agy must not cost the line.
	err := json.Unmarshal(data, &l)
	index := whole(l.Index)
	if index < 0 || l.Type == "" {
		return step{}, errors.Join(errors.New("not a step"), err)
	}
	s := step{index: int(index), status: parseStatus(l.Status), text: l.Content, modelID: l.Model}
	if t, err := time.Parse(time.RFC3339, l.Created); err == nil && t.Unix() > 0 && t.UTC().Year() <= 9999 {
		s.time = t.UTC()
	}
	if usage := (Usage{Input: count(whole(l.Input)), CacheRead: count(whole(l.CacheRead)), Output: count(whole(l.Output))}); usage != (Usage{}) {
		s.usage = &usage
	}
	switch l.Type {
	case "USER_INPUT":
		s.role = RoleUser
		s.text, s.model = parseRequest(l.Content)
	case "PLANNER_RESPONSE":
		s.role, s.thinking, s.problem = RoleAssistant, l.Thinking, l.Error
		for _, c := range l.Calls {
			if short {
				c.Args = decodeTwice(c.Args)
			}
			s.calls = append(s.calls, call{name: c.Name, args: string(c.Args)})
		}
	case "CHECKPOINT":
		parseCheckpoint(&s)
	case "ERROR_MESSAGE":
		s.role, s.text = RoleError, withProblem(withoutTimes(s.text), l.Error)
	case "SYSTEM_MESSAGE":
		s.role, s.text = RoleNotice, withProblem(systemText(s.text), l.Error)
	case "EPHEMERAL_MESSAGE", "CONVERSATION_HISTORY", "DIRECTORY_RULES", "KNOWLEDGE_ARTIFACTS", "KNOWLEDGE_GENERATION",
		"KI_INSERTION", "SUGGESTED_RESPONSES", "FINISH", "DUMMY":
		s.text = ""
	default:
		s.text = withProblem(withoutTimes(s.text), l.Error)
		if l.Source == "MODEL" || l.Type == "GENERIC" {
			s.role, s.typeName = RoleTool, strings.ToLower(l.Type)
		} else {
			s.role, s.text = RoleNotice, cmp.Or(s.text, "(a step of type "+l.Type+")")
		}
	}
	return s, nil
}

// whole returns -1 for a number that is absent or out of range. It takes one in
// quotes too, which is how protobuf writes 64 bits as JSON.
func whole(n json.Number) int64 {
	if n == "" {
		return -1
	}
	f, err := n.Float64()
	if err != nil || f < 0 || f > math.MaxInt32 {
		return -1
	}
	return int64(f)
}

func parseStatus(name string) int64 {
	switch name {
	case "PENDING", "RUNNING", "GENERATING", "WAITING", "QUEUED":
		return statusRunning
	case "ERROR", "INVALID", "CANCELED", "INTERRUPTED":
		return statusError
	case "CLEARED":
		return statusCleared
	}
	return statusDone
}

// between returns what stands between the first opening and the last closing,
// so that a text which quotes either comes through whole, and what follows.
func between(s, opening, closing string) (inner, after string) {
	_, rest, found := strings.Cut(s, opening)
	end := strings.LastIndex(rest, closing)
	if !found || end < 0 {
		return s, ""
	}
	return rest[:end], rest[end+len(closing):]
}

// parseRequest returns what the user typed, and the model if they changed it.
func parseRequest(content string) (typed, model string) {
	typed, after := between(content, "<USER_REQUEST>\n", "\n</USER_REQUEST>")
	_, change, _ := strings.Cut(after, "`Model Selection` from ")
	_, change, _ = strings.Cut(change, " to ")
	model, _, _ = strings.Cut(firstLine(change)+" ", ". ")
	return typed, strings.TrimSpace(model)
}

func systemText(content string) string {
	inner, _ := between(content, "<SYSTEM_MESSAGE>\n", "\n</SYSTEM_MESSAGE>")
	return inner
}

// parseCheckpoint tells a compaction from a title, though both claim that history
// was cut. A title has no summary, or in the older form is checkpoint 0.
func parseCheckpoint(s *step) {
	if !strings.HasPrefix(s.text, "{{ CHECKPOINT ") {
		summarized, found := withSummary(s.text)
		switch {
		case !found && strings.HasPrefix(s.text, "# Resuming from a compaction"):
			s.unsure = true
		case s.text != "" && s.status == statusDone:
			summary, _ := between(summarized, "<summary>", "</summary>")
			s.role, s.text = RoleCompaction, strings.TrimSpace(summary)
		}
		return
	}
	_, objective, _ := strings.Cut(s.text, "# USER Objective:")
	s.title, s.unsure = firstLine(objective), true
	if !strings.HasPrefix(s.text, "{{ CHECKPOINT 0 ") {
		s.role = RoleCompaction
	}
}

// withSummary returns the part of a checkpoint that has its summary, or else all of it.
// The summary stands before or after the list of requests, which may quote its tag.
func withSummary(checkpoint string) (part string, found bool) {
	own, requests, _ := strings.Cut(checkpoint, "\n# User Requests\n")
	if strings.Contains(own, "<summary>") {
		if !strings.Contains(own, "</summary>") { // The summary has that heading itself.
			return checkpoint, true
		}
		return own, true
	}
	at := strings.LastIndex(requests, "\n<summary>")
	if at >= 0 && (strings.HasSuffix(strings.TrimSpace(requests), "</summary>") || strings.Contains(requests[:at], ". /compact")) {
		return requests[at:], true
	}
	return checkpoint, false
}

// withoutTimes removes the time lines that open a tool's output, once or twice.
func withoutTimes(content string) string {
	rest := content
	for _, label := range [...]string{"Created At: ", "Completed At: "} {
		if strings.HasPrefix(rest, label) {
			_, rest, _ = strings.Cut(rest, "\n")
		}
	}
	if len(rest) == len(content) {
		return content
	}
	return withoutTimePair(strings.TrimPrefix(rest, "\n"))
}

// withoutTimePair takes only both lines with their times, since an output may itself
// begin with such words.
func withoutTimePair(content string) string {
	rest := content
	for _, label := range [...]string{"Created At: ", "Completed At: "} {
		labelled, found := strings.CutPrefix(rest, label)
		if !found {
			return content
		}
		var stamp string
		stamp, rest, _ = strings.Cut(labelled, "\n")
		if _, err := time.Parse(time.RFC3339, stamp); err != nil {
			return content
		}
	}
	return strings.TrimPrefix(rest, "\n")
}

// decodeTwice undoes the short transcript's habit of writing each argument as
// JSON inside a string. One that was cut in the middle stays a string.
func decodeTwice(args json.RawMessage) json.RawMessage {
	var fields map[string]json.RawMessage
	if json.Unmarshal(args, &fields) != nil || fields == nil {
		return args
	}
	for key, value := range fields {
		var inner string
		if json.Unmarshal(value, &inner) == nil && json.Valid([]byte(inner)) {
			fields[key] = json.RawMessage(inner)
		}
	}
	return rawjson.Encode(fields)
}

// leadingIndex reads a line's index without parsing the rest of it.
func leadingIndex(data []byte) (index int, ok bool) {
	rest, found := bytes.CutPrefix(data, []byte(`{"step_index":`))
	digits, _, _ := bytes.Cut(rest, []byte(","))
	if !found {
		return 0, false
	}
	index, err := strconv.Atoi(string(digits))
	return index, err == nil
}

// A branch is the steps of a transcript that no rewind has abandoned.
type branch struct {
	steps   map[int]step
	highest int
}

// add takes the next line. Lines come out of order and repeat, the later one
// winning; a new prompt at an old index is a rewind.
func (b *branch) add(s step) {
	old, repeated := b.steps[s.index]
	if s.role == RoleUser && s.index < b.highest && (!old.time.Equal(s.time) || old.text != s.text) {
		maps.DeleteFunc(b.steps, func(i int, o step) bool { return i > s.index && (repeated || o.time.Before(s.time)) })
	}
	b.steps[s.index], b.highest = s, max(b.highest, s.index)
}

// transcriptSteps returns a conversation as its transcripts have it. Either may
// lack lines that the other has.
func transcriptSteps(root, id string) (steps []step, warnings []error) {
	return transcriptTail(root, id, math.MaxInt64)
}

// transcriptTail is [transcriptSteps] for the last tailBytes of each transcript.
func transcriptTail(root, id string, tailBytes int64) (steps []step, warnings []error) {
	full, short := branch{steps: map[int]step{}}, branch{steps: map[int]step{}}
	for i, b := range [...]*branch{&full, &short} {
		err := eachLastLine(transcriptPaths(root, id)[i], tailBytes, func(data []byte) error {
			s, err := parseLine(data, b == &short)
			if err == nil {
				b.add(s)
			}
			return err
		})
		if err != nil {
			warnings = append(warnings, err)
		}
	}
	maps.Copy(short.steps, full.steps)
	return slices.SortedFunc(maps.Values(short.steps), byIndex), warnings
}

func byIndex(a, b step) int { return cmp.Compare(a.index, b.index) }
