package safefile

import (
	"fmt"
	"os"
	"time"
)

// heldWait is how long another program may keep a file open. Windows neither
// replaces nor removes a file meanwhile, and virus scanners open every new one.
const heldWait = 5 * time.Second

// Rename is [os.Rename] that waits for other programs to close the files.
func Rename(from, to string) error {
	return whileHeld(mayBeOpen, func() error { return os.Rename(from, to) })
}

// RemoveIf removes the file at path once other programs have closed it, unless
// check, which is given that path, returns an error.
func RemoveIf(path string, check func(path string) error) error {
	return whileHeld(mayBeOpen, func() error {
		if err := check(path); err != nil {
			return err
		}
		return os.Remove(path)
	})
}

// whileHeld calls try for as long as held says so of its error, up to heldWait.
func whileHeld(held func(error) bool, try func() error) error {
	err := Retry(heldWait, held, try)
	if held(err) {
		return fmt.Errorf("%w (another program may have it open)", err)
	}
	return err
}

// Retry calls try for as long as again says so of its error, up to limit.
func Retry(limit time.Duration, again func(error) bool, try func() error) error {
	const longestPause = 20 * time.Millisecond
	deadline := time.Now().Add(limit)
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		err := try()
		if !again(err) || !time.Now().Before(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}
