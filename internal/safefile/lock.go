package safefile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// ErrBusy reports that another process held a lock for the whole wait.
var ErrBusy = errors.New("held by another process")

// A Lock is an exclusive lock that the system releases when its process dies
// or execs, so it cannot get stuck. Keep the value reachable: the garbage
// collector releases it too.
type Lock struct{ file *os.File }

// Acquire locks the file at path, creating it and its folder if need be. It
// waits for at most wait; with 0 it tries once.
func Acquire(path string, wait time.Duration) (*Lock, error) {
	f, err := openLockFile(path)
	if err != nil {
		return nil, err
	}
	if err := whileBusy(wait, func() error { return tryLock(f) }); err != nil {
		_ = f.Close()
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return &Lock{f}, nil
}

func openLockFile(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
}

// whileBusy calls try until it returns anything but ErrBusy, or wait is over. It
// polls, because a blocking lock cannot be given a deadline.
func whileBusy(wait time.Duration, try func() error) error {
	return Retry(wait, func(err error) bool { return errors.Is(err, ErrBusy) }, try)
}

// Path returns the path of the locked file.
func (l *Lock) Path() string { return l.file.Name() }

// Release unlocks. It does nothing to a nil or released lock. The file stays,
// since deleting it would let two processes lock different files of one name.
func (l *Lock) Release() {
	if l != nil {
		_ = l.file.Close()
	}
}
