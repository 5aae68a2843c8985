package thread

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"agy-wrap/internal/safefile"
	"agy-wrap/internal/thread/ondisk"
	"agy-wrap/session"
)

// byID returns the references to these conversations.
func byID(ids ...string) []session.Ref {
	refs := make([]session.Ref, len(ids))
	for i, id := range ids {
		refs[i].ID = id
	}
	return refs
}

func heldError(ref session.Ref) error {
	if ref.Name != "" {
		return fmt.Errorf("session %q %w", ref.Name, ondisk.ErrInUse)
	}
	return fmt.Errorf("conversation %s %w", ref.ID, ondisk.ErrInUse)
}

// whileHolding runs change while no run with any of these state folders has one of refs.
// If one has, the error matches [ondisk.ErrInUse].
func whileHolding(states []string, refs []session.Ref, change func() error) error {
	for i, state := range states {
		for _, ref := range refs {
			release, err := session.Store{Dir: state}.Claim(ref, 0)
			switch {
			case errors.Is(err, safefile.ErrBusy):
				return heldError(ref)
			case err == nil:
				defer release() //nolint:gocritic // All are held until the change is made.
			case i == 0:
				return err // In another folder that cannot be written, no run holds anything.
			}
		}
	}
	return change()
}

// isHeld reports whether a run holds the conversation. It creates no file.
func isHeld(states []string, id string) bool {
	for _, state := range states {
		_, err := os.Stat(filepath.Join(state, session.ClaimsFile))
		if err == nil && errors.Is(whileHolding([]string{state}, byID(id), func() error { return nil }), ondisk.ErrInUse) {
			return true
		}
	}
	return false
}
