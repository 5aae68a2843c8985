package catalog

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/text"
)

// sideFiles are the files in which agy says something of many conversations.
// Each is read once, and only when it is needed.
type sideFiles struct {
	root string
	// only, if set, is the one conversation that will be asked about.
	only    string
	cached  func() map[string]cachedSummary
	history func() history

	mu       sync.Mutex
	warnings []error
}

func newSideFiles(root, only string) *sideFiles {
	s := &sideFiles{root: root, only: only}
	s.cached, s.history = sync.OnceValue(s.readSummaries), sync.OnceValue(s.readHistory)
	return s
}

func (s *sideFiles) warn(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.warnings = append(s.warnings, err)
	}
}

type cachedSummary struct {
	title, preview, workspace, parent string
	steps                             int
}

func (s *sideFiles) readSummaries() map[string]cachedSummary {
	query := "SELECT conversation_id, title, substr(preview, 1, 200), workspace_uris, parent_conversation_id, step_count FROM conversation_summaries"
	var args []driver.Value
	if s.only != "" {
		query, args = query+" WHERE conversation_id = ?", []driver.Value{s.only}
	}
	summaries := map[string]cachedSummary{}
	s.warn(withDatabase(datadir.Summaries(s.root), func(db *database) error {
		for r, err := range db.rows(query, args...) {
			if err != nil {
				return err
			}
			var uris []string
			if json.Unmarshal([]byte(r.text(3)), &uris) != nil {
				uris = []string{r.text(3)} // A bare URI occurs too.
			}
			summaries[r.text(0)] = cachedSummary{r.text(1), r.text(2), uriPath(append(uris, "")[0]), r.text(4), int(r.int(5))}
		}
		return nil
	}))
	return summaries
}

// history tells in which folder conversations were held.
type history struct {
	workspaces map[string]string
	// openers holds first prompts, which are recorded before there is an id.
	openers map[string][]historyLine
}

type historyLine struct {
	Display   string `json:"display"`
	Millis    int64  `json:"timestamp"`
	Workspace string `json:"workspace"`
	ID        string `json:"conversationId"`
}

func (s *sideFiles) readHistory() history {
	h := history{map[string]string{}, map[string][]historyLine{}}
	s.warn(eachLine(datadir.History(s.root), func(data []byte) error {
		var l historyLine
		if err := json.Unmarshal(data, &l); err != nil {
			return err
		}
		if l.ID == "" {
			typed := text.Comparable(l.Display)
			h.openers[typed] = append(h.openers[typed], l)
		} else if h.workspaces[l.ID] == "" {
			h.workspaces[l.ID] = l.Workspace
		}
		return nil
	}))
	last, err := datadir.Latest(s.root)
	s.warn(err)
	for dir, id := range last {
		if h.workspaces[id] == "" {
			h.workspaces[id] = dir
		}
	}
	return h
}

func (h history) workspace(id string, first step) string {
	if dir := h.workspaces[id]; dir != "" {
		return dir
	}
	const lag = 30 * time.Second // from pressing Enter to the stored step
	lines := h.openers[text.Comparable(first.text)]
	if i := slices.IndexFunc(lines, func(l historyLine) bool { return first.time.Sub(time.UnixMilli(l.Millis)).Abs() < lag }); i >= 0 {
		return lines[i].Workspace
	}
	return ""
}

// maxSmallBytes limits an annotation or a JSON file.
const maxSmallBytes = 16 << 20

// renamed returns the title that the user gave a conversation, if any.
func (r *reader) renamed() string {
	data, err := datadir.ReadFile(datadir.Annotation(r.side.root, r.id), maxSmallBytes)
	if !errors.Is(err, fs.ErrNotExist) {
		r.warn(err)
	}
	return annotatedTitle(string(data))
}

// annotatedTitle finds the field title in text protobuf, whose strings are
// escaped as Go's are but for \'.
func annotatedTitle(text string) string {
	for {
		start := strings.IndexAny(text, `"'`)
		if start < 0 {
			return ""
		}
		label := strings.Fields(strings.ReplaceAll(text[:start], ":", " "))
		quote, rest := text[start], text[start+1:]
		var value []byte
		for rest != "" && rest[0] != quote {
			if strings.HasPrefix(rest, `\'`) || strings.HasPrefix(rest, `\"`) {
				value, rest = append(value, rest[1]), rest[2:]
				continue
			}
			char, multibyte, tail, err := strconv.UnquoteChar(rest, quote)
			if err != nil {
				return ""
			}
			rest = tail
			if multibyte {
				value = append(value, string(char)...)
			} else {
				value = append(value, byte(char))
			}
		}
		if rest == "" {
			return ""
		} else if len(label) > 0 && label[len(label)-1] == "title" {
			return string(value)
		}
		text = rest[1:]
	}
}

// uriPath returns the path of a file URI, and anything else as it is.
func uriPath(uri string) string {
	path, ok := strings.CutPrefix(uri, "file://")
	if !ok {
		return uri
	}
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	if len(path) > 2 && path[0] == '/' && path[2] == ':' { // a Windows drive
		path = strings.ToUpper(path[1:2]) + path[2:]
	}
	return filepath.FromSlash(path)
}

// Agent returns the name of the custom agent with which a conversation began, and
// which it keeps when it is resumed. It returns "" if agy has recorded none.
func Agent(root, id string) (name string, err error) {
	err = withDatabase(datadir.Summaries(root), func(db *database) error {
		r, err := db.first("SELECT agent_name FROM conversation_summaries WHERE conversation_id = ?", id)
		if r != nil {
			name = r.text(0)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return name, err
}
