//go:build unix

package release

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// The bytes on which runs of 2b00d79 held a write lock of fcntl, as /proc/locks showed
// them. Such a run may still be going after an upgrade.
const (
	// In claims-v1, with the files of stored/2b00d79/names.
	gardenNameByte  = 1288398655
	unusedNameByte  = 906574207
	gardenIDByte    = 1876758588
	oldGardenIDByte = 553880852
	// In ephemeral-v1.lock, by the run of stored/2b00d79/ephemeral.
	ephemeralRunByte = 1224512207
)

// releasedClaims has, for each way to a conversation, the bytes that a run holds.
var releasedClaims = map[string][]int64{
	"--session=garden":              {gardenNameByte, gardenIDByte},
	"--session=unused":              {unusedNameByte},
	"--conversation=" + gardenID:    {gardenIDByte},
	"--conversation=" + oldGardenID: {oldGardenIDByte, gardenIDByte},
	"--continue":                    {gardenIDByte},
}

// lock locks a byte of a file in the state folder, as the release does. It reports
// false if another process holds that byte.
func (u *user) lock(name string, offset int64) (unlock func(), locked bool) {
	u.t.Helper()
	file, err := os.OpenFile(u.state(name), os.O_RDWR, 0)
	check(u.t, err)
	unlock = func() { _ = file.Close() }
	u.t.Cleanup(unlock)
	err = syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK, Start: offset, Len: 1})
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EACCES) {
		return unlock, false
	}
	check(u.t, err)
	return unlock, true
}

// hold is lock for a byte that must be free.
func (u *user) hold(name string, offset int64) (unlock func()) {
	u.t.Helper()
	unlock, locked := u.lock(name, offset)
	if !locked {
		u.t.Fatalf("byte %d of %s is taken", offset, name)
	}
	return unlock
}

func TestRunExcludesAReleasedRun(t *testing.T) {
	t.Parallel()
	for flag, offsets := range releasedClaims {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			u := userWith(t, "stored/2b00d79/names")
			cmd := u.command(flag, "-p", "sim: ready; wait-file go")
			stderr, err := cmd.StderrPipe()
			check(t, err)
			check(t, cmd.Start())
			for lines := bufio.NewScanner(stderr); !strings.Contains(lines.Text(), "agysim: ready"); {
				if !lines.Scan() {
					t.Fatalf("the run ended before its turn: %v", cmd.Wait())
				}
			}
			for _, offset := range offsets {
				if _, locked := u.lock("claims-v1", offset); locked {
					t.Errorf("the run leaves byte %d free", offset)
				}
			}
			writeFile(t, filepath.Join(u.work, "go"), "")
			_, err = io.Copy(t.Output(), stderr)
			check(t, errors.Join(err, cmd.Wait()))
		})
	}
}

func TestRunWaitsForAReleasedRun(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--session=garden", "--session=unused", "--conversation=" + gardenID} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			u := userWith(t, "stored/2b00d79/names")
			unlock := u.hold("claims-v1", releasedClaims[flag][0])
			cmd := u.command(flag, "-p", "The waiting turn.")
			cmd.Stderr = t.Output()
			check(t, cmd.Start())
			// A run says nothing as it begins to wait. One that did not wait would be
			// ahead of these, which must not wait.
			for range 3 {
				u.run("--session=other", "-p", "Hello.")
			}
			wantLacks(t, "agy's turns during the claim", u.recorded("turns.jsonl"), "The waiting turn.")
			unlock()
			check(t, cmd.Wait())
			wantContains(t, "agy's turns after the claim", u.recorded("turns.jsonl"), "The waiting turn.")
		})
	}
}

func TestPruneSparesWhatAReleasedRunHolds(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/2b00d79/names")
	prune := []string{"sessions", "prune", "--before", "0s", "--yes"}
	unlock := u.hold("claims-v1", oldGardenIDByte)
	u.run(prune...)
	wantContains(t, "agy's files", u.agysFiles(), oldGardenID+".db")
	unlock()
	u.run(prune...)
	wantLacks(t, "agy's files", u.agysFiles(), oldGardenID+".db")
}

func TestLivingEphemeralRunOfTheReleaseIsSpared(t *testing.T) {
	t.Parallel()
	u := userWith(t, "stored/2b00d79/ephemeral")
	unlock := u.hold("ephemeral-v1.lock", ephemeralRunByte)
	u.run("models")
	wantContains(t, "agy's files", u.agysFiles(), ephemeralID+".db")
	unlock()
	u.run("models")
	wantLacks(t, "agy's files", u.agysFiles(), ephemeralID)
}
