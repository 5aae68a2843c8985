package launch

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// HideEnvironment keeps other processes from reading the environment with which this
// one was started. It wipes what /proc/PID/environ shows, and closes the process's
// memory to all but root. Go has its own copy, so [os.Environ] stays as it is.
func HideEnvironment() error {
	err := wipeEnvironment()
	// Without /proc there is nothing to read, and only root can read a closed process's.
	if err != nil && !errors.Is(err, fs.ErrNotExist) && os.Geteuid() == 0 {
		return err
	}
	return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

func wipeEnvironment() error {
	stat, err := os.ReadFile("/proc/self/stat")
	if err != nil {
		return err
	}
	// env_start and env_end are the fields 50 and 51. The third follows the name.
	const startField = 50 - 3
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	var start, end int64
	if len(fields) > startField+1 {
		start, _ = strconv.ParseInt(fields[startField], 10, 64)
		end, _ = strconv.ParseInt(fields[startField+1], 10, 64)
	}
	if start <= 0 || end < start {
		return errors.New("/proc/self/stat does not say where the environment lies")
	}
	// It lies on the first stack, which is ours to write. /proc/self/mem is not, under confinement.
	clear(unsafe.Slice((*byte)(unsafe.Add(nil, start)), end-start))
	return nil
}
