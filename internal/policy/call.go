package policy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/safefile"
)

// maxCallBytes is as much as one MCP message may have.
const maxCallBytes = 64 << 20

// A call is what agy tells a PreToolUse hook.
type call struct {
	tool string
	args json.RawMessage
	// whole is all of agy's message.
	whole json.RawMessage
}

// awaitCall is [readCall] for at most inputWait, and only until ctx ends.
func awaitCall(ctx context.Context, in io.Reader) (call, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, inputWait, fmt.Errorf("it had not arrived after %s", inputWait))
	defer cancel()
	return safefile.Await(ctx, func() (call, error) { return readCall(in) })
}

// readCall does not wait for the end of its input, which agy may keep open.
func readCall(in io.Reader) (call, error) {
	var c call
	limited := &io.LimitedReader{R: in, N: maxCallBytes}
	dec := json.NewDecoder(limited)
	if err := dec.Decode(&c.whole); err != nil && limited.N == 0 {
		return c, fmt.Errorf("it is larger than the limit of %d MiB", maxCallBytes>>20)
	} else if err != nil {
		return c, err
	}
	if rest, _ := io.ReadAll(dec.Buffered()); len(bytes.TrimSpace(rest)) > 0 {
		return c, errors.New("more text follows it")
	}
	found, err := members(c.whole, "toolCall")
	if err == nil {
		found, err = members(found[0], "name", "args")
	}
	if err != nil {
		return c, err
	}
	c.tool, c.args = rawjson.Text(found[0]), found[1]
	if c.tool == "" {
		return c, errors.New("it names no tool")
	}
	return c, nil
}

// members returns the values of the named members, nil for a missing one. The
// model writes these objects, so a name that is there twice or in another
// spelling is refused: agy might go by the one that was not checked.
func members(data json.RawMessage, names ...string) ([]json.RawMessage, error) {
	all := rawjson.ParseObject(data)
	if all == nil {
		return nil, fmt.Errorf("no object holds %s", names[0])
	}
	values := make([]json.RawMessage, len(names))
	for _, m := range all {
		i := slices.IndexFunc(names, func(name string) bool { return config.SameKey(m.Name, name) })
		if i < 0 {
			continue
		}
		if m.Name != names[i] || values[i] != nil {
			return nil, fmt.Errorf("%s is ambiguous", names[i])
		}
		values[i] = m.Value
	}
	return values, nil
}
