package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/test/agysim/store"
)

// A message is on its way from one conversation to another.
type message struct{ sender, text string }

func (m message) String() string {
	return fmt.Sprintf("[Message] timestamp=%s sender=%s priority=MESSAGE_PRIORITY_HIGH content=%s", time.Now().UTC().Format(time.RFC3339), m.sender, m.text)
}

// A team is the subagents of a session whose model is an endpoint's. Each is a session too.
type team struct {
	parent  *session // nil: this is no subagent
	members []*session
	inbox   []message
}

// hire creates the subagents that a call of invoke_subagent lists. They work once this model is idle.
func (t *turn) hire(arguments json.RawMessage) (*subagentInfo, error) {
	var call struct {
		Subagents []struct{ TypeName, Role, Prompt string }
	}
	_ = json.Unmarshal(arguments, &call) // a call of another shape starts none
	info := &subagentInfo{}
	for _, wanted := range call.Subagents {
		options := store.Options{Parent: t.conversation.ID, Workspace: t.commandDir(), Model: store.Model(t.model)}
		if t.knobs.broken("subagent-parent") {
			options.Parent = ""
		}
		conversation, err := store.Create(t.dataDir(), options)
		if err != nil {
			return nil, err
		}
		t.team.members = append(t.team.members, &session{
			sim: t.sim, model: t.model, logPath: t.logPath, servers: t.servers, hookSets: t.hookSets, conversation: conversation,
			team: team{parent: t.session, inbox: []message{{t.conversation.ID, wanted.Prompt}}},
		})
		info.Subagents = append(info.Subagents, subagent{
			Type: wanted.TypeName, Role: wanted.Role, Prompt: wanted.Prompt, Conversation: conversation.ID,
			Log: store.FileURI(store.TranscriptPath(t.dataDir(), conversation.ID)), Workspaces: []string{store.FileURI(t.commandDir())},
		})
	}
	return info, nil
}

// sendMessage writes to a subagent, or to the parent of one.
func (t *turn) sendMessage(recipient, text string) (string, error) {
	for _, to := range append(slices.Clone(t.team.members), t.team.parent) {
		if to == nil || to.conversation.ID != recipient {
			continue
		}
		if to == t.team.parent || !t.knobs.broken("wake-subagent") {
			to.team.inbox = append(to.team.inbox, message{t.conversation.ID, text})
		}
		return "The message has been sent.", nil
	}
	return "", fmt.Errorf("unknown recipient %q", recipient)
}

// awaitWork is for an idle model. It lets the background task and the subagents finish, and
// reports whether the model has been told something new.
func (t *turn) awaitWork() (bool, error) {
	if t.task != nil && t.knobs.broken("running-tool") {
		t.releaseStream()
	}
	if t.task != nil {
		t.noteIdle()
		select {
		case <-t.task.ended:
			return true, t.deliverReport()
		case <-t.ctx.Done():
			return false, context.Cause(t.ctx)
		}
	}
	for _, member := range t.team.members {
		if err := member.work(t.ctx); err != nil {
			return false, err
		}
	}
	return t.readInbox()
}

// work has a subagent act on its messages, of which the first is its prompt.
func (s *session) work(ctx context.Context) error {
	t := &turn{session: s, ctx: ctx}
	if s.history.turns == 0 {
		t.prompt, s.team.inbox = s.team.inbox[0].text, s.team.inbox[1:]
		s.contents = []content{userRequest(t.prompt)}
		if err := t.save(store.User(t.prompt)); err != nil {
			return err
		}
	} else if woken, err := t.readInbox(); !woken || err != nil {
		return err
	}
	return t.runModel()
}

func (t *turn) readInbox() (told bool, err error) {
	var texts []string
	for _, m := range t.team.inbox {
		if t.knobs.broken("report-sender") {
			m.sender = "system"
		}
		texts = append(texts, m.String())
	}
	t.team.inbox = nil
	if texts != nil && t.knobs.broken("report-each") {
		texts = []string{strings.Join(texts, "\n")}
	}
	for _, text := range texts {
		err = errors.Join(err, t.notify(store.System(text), "system_message"))
	}
	return texts != nil, err
}

// dismiss closes the subagents' conversations.
func (t team) dismiss() (err error) {
	for _, member := range t.members {
		err = errors.Join(err, member.team.dismiss(), member.conversation.Close())
	}
	return err
}
