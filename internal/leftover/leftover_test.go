package leftover

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
)

func TestDeadVisitsFreeEntriesUnderTheirLocks(t *testing.T) {
	var events []string
	tryLock := func(name string) (func(), error) {
		if name == "live" {
			return nil, errors.New("busy")
		}
		return func() { events = append(events, "release "+name) }, nil
	}
	for name := range Dead([]string{"a", "live", "b", "c"}, tryLock) {
		events = append(events, "visit "+name)
		if name == "b" {
			break
		}
	}
	if want := []string{"visit a", "release a", "visit b", "release b"}; !slices.Equal(events, want) {
		t.Errorf("got %q, want %q", events, want)
	}
}

func TestOwnerEnded(t *testing.T) {
	const noProcess = 1<<30 - 4
	for name, want := range map[string]bool{
		fmt.Sprint("run-", noProcess, ".a"):   true,
		fmt.Sprint("run-", os.Getpid(), ".a"): false,
		fmt.Sprint("run-", noProcess, "-a"):   false,
		fmt.Sprint(noProcess, ".a"):           false,
	} {
		if OwnerEnded(name, "run-", ".") != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}
