package safefile

import "context"

// Await returns what use does, or the cause of ctx if that ends first. An open or a read of a
// pipe cannot be stopped, so use is then left behind, and nothing that it writes to may be used again.
func Await[T any](ctx context.Context, use func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = use()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}
