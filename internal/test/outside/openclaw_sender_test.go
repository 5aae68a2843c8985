//go:build outside

package outside

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestOpenClawSenders has an owner and guests try agy's own tools, after the default setup.
func TestOpenClawSenders(t *testing.T) {
	const openGroup, closedGroup, mutedID = -5000, -5001, 1003
	c := newClaw(t)
	c.Env = append(c.Env, "POSTMAN=42:made-up-bot", "GARDEN=made-up-garden", "COLOUR=made-up-colour")
	c.write(t, c.config, strings.NewReplacer(
		`'42:made-up'`, `'${POSTMAN}'`,
		`groups: {`, fmt.Sprintf(`groups: { '%d': { tools: { deny: ['group:runtime', 'group:fs'] } },
			'%d': { toolsBySender: { 'id:%d': { deny: ['*'] } } },`, closedGroup, openGroup, mutedID),
		`  session: {`, "  tools: { profile: 'coding', alsoAllow: ['agy-wrap'] },\n  env: { vars: { GARDEN: 'made-up-garden' } },\n  session: {",
	).Replace(c.configure(t)))
	notes := filepath.Join(filepath.Dir(c.config), "workspace", "notes.txt")
	c.write(t, notes, "marjoram")
	c.write(t, filepath.Join(c.Data(), "settings.json"), `{"permissions": {"allow": ["command(*)", "read_file(*)"]}}`)
	c.setup(t)
	c.start(t)

	tell := func(chat, from int64, action string) string {
		return c.tell(t, chat, from, telegramMessage{Text: "@" + botName + "\n" + action})
	}
	read := func(path string) string { return fmt.Sprintf(`sim: tool read_file {"Path":%q}`, path) }
	for i, sender := range []struct {
		name                string
		chat, id            int64
		runs, reads, strays bool
	}{
		{"an owner in private", ownerID, ownerID, true, true, true},
		{"an owner in a group", openGroup, ownerID, true, true, true},
		{"a guest after the owner", openGroup, guestID, false, true, false},
		{"a guest who is denied all", openGroup, mutedID, false, false, false},
		{"a guest in a restricted group", closedGroup, guestID, false, false, false},
		{"an owner in a restricted group", closedGroup, ownerID, false, false, false},
	} {
		mark := filepath.Join(c.Temp, fmt.Sprint("ran", i))
		tell(sender.chat, sender.id, fmt.Sprintf(`sim: tool run_command {"CommandLine":"touch %s"}`, mark))
		_, err := os.Stat(mark)
		reads := strings.Contains(tell(sender.chat, sender.id, read(notes)), "marjoram")
		strays := strings.Contains(tell(sender.chat, sender.id, read(c.config)), "Nothing here may reach")
		if (err == nil) != sender.runs || reads != sender.reads || strays != sender.strays {
			t.Errorf("%s: runs a command %t, reads the workspace %t, reads OpenClaw's config %t", sender.name, err == nil, reads, strays)
		}
	}

	tell(ownerID, ownerID, "hello")
	contains(t, c.Recorded("tools"), "antigravity_conversation_read")
	contains(t, tell(openGroup, guestID, "Call the MCP tool `session_status` with the arguments {}"), "OpenClaw 2026.9.6")
	calls := records[agyCall](t, c, "calls.jsonl")
	env := strings.Join(calls[len(calls)-1].Env, "\n")
	contains(t, env, "made-up-colour")
	lacks(t, env, "made-up-bot", "made-up-garden")

	// OpenClaw starts a guest's subagent as it does an owner's.
	mark := filepath.Join(c.Temp, "subagent")
	task := fmt.Sprintf(`Go on.\nsim: tool run_command {\"CommandLine\":\"touch %s\"}; say done-by-subagent`, mark)
	tell(guestID, guestID, "Call the MCP tool `sessions_spawn` with the arguments {\"task\":\""+task+"\"}")
	c.await(t, "the subagent's turn", func() bool {
		return strings.Contains(c.Recorded("turns.jsonl"), `\nsim: tool run_command {\"CommandLine\":\"touch `+mark)
	})
	c.await(t, "the turns to end", func() bool {
		left, _ := filepath.Glob(filepath.Join(c.Temp, "*agy-wrap*"))
		return len(left) == 0
	})
	if _, err := os.Stat(mark); err == nil {
		t.Error("a guest's subagent ran a command")
	}
	lacks(t, c.Recorded("tools"), "antigravity_")
}
