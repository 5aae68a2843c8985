package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/test/agysim/store"
)

// memory is what a conversation carries from one turn to the next, beside its steps.
type memory struct {
	// Structured is the latest structured output, which later results repeat.
	Structured json.RawMessage `json:",omitempty"`
	// Unopened are the files that the model was told to open, in a turn that failed first.
	Unopened []string `json:",omitempty"`
}

func (s *session) memoryPath() string { return filepath.Join(s.brainDir(), "agysim-memory.json") }

func (s *session) recall() (m memory) {
	data, _ := os.ReadFile(s.memoryPath()) // most conversations have none
	_ = json.Unmarshal(data, &m)
	return m
}

func (s *session) remember(m memory) error {
	return errors.Join(os.MkdirAll(s.brainDir(), 0o755), os.WriteFile(s.memoryPath(), jsonLine(m), 0o644))
}

// filesToOpen finds the absolute paths that stand one a line below a request to open them.
func filesToOpen(prompt string) (paths []string) {
	asked := false
	for line := range strings.Lines(prompt) {
		line = strings.TrimSpace(line)
		if asked && filepath.IsAbs(line) {
			paths = append(paths, line)
			continue
		}
		asked = strings.Contains(line, "Open each") || strings.HasSuffix(line, "in this file:")
	}
	return paths
}

// noteFiles adds the files that the prompt names to those that the model has yet to open.
func (t *turn) noteFiles() error {
	t.memory = t.recall()
	named := filesToOpen(t.prompt)
	if len(named) == 0 {
		return nil
	}
	t.memory.Unopened = slices.Compact(slices.Sorted(slices.Values(append(t.memory.Unopened, named...))))
	return t.remember(t.memory)
}

// openFiles reads those files, as a model does before it speaks. Their contents are no part of its answer.
func (t *turn) openFiles() error {
	name, key := "view_file", "AbsolutePath"
	if t.version.from("1.4.3") {
		name, key = "read_file", "Path"
	}
	outputs := t.outputs
	for _, path := range t.memory.Unopened {
		if !exists(path) {
			continue
		}
		args := strings.TrimSpace(string(jsonLine(map[string]string{key: path})))
		if err := t.callTool(store.Call{Name: name, Args: args}); err != nil {
			return err
		}
	}
	t.outputs = outputs
	return t.skipFiles()
}

// skipFiles forgets the files that the model has yet to open.
func (t *turn) skipFiles() error {
	if len(t.memory.Unopened) == 0 {
		return nil
	}
	t.memory.Unopened = nil
	return t.remember(t.memory)
}
