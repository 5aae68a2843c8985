package thread

import (
	"errors"
	"io/fs"
	"testing"
	"time"

	"agy-wrap/internal/thread/ondisk"
)

func TestADeletionWaitsOnlyForAReader(t *testing.T) {
	for _, c := range []struct {
		limit   time.Duration
		results []error
	}{
		{time.Minute, []error{ondisk.ErrInUse, ondisk.ErrInUse, nil}},
		{time.Minute, []error{fs.ErrPermission}},
		{0, []error{ondisk.ErrInUse}},
	} {
		tries := 0
		err := whileInUse(c.limit, func() error {
			tries++
			return c.results[tries-1]
		})
		if tries != len(c.results) || !errors.Is(err, c.results[tries-1]) {
			t.Errorf("%v: got %v after %d tries", c, err, tries)
		}
	}
}
