package policy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"agy-wrap/internal/launch"
	"agy-wrap/internal/rawjson"
)

// NotApproved opens what the model is told of a call that the approval command refused.
const NotApproved = "the user's approval command did not allow this call"

// ask runs the user's program, and returns nil only if it exits with 0 in time.
// The program stays in agy's process group, where it can ask on the terminal.
func (g *Gate) ask(ctx context.Context, c call) error {
	var message map[string]json.RawMessage
	if err := json.Unmarshal(c.whole, &message); err != nil {
		return err
	}
	// A program that searches its input must not find the prompt's words there.
	delete(message, "lastUserInput")

	ctx, cancel := context.WithTimeoutCause(ctx, g.Wait, fmt.Errorf("no answer within %s", g.Wait))
	defer cancel()
	ctx, orphaned := context.WithCancelCause(ctx)
	defer orphaned(nil)
	go watchParent(ctx, orphaned)

	command, err := launch.Shell(g.Command)
	if err != nil {
		return fmt.Errorf("%s: %w", NotApproved, err)
	}
	var stdout, stderr head
	stdin := bytes.NewReader(append(rawjson.Encode(message), '\n'))
	launch.AdoptOrphans()
	command.Dir = g.Dir
	child, err := launch.Start(command, launch.Streams{In: stdin, Out: &stdout, Err: &stderr})
	if err != nil {
		return fmt.Errorf("%s: %w", NotApproved, err)
	}
	select {
	case <-child.Done():
	case <-ctx.Done():
		child.KillTree()
	}
	status := child.Wait()
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("%s: %w", NotApproved, context.Cause(ctx))
	case status.OK():
		return nil
	}
	said := strings.TrimSpace(stdout.text() + "\n" + stderr.text())
	return fmt.Errorf("%s: %s", NotApproved, cmp.Or(said, status.String()))
}

// watchParent ends the question once there is no agy to hear the answer.
func watchParent(ctx context.Context, cancel context.CancelCauseFunc) {
	ticker := time.NewTicker(200 * time.Millisecond)
	defer ticker.Stop()
	gone := launch.WatchAncestors()
	for !gone() {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
	cancel(errors.New("agy has ended"))
}

// head keeps the start of an output, which is the reason for the model.
type head struct{ data []byte }

func (h *head) Write(p []byte) (int, error) {
	const longest = 2000
	h.data = append(h.data, p[:min(len(p), longest-len(h.data))]...)
	return len(p), nil
}

func (h *head) text() string { return strings.TrimSpace(strings.ToValidUTF8(string(h.data), "")) }
