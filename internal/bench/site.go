package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"agy-wrap/internal/datadir"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/test/agysim/store"
	"agy-wrap/internal/test/testkit"
	"agy-wrap/session"
)

// spare is the session name of a conversation that a command may move or delete.
const spare = "spare"

// A site is a home in which everything that a command reads is in proportion to size.
type site struct {
	customer
	// size counts its ordinary conversations, its session names, and the sections of a long answer.
	size int
	// subject is the id of its one long conversation.
	subject string
}

// steps is the length of the subject.
func (s site) steps() int { return 10 * s.size }

// parts counts the subject's tasks, and also its artifacts and its subagents.
func (s site) parts() int { return s.size / 2 }

func (s site) conversationCount() int { return s.size + 1 + s.parts() }

func (s site) needles() int { return needlesIn(s.size) }

func (s site) picture() string { return filepath.Join(s.Work, "picture.png") }

func (s site) spareWorkspace() string { return filepath.Join(s.Work, spare) }

func (s site) names() session.Store { return session.Store{Dir: s.Env.StateDir()} }

func newSite(binaries testkit.Binaries, size int) (site, error) {
	c, err := newCustomer(binaries)
	if err != nil {
		return site{}, err
	}
	// A setup must find none of the user's own hosts.
	c.Env = c.Env.With("PATH", binaries.Dir+":/usr/bin:/bin")
	s := site{customer: c, size: size}
	if err := generate(s.Data(), size); err != nil {
		return s, err
	}
	for i, id := range s.conversations() {
		if err := s.names().Bind(session.Ref{Name: fmt.Sprint("name-", i)}, session.Target{ID: id}); err != nil {
			return s, err
		}
	}
	if s.subject, err = generateLong(s.Data(), s.steps()); err != nil {
		return s, err
	}
	files := []stage.File{{Path: s.picture(), Data: []byte("\x89PNG\r\n\x1a\n\x00\xff")}}
	for i := range s.parts() {
		const toolStep = 3
		task := filepath.Join(datadir.Generated(s.Data(), s.subject, "tasks"), fmt.Sprintf("task-%d.log", stepsPerTurn*i+toolStep))
		plan := filepath.Join(datadir.Brain(s.Data(), s.subject), fmt.Sprintf("plan-%d.md", i))
		files = append(files, stage.File{Path: task, Data: []byte("ok\n")}, stage.File{Path: plan, Data: []byte("# Plan\n")})
		options := store.Options{Created: time.Now().Add(-23 * time.Hour), Parent: s.subject}
		if _, err := store.Write(s.Data(), options, store.User("Look into it."), store.Reply("Done.", store.Usage{Input: 1000})); err != nil {
			return s, err
		}
	}
	return s, stage.Write(files)
}

// addSpare stores a conversation of one turn, and names it [spare].
func (s site) addSpare() error {
	if err := s.addUnnamedSpare(); err != nil {
		return err
	}
	return s.names().Bind(session.Ref{Name: spare}, session.Target{ID: s.Recorded(spare)})
}

// addUnnamedSpare records the id, for [site.spareIsGone].
func (s site) addUnnamedSpare() error {
	options := store.Options{Created: time.Now().Add(-time.Hour), Workspace: s.spareWorkspace()}
	id, err := store.Write(s.Data(), options, turn(rand.New(rand.NewPCG(3, 0)), 8000, 0)...)
	return errors.Join(err, os.WriteFile(filepath.Join(s.Record, spare), []byte(id), 0o600))
}

// spareIsGone checks that the latest spare has left agy's folder, and that the subject has not.
func (s site) spareIsGone([]byte) error {
	if _, err := os.Stat(store.Path(s.Data(), s.Recorded(spare))); err == nil {
		return errors.New("the conversation is still there")
	}
	_, err := os.Stat(store.Path(s.Data(), s.subject))
	return err
}

// setLongAnswer has the next turn answer in Markdown, with one table in each section.
func (s site) setLongAnswer() error {
	r := rand.New(rand.NewPCG(4, 0))
	var script strings.Builder
	for i := range s.size {
		section := fmt.Sprintf("## Part %d\n\n%s\n\n- **One** `thing`\n- [Another](./a.go)\n\n```go\nfunc main() {}\n```\n\n| Name | Meaning |\n|---|---|\n| a | b |\n\n", i, prose(r, 550))
		fmt.Fprintf(&script, "partial %s; ", strings.ReplaceAll(section, "\n", `\n`))
	}
	return s.setService("next: " + script.String() + "say The end.\n")
}

// run runs a command that prepares another.
func (s site) run(args ...string) error {
	out, err := s.Run("", args...)
	if err == nil && out.Code != 0 {
		err = fmt.Errorf("%q exited %d: %s", args, out.Code, out.Stderr)
	}
	return err
}
