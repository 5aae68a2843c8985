package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"agy-wrap/internal/datadir"
)

// A Task is a command that a conversation left running in the background.
type Task struct {
	// Index is the step that began it.
	Index   int    `json:"index"`
	Command string `json:"command"`
	// State is "running", "done" or "failed" as that step has it, or "unknown".
	// After agy was killed a step stays running until the next resume.
	State   string    `json:"state"`
	Path    string    `json:"path"`
	Bytes   int64     `json:"bytes"`
	Updated time.Time `json:"updated"`
	// Tail is the last 2 KiB of its output.
	Tail string `json:"tail"`
}

// Tasks returns a conversation's background tasks, in the order they began.
func (c Catalog) Tasks(id string) ([]Task, error) {
	steps, err := one(c, id, (*reader).steps)
	if err != nil {
		return nil, err
	}
	tools := map[int]Item{}
	for _, item := range items(steps) {
		if item.Tool != nil {
			tools[item.Index] = item
		}
	}
	tasks := []Task{}
	dir := datadir.Generated(c.Root, id, "tasks")
	for _, file := range c.files(dir) {
		index, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(file.Name(), "task-"), ".log"))
		if err != nil {
			continue
		}
		t := Task{Index: index, State: "unknown", Path: filepath.Join(dir, file.Name()), Bytes: file.Size(), Updated: file.ModTime().UTC()}
		if item, ok := tools[index]; ok {
			var args struct{ CommandLine string }
			_ = json.Unmarshal(item.Tool.Args, &args) // Other tools start tasks too.
			t.Command, t.State = cmp.Or(args.CommandLine, item.Tool.Name), "done"
			if item.Running {
				t.State = "running"
			} else if item.Tool.Failed {
				t.State = "failed"
			}
		}
		t.Tail, err = tail(t.Path, t.Bytes)
		c.warn(err)
		tasks = append(tasks, t)
	}
	slices.SortFunc(tasks, func(a, b Task) int { return cmp.Compare(a.Index, b.Index) })
	return tasks, nil
}

func tail(path string, size int64) (string, error) {
	const length = 2 << 10
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.NewSectionReader(f, max(size-length, 0), length))
	return strings.ToValidUTF8(string(data), ""), err
}

// files returns the regular files of a folder that need not exist. Links are
// left out: the model writes here, and could point one anywhere.
func (c Catalog) files(dir string) (files []fs.FileInfo) {
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(dir)
	c.warn(err)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && info.Mode().IsRegular() && !strings.HasPrefix(e.Name(), ".") {
			files = append(files, info)
		}
	}
	return files
}

// An Artifact is a file that belongs to a conversation rather than to its workspace.
type Artifact struct {
	Name string `json:"name"`
	// Kind is "artifact" for a plan or other document, "generated" for media
	// that the model made, and "uploaded" for the user's.
	Kind    string    `json:"kind"`
	Path    string    `json:"path"`
	Bytes   int64     `json:"bytes"`
	Updated time.Time `json:"updated"`
	Summary string    `json:"summary,omitempty"`
}

// Artifacts returns a conversation's artifacts, newest first, without their
// earlier versions.
func (c Catalog) Artifacts(id string) ([]Artifact, error) {
	if _, err := c.entry(id); err != nil {
		return nil, err
	}
	artifacts := []Artifact{}
	for _, place := range [...]struct{ dir, kind string }{
		{".", "artifact"}, {"artifacts", "artifact"}, {".tempmediaStorage", "generated"}, {".user_uploaded", "uploaded"},
	} {
		dir := filepath.Join(datadir.Brain(c.Root, id), place.dir)
		for _, file := range c.files(dir) {
			name := file.Name()
			if strings.HasSuffix(name, ".metadata.json") || strings.HasSuffix(strings.TrimRight(name, ".0123456789"), ".resolved") {
				continue
			}
			path := filepath.Join(dir, name)
			var metadata struct{ Summary string }
			if err := datadir.ReadJSON(path+".metadata.json", maxSmallBytes, &metadata); !errors.Is(err, fs.ErrNotExist) {
				c.warn(err)
			}
			artifacts = append(artifacts, Artifact{name, place.kind, path, file.Size(), file.ModTime().UTC(), metadata.Summary})
		}
	}
	slices.SortStableFunc(artifacts, func(a, b Artifact) int { return b.Updated.Compare(a.Updated) })
	return artifacts, nil
}

