// Package stdin looks at standard input without reading it, and replaces it for
// the program that is started next.
package stdin

import (
	"io"
	"io/fs"
	"os"
	"time"
)

// A State is what a read would find.
type State int

// The states of an input.
const (
	// Unknown is a terminal, the null device, or anything else that cannot be asked.
	Unknown State = iota
	// HasData means that a read returns at least one byte at once.
	HasData
	// Ended means that a read returns the end of the input.
	Ended
	// Silent is a pipe or socket that is open, and has nothing to read yet.
	Silent
)

// Await waits for r's first byte or its end, for limit at most. It consumes nothing.
func Await(r io.Reader, limit time.Duration) State {
	f, info := stat(r)
	switch {
	case info == nil:
		return Unknown
	case info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) != 0:
		return awaitStream(f, time.Now().Add(limit))
	case !info.Mode().IsRegular():
		return Unknown
	}
	offset, err := f.Seek(0, io.SeekCurrent)
	switch {
	case err != nil:
		return Unknown
	case offset < info.Size():
		return HasData
	}
	return Ended
}

// IsPipe reports whether r is a pipe, such as a shell makes. On Unix, Node.js
// gives its children sockets instead.
func IsPipe(r io.Reader) bool {
	_, info := stat(r)
	return info != nil && info.Mode()&fs.ModeNamedPipe != 0
}

// FromCommand reports whether r is known to be a pipe from a running command, as after
// a shell's |. The pipe that a host holds open for its child is none.
func FromCommand(r io.Reader) bool {
	_, info := stat(r)
	return info != nil && info.Mode()&fs.ModeNamedPipe != 0 && isCommandsOutput(info)
}

// stat returns a nil FileInfo unless r is an open file.
func stat(r io.Reader) (*os.File, fs.FileInfo) {
	f, ok := r.(*os.File)
	if !ok {
		return nil, nil
	}
	info, _ := f.Stat()
	return f, info
}
