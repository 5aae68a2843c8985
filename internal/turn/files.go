package turn

import (
	"bytes"
	"path/filepath"
	"slices"

	"agy-wrap/internal/agy"
)

// promptFiles are the files that a prompt tells the model to open.
type promptFiles struct {
	// message is the path of the one that holds the message, or "".
	message string
	// unopened are the paths that no tool has opened yet.
	unopened []string
	// opening has those that each running tool was given, by step.
	opening map[int][]string
}

func filesOf(t Turn) promptFiles {
	f := promptFiles{message: t.MustOpen, unopened: slices.Clone(t.Images), opening: map[int][]string{}}
	if t.MustOpen != "" {
		f.unopened = slices.Insert(f.unopened, 0, t.MustOpen)
	}
	if t.Prior.shown != nil {
		f.unopened = slices.Clone(t.Prior.shown.unopened)
	}
	return f
}

// add takes in a step. Any tool opens a file if it succeeds, and was given the file's
// name and its folder's, in whatever form of path.
func (f *promptFiles) add(step *agy.Step) {
	if len(f.unopened) == 0 || !step.IsTool() {
		return
	}
	names := func(path string) bool { return bytes.Contains(step.Tool.Parameters, []byte(filepath.Base(path))) }
	for _, path := range f.unopened {
		if names(path) && names(filepath.Dir(path)) {
			f.opening[step.Index] = append(f.opening[step.Index], path)
		}
	}
	if step.State == agy.Done && step.Tool.Error == "" {
		f.unopened = slices.DeleteFunc(f.unopened, func(path string) bool { return slices.Contains(f.opening[step.Index], path) })
	}
}

// unread describes the first file that no tool has opened, or returns "".
func (f *promptFiles) unread() string {
	switch {
	case len(f.unopened) == 0:
		return ""
	case f.unopened[0] == f.message:
		return "the file that held the message"
	}
	return "the attached " + filepath.Base(f.unopened[0])
}
