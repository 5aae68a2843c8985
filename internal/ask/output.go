package ask

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"agy-wrap/internal/effect"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/note"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/text"
)

// An Output is the file of -o. As an effect, it proves that it can be written. Its errors
// leave the file's name to [Line.Named].
type Output struct {
	// path is where the links of its name led before the turn.
	path string
	// old is nil if there is no such file yet.
	old  fs.FileInfo
	mode fs.FileMode
	// isLink says that path is a link in the checkout, which is replaced and not followed.
	isLink bool
	// stream is set for a pipe or a device, which is written to and not replaced.
	stream *os.File
}

// OutputFile returns the name of -o, or "" if that is none or stands for stdout.
func (l Line) OutputFile() string {
	if l.Output == "" || l.Output == "-" {
		return ""
	}
	named, _ := os.Stat(l.Output)
	stdout, _ := os.Stdout.Stat()
	if os.SameFile(named, stdout) {
		return ""
	}
	return l.Output
}

// Named returns err with the file of -o before it, so that the errors of a batch can be told apart.
func (l Line) Named(err error) error {
	if err == nil || l.OutputFile() == "" {
		return err
	}
	return fmt.Errorf("%s: %w", text.Line(l.Output), err)
}

// Skips reports whether --skip-existing leaves nothing to do.
func (l Line) Skips() (bool, error) {
	if !l.SkipExisting {
		return false, nil
	}
	info, err := os.Stat(l.Output)
	if l.OutputFile() == "" || (err == nil && !info.Mode().IsRegular()) {
		return false, errors.New("--skip-existing needs -o with a plain file, other than stdout")
	}
	return err == nil, nil
}

// PlanOutput looks at the file called name, and changes nothing.
func PlanOutput(name string) (*Output, error) {
	o := &Output{path: name}
	switch link, isFile := plantedLink(name); {
	case isFile:
		o.path, o.isLink = link, true
		return o, nil
	case link != "":
		return nil, o.refuse(fmt.Errorf("%s is a link, which could have come with the checkout; name the folder that it leads to", link))
	}
	var err error
	o.old, err = os.Stat(name)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, o.refuse(err)
	case os.IsPathSeparator(name[len(name)-1]) || (o.old != nil && o.old.IsDir()):
		return nil, o.refuse(errors.New("it is a folder"))
	case o.isStream():
		return o, nil
	}
	o.path, err = safefile.Resolve(name)
	if err != nil {
		return nil, o.refuse(err)
	}
	if _, err := os.Stat(filepath.Dir(o.path)); err != nil {
		return nil, o.refuse(fmt.Errorf("there is no folder %s", filepath.Dir(o.path)))
	}
	return o, nil
}

// isStream also holds for the file that stderr goes to, which /dev/stderr leads to.
func (o *Output) isStream() bool {
	stderr, _ := os.Stderr.Stat()
	return o.old != nil && (!o.old.Mode().IsRegular() || os.SameFile(o.old, stderr))
}

func (o *Output) refuse(err error) error { return exit.Usage.Wrap(o.explain(err)) }

func (o *Output) explain(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write the answer there: %w", err)
}

// Describe says where the answer would go.
func (o *Output) Describe() note.Change {
	return note.Change{What: "write the answer to " + o.path + " if the turn succeeds", Why: "-o names it"}
}

// Apply finds what would keep the answer from being written, before quota is spent.
func (o *Output) Apply(ctx context.Context, run *effect.Run) error {
	if o.isLink {
		run.Warnf("the answer replaces the link %s, which could have come with the checkout; to write its target, name that", o.path)
	}
	if o.old != nil {
		// Opening a named pipe waits for its reader.
		f, err := safefile.Await(ctx, func() (*os.File, error) { return os.OpenFile(o.path, os.O_WRONLY|os.O_APPEND, 0) })
		if err != nil {
			return o.refuse(err)
		}
		if o.isStream() {
			o.stream = f
			return nil
		}
		f.Close()
	}
	// The trial also shows the mode that the umask gives a new file.
	trial := safefile.Sibling(o.path, "tmp") + rand.Text()[:10]
	f, err := os.OpenFile(trial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return o.refuse(err)
	}
	defer os.Remove(trial)
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return o.refuse(err)
	}
	if o.old != nil {
		info = o.old
	}
	o.mode = info.Mode().Perm()
	return nil
}

// Write stores the answer. [Output.Apply] must have succeeded.
func (o *Output) Write(answer string) error {
	if err := o.write(answer); err != nil {
		return o.explain(err)
	}
	return nil
}

func (o *Output) write(answer string) error {
	if o.stream != nil {
		_, err := o.stream.WriteString(answer)
		return errors.Join(err, o.stream.Close())
	}
	if o.isLink && resolvesToItself(filepath.Dir(o.path)) {
		_ = os.Remove(o.path) // One that stays is refused below.
	}
	// A link made during the turn would let a confined agy choose what is written.
	path, err := safefile.Resolve(o.path)
	_, missing := os.Stat(filepath.Dir(o.path))
	switch {
	case err != nil || missing != nil:
		return errors.Join(err, missing)
	case path != o.path:
		return fmt.Errorf("a link that was made during the turn leads it to %s", path)
	}
	return safefile.Write(path, []byte(answer), o.mode)
}

func resolvesToItself(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && resolved == path
}