// A Subagent is a conversation that another one started.
type Subagent struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Type  string `json:"type"`
	Role  string `json:"role"`
	State string `json:"state"`
	// Index is the parent's step that started it.
	Index *int `json:"index"`
	// Steps is nil if the subagent's own conversation is gone.
	Steps *int `json:"steps"`
}

// Subagents returns the subagents that a conversation started. agy records
// them in three places, none of them in all versions: the parent's tool calls,
// files beside its transcript, and each subagent's own database.
func (c Catalog) Subagents(ctx context.Context, id string) ([]Subagent, error) {
	c = c.warningOnce()
	parent, err := c.Read(id)
	if err != nil {
		return nil, err
	}
	subagents := []Subagent{}
	find := func(child string) *Subagent {
		i := slices.IndexFunc(subagents, func(s Subagent) bool { return s.ID == child })
		if i < 0 {
			i, subagents = len(subagents), append(subagents, Subagent{ID: child})
		}
		return &subagents[i]
	}
	for _, item := range parent.Items {
		for _, s := range invoked(item) {
			*find(s.ID) = s
		}
	}
	dir := datadir.Generated(c.Root, id, "subagents")
	for _, file := range c.files(dir) {
		var record struct {
			SubagentDescriptor descriptor
			State              string
			SpawnStepIndex     *int
		}
		if child, ok := strings.CutSuffix(file.Name(), ".json"); ok && ValidID(child) {
			c.warn(datadir.ReadJSON(filepath.Join(dir, file.Name()), maxSmallBytes, &record))
			s, d := find(child), record.SubagentDescriptor
			s.Type, s.Role, s.Index = cmp.Or(d.TypeName, s.Type), cmp.Or(d.Role, s.Role), cmp.Or(record.SpawnStepIndex, s.Index)
			s.State = strings.ToLower(strings.TrimPrefix(record.State, "SUBAGENT_STATE_"))
		}
	}
	later, err := c.List(ctx, Filter{Since: parent.Created, Subagents: true})
	for _, child := range slices.Backward(later) {
		if child.Parent == id || slices.ContainsFunc(subagents, func(s Subagent) bool { return s.ID == child.ID }) {
			s := find(child.ID)
			s.Title, s.Steps = child.Title, new(child.Steps)
		}
	}
	return subagents, err
}

type descriptor struct{ TypeName, Role string }

// invoked returns the subagents whose ids stand in the result of a tool call.
func invoked(item Item) (subagents []Subagent) {
	if item.Tool == nil || item.Tool.Name != "invoke_subagent" {
		return nil
	}
	var args struct {
		descriptor
		Subagents []descriptor
	}
	_ = json.Unmarshal(item.Tool.Args, &args) // The ids are worth having without these.
	// An old step has the bare id for its result.
	const uuid = 36
	if output := item.Tool.Output; len(output) == uuid && ValidID(output) {
		return []Subagent{{ID: output, Type: args.TypeName, Role: args.Role, Index: new(item.Index)}}
	}
	for i, rest := range strings.Split(item.Tool.Output, `"conversationId"`)[1:] {
		_, rest, _ = strings.Cut(rest, `"`)
		id, _, _ := strings.Cut(rest, `"`)
		d := args.descriptor
		if i < len(args.Subagents) {
			d = args.Subagents[i]
		}
		if ValidID(id) {
			subagents = append(subagents, Subagent{ID: id, Type: d.TypeName, Role: d.Role, Index: new(item.Index)})
		}
	}
	return subagents
}
