package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/safefile"
	"agy-wrap/session"
)

// claims keep other runs away from a conversation.
type claims struct {
	refs     []session.Ref
	releases []func()
	// failure is why one of refs could not be claimed, such as a state folder that
	// cannot be written. That does not keep a run from resuming.
	failure error
}

// take claims what wanted returns. It asks again after each wait, since the run
// before may have started or replaced the conversation.
func (c *claims) take(ctx context.Context, store session.Store, wanted func() []session.Ref, warn func(string)) error {
	for refs := wanted(); !slices.Equal(refs, c.refs); refs = wanted() {
		// Runs that each kept a claim which the other wants would wait for ever.
		if len(c.refs) > len(refs) || !slices.Equal(c.refs, refs[:len(c.refs)]) {
			c.release()
		}
		if len(refs) == 0 {
			return nil
		}
		if err := c.add(ctx, store, refs[len(c.refs)], warn); err != nil {
			return err
		}
	}
	return nil
}

func (c *claims) add(ctx context.Context, store session.Store, ref session.Ref, warn func(string)) error {
	name := cmp.Or(ref.Name, ref.ID)
	wait := effect.Wait{
		Busy: safefile.ErrBusy, Quiet: 30 * time.Second, Long: time.Hour,
		Notice: fmt.Sprintf("waiting for another run to finish with %q", name),
	}
	var release func()
	err := wait.For(ctx, warn, func(limit time.Duration) (err error) {
		release, err = store.Claim(ref, limit)
		return err
	})
	switch {
	case errors.Is(err, safefile.ErrBusy):
		return exit.Failed.Errorf("another run is still using %q; end it, or try again later: %w", name, err)
	case err != nil:
		c.failure = err
	default:
		c.releases = append(c.releases, release)
	}
	c.refs = append(c.refs, ref)
	return nil
}

func (c *claims) release() {
	for _, release := range slices.Backward(c.releases) {
		release()
	}
	*c = claims{}
}
