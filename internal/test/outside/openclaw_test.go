//go:build outside

package outside

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"agy-wrap/catalog"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/prompt/frame"
)

// TestOpenClaw sets up the real OpenClaw and talks to one gateway, with the
// fake agy.
func TestOpenClaw(t *testing.T) {
	c := newClaw(t)
	c.Env = c.Env.With("GEMINI_API_KEY", "made-up")
	config := c.configure(t)

	if r := c.setup(t); r.Action != "add" || r.Method != "in-place" || !r.ExactTools {
		t.Fatalf("the first setup: %+v", r)
	}
	if r := c.setup(t); r.Action != "none" || r.Method != "none" {
		t.Fatalf("a repeated setup: %+v", r)
	}

	t.Run("gateway", func(t *testing.T) {
		c.start(t)
		// First, since a gateway learns more about models once someone lists them.
		t.Run("image", c.testImage)
		t.Run("models", c.testModels)
		t.Run("fresh and resumed", c.testResume)
		t.Run("tool", c.testTool)
		t.Run("tool cap", c.testToolCap)
		t.Run("confined", c.testConfined)
		t.Run("failures", c.testFailures)
		t.Run("lost conversation", c.testLost)
		t.Run("catch-up", c.testCatchUp)
		t.Run("command", c.testCommand)
		t.Run("group", c.testGroup)
		t.Run("20 turns", c.testLongChat)
		c.await(t, "the turns' files to be removed", func() bool {
			left, _ := filepath.Glob(filepath.Join(c.Temp, "*agy-wrap*"))
			return len(left) == 0
		})
	})

	r := c.setup(t, "--remove")
	if now, _ := os.ReadFile(c.config); string(now) != config {
		t.Errorf("after --remove the config is\n%s\nwant\n%s", now, config)
	}
	if _, err := os.Stat(r.Plugin); err == nil {
		t.Errorf("--remove left %s", r.Plugin)
	}
}

// TestOpenClawConfigCommand covers a config in plain JSON, which OpenClaw edits itself.
func TestOpenClawConfigCommand(t *testing.T) {
	c := newClaw(t)
	const config = `{"update": {"checkOnStart": false}, "plugins": {"allow": ["telegram"], "slots": {"memory": "none"}}}`
	c.write(t, c.config, config)
	plugins := func(data []byte) map[string]any {
		var parsed struct{ Plugins map[string]any }
		if err := json.Unmarshal(data, &parsed); err != nil {
			t.Fatal(err)
		}
		return parsed.Plugins
	}
	r := c.setup(t)
	if backup, _ := os.ReadFile(r.Backup); r.Method != "openclaw" || string(backup) != config {
		t.Errorf("setup: %+v, with the backup %q", r, backup)
	}
	contains(t, c.run(t, "node", c.openclaw(), "models", "list", "--provider", "agy", "--refresh"), "agy/gemini-3.1-pro", "text+image")
	var written struct {
		Agents struct {
			Defaults struct{ ModelPolicy *struct{ Allow []string } }
		}
	}
	now, _ := os.ReadFile(c.config)
	if err := json.Unmarshal(now, &written); err != nil || written.Agents.Defaults.ModelPolicy == nil || written.Agents.Defaults.ModelPolicy.Allow != nil {
		t.Errorf("all models should stay allowed:\n%s", now)
	}
	if r := c.setup(t); r.Action != "none" || r.Method != "none" {
		t.Errorf("a repeated setup: %+v", r)
	}
	r = c.setup(t, "--remove")
	if now, _ := os.ReadFile(c.config); r.Method != "openclaw" || !reflect.DeepEqual(plugins(now), plugins([]byte(config))) {
		t.Errorf("--remove (%+v) left\n%s", r, now)
	}
}

// TestOpenClawOwnCommands covers what OpenClaw's command line asks of the plugin.
func TestOpenClawOwnCommands(t *testing.T) {
	c := newClaw(t)
	c.write(t, c.config, strings.Replace(c.configure(t), "agy/gemini-3.1-pro", "other/plain", 1))
	c.setup(t)

	// The wizard wants a terminal.
	c.run(t, "script", "-qec", "openclaw models auth login --provider agy --set-default", os.DevNull)
	config, _ := os.ReadFile(c.config)
	contains(t, string(config), `"primary": "agy/gemini-3.8-flash"`)

	models := filepath.Join(c.Temp, "models.tsv")
	c.write(t, models, "gemini-9-nova-low\tGemini 9 Nova (Low)\n")
	c.Env = c.Env.With("AGYSIM_MODELS", models).With("XDG_CACHE_HOME", filepath.Join(c.Temp, "new-cache"))
	contains(t, c.run(t, "node", c.openclaw(), "models", "list", "--provider", "agy", "--refresh"), "agy/gemini-9-nova")
	lacks(t, c.run(t, "node", c.openclaw(), "doctor", "--non-interactive"), "Unknown model", "No API key")
}

type setupReport struct {
	Plugin, Action, Method, Backup string
	ExactTools                     bool `json:"exact_tools"`
}

func (c *claw) setup(t *testing.T, args ...string) (r setupReport) {
	t.Helper()
	if err := json.Unmarshal([]byte(c.run(t, c.Wrapper, append([]string{"setup", "openclaw", "--json"}, args...)...)), &r); err != nil {
		t.Fatal(err)
	}
	return r
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from %s", part, brief(text))
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in %s", part, brief(text))
		}
	}
}

// brief leaves out the start, which may be all of the system prompt.
func brief(text string) string { return fmt.Sprintf("%q", text[max(0, len(text)-1500):]) }

func hasInstructions(prompt string) bool {
	blocks, _ := frame.Split(prompt)
	return slices.ContainsFunc(blocks, func(b frame.Block) bool { return b.Kind == frame.Instructions })
}

// say writes in the private chat of a user, and returns the reply.
func (c *claw) say(t *testing.T, user int64, text string) string {
	t.Helper()
	return c.tell(t, user, user, telegramMessage{Text: text})
}

func (c *claw) testImage(t *testing.T) {
	c.tell(t, 2001, 2001, telegramMessage{Photo: []telegramPhoto{{"photo", "photo", 64, 64}}})
	prompt := c.turnWith(t, "telegram:2001").Prompt
	contains(t, prompt, "<agy-wrap:"+string(frame.Images), "image-1.png")
	lacks(t, prompt, "not analyzed")
}

func (c *claw) testModels(t *testing.T) {
	reply := c.say(t, ownerID, "/models agy")
	contains(t, reply, "available")
	lacks(t, reply, "Sign-in needed", "not confirmed")

	c.say(t, ownerID, "/model agy/gemini-3.7-flash")
	c.say(t, ownerID, "/think high")
	c.say(t, ownerID, "think hard")
	if turn := c.turnWith(t, "think hard"); turn.Selected != "gemini-3.7-flash-high" {
		t.Errorf("agy ran %s", turn.Selected)
	}
}

func (c *claw) testResume(t *testing.T) {
	contains(t, c.ask(t, "resume", "", "first words"), "You said:", "first words")
	contains(t, c.ask(t, "resume", "", "second words"), "You said:", "second words")
	first, second := c.turnWith(t, "] first words"), c.turnWith(t, "second words")
	if first.Conversation != second.Conversation {
		t.Errorf("the turns went to %s and %s", first.Conversation, second.Conversation)
	}
	if !hasInstructions(first.Prompt) || hasInstructions(second.Prompt) {
		t.Errorf("the system prompt should come with the first turn only; the second is %s", brief(second.Prompt))
	}
	lacks(t, second.Prompt, "first words")

	calls := records[agyCall](t, c, "calls.jsonl")
	call := calls[len(calls)-1]
	args := strings.Join(call.Args, " ")
	contains(t, args, "--conversation "+first.Conversation, "--print-timeout 15m0s", "--dangerously-skip-permissions")
	lacks(t, args, "second words")
	if _, ok := environ.Env(call.Env).Lookup("GEMINI_API_KEY"); ok {
		t.Error("agy was given GEMINI_API_KEY")
	}
}

func (c *claw) testTool(t *testing.T) {
	contains(t, c.ask(t, "tool", "", "Please:\nCall the MCP tool `session_status` with the arguments {}"), "OpenClaw 2026.9.6", "agent:main:tool")
	contains(t, c.Recorded("tools"), "agy-wrap/session_status")
}

func (c *claw) testToolCap(t *testing.T) {
	out := c.run(t, "node", c.openclaw(), "cron", "add", "--name", "capped", "--every", "24h", "--session", "isolated", "--no-deliver", "--json",
		"--tools", "session_status,read", "--message", "Please:\nCall the MCP tool `session_status` with the arguments {}")
	var job struct{ ID string }
	if err := json.Unmarshal([]byte(out), &job); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	contains(t, c.run(t, "node", c.openclaw(), "cron", "run", job.ID, "--wait"), `"status": "ok"`, "OpenClaw 2026.9.6")
	if tools := slices.Sorted(strings.FieldsSeq(c.Recorded("tools"))); len(tools) != 2 || !strings.HasSuffix(tools[0], "/read") {
		t.Errorf("the model saw the tools %q", tools)
	}
	contains(t, c.Recorded("args"), "--agent")
	lacks(t, c.Recorded("args"), "--dangerously-skip-permissions")
}

func (c *claw) testFailures(t *testing.T) {
	const user = 2002
	c.say(t, user, "before the failures")
	contains(t, c.say(t, user, "sim: empty"), "Agent run failed")
	contains(t, c.say(t, user, "sim: fail quota"), "rate-limited")
	c.await(t, "the log to class the failure", func() bool { return strings.Contains(c.log(), "reason=rate_limit") })
	contains(t, c.say(t, user, "sim: say All about the rate limit; background-killed"), "Agent run failed")
	contains(t, c.say(t, user, "after the failures"), "You said: after the failures")
	if c.turnWith(t, "\n\nbefore the failures").Conversation != c.turnWith(t, "after the failures").Conversation {
		t.Error("the failures cost the conversation")
	}
}

func (c *claw) testLost(t *testing.T) {
	c.ask(t, "lost", "", "the password is parsnip")
	old := c.turnWith(t, "parsnip").Conversation
	files, _ := filepath.Glob(filepath.Join(c.Data(), "conversations", old+".db*"))
	for _, file := range files {
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
	}
	contains(t, c.ask(t, "lost", "", "after the loss"), "You said:", "after the loss")
	recovered := c.turnWith(t, "after the loss")
	if recovered.Conversation == old || !hasInstructions(recovered.Prompt) {
		t.Errorf("the turn went to %s (lost: %s) as %s", recovered.Conversation, old, brief(recovered.Prompt))
	}
	contains(t, recovered.Prompt, "the password is parsnip")
	c.ask(t, "lost", "", "and onwards")
	if next := c.turnWith(t, "and onwards"); next.Conversation != recovered.Conversation || strings.Contains(next.Prompt, "parsnip") {
		t.Errorf("the next turn went to %s as %s", next.Conversation, brief(next.Prompt))
	}
}

// testCatchUp comes back to agy in several chats at once, since no chat may be
// given another's transcript.
func (c *claw) testCatchUp(t *testing.T) {
	chats := []string{"amber", "birch", "cedar"}
	for _, chat := range chats {
		c.ask(t, chat, "", "opening "+chat)
		contains(t, c.ask(t, chat, "other/plain", "aside in "+chat), otherAnswer)
	}
	var wg sync.WaitGroup
	for _, chat := range chats {
		wg.Go(func() {
			if _, err := c.request(chat, "", "back in "+chat); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	for _, chat := range chats {
		prompt := c.turnWith(t, "back in "+chat).Prompt
		contains(t, prompt, "aside in "+chat, otherAnswer)
		if strings.Count(prompt, "aside in") != 1 || strings.Contains(prompt, "opening") {
			t.Errorf("%s was given more than it missed: %s", chat, brief(prompt))
		}
	}
	c.ask(t, chats[0], "", "once more")
	lacks(t, c.turnWith(t, "once more").Prompt, otherAnswer)

	// Telegram's own history lines carry such a turn, so it must not come twice.
	c.say(t, ownerID, "opening in Telegram")
	c.say(t, ownerID, "/model other/plain")
	contains(t, c.say(t, ownerID, "aside in Telegram"), otherAnswer)
	c.say(t, ownerID, "/model agy/gemini-3.7-flash")
	c.say(t, ownerID, "back in Telegram")
	if prompt := c.turnWith(t, "back in Telegram").Prompt; strings.Count(prompt, "aside in Telegram") != 1 || strings.Count(prompt, otherAnswer) != 1 {
		t.Errorf("the missed turn should come once: %s", brief(prompt))
	}

	c.say(t, ownerID, "/new")
	c.say(t, ownerID, "a clean slate")
	lacks(t, c.turnWith(t, "a clean slate").Prompt, "in Telegram")
}

func (c *claw) testCommand(t *testing.T) {
	c.say(t, ownerID, "a conversation to manage")
	id := c.turnWith(t, "a conversation to manage").Conversation
	for _, command := range []string{"list", "status " + id, "reset " + id} {
		reply := c.say(t, guestID, "/antigravity "+command)
		contains(t, reply, "This command requires")
		lacks(t, reply, id)
	}
	contains(t, c.say(t, ownerID, "/antigravity list 3"), id)
	contains(t, c.say(t, ownerID, "/antigravity status"), id, "Context")
	contains(t, c.say(t, ownerID, "/antigravity show "+id), "Usage:")
	for _, word := range []string{"$(id)", "--root=/"} {
		contains(t, c.say(t, ownerID, "/antigravity status "+word), "no conversation", word)
	}
	contains(t, c.say(t, ownerID, "/antigravity reset"), "sessions restore "+id)
	contains(t, c.say(t, ownerID, "after the reset"), "You said: after the reset")
	if c.turnWith(t, "after the reset").Conversation == id {
		t.Error("the conversation was not reset")
	}
}

// A stored is what agy holds of a chat.
type stored struct {
	// prompts is the text of all prompts, and bytes the size of the database.
	prompts string
	bytes   int64
	// instructions counts the prompts that carried the system prompt.
	instructions int
	// words has a word of its own from each message that a person sent.
	words []string
}

// chat holds a Telegram chat. In a group, a guest speaks before each turn without
// mentioning the bot.
func (c *claw) chat(t *testing.T, chat int64, turns int) (s stored) {
	var words []string
	const prose = "The delivery was moved to Thursday, so the shelves have to be cleared by Wednesday evening at the latest."
	word := func() string {
		words = append(words, fmt.Sprintf("word%dn%02d", max(chat, -chat), len(words)))
		return words[len(words)-1]
	}
	for turn := range turns {
		from, mention := chat, ""
		if chat < 0 {
			from, mention = ownerID, "@"+botName+" "
			c.telegram.post(chat, guestID, telegramMessage{Text: word() + " " + prose})
		}
		// The fake agy repeats the last line, so the word stays out of the answer.
		last := fmt.Sprintf("Point %d: %s", turn, prose)
		contains(t, c.tell(t, chat, from, telegramMessage{Text: mention + word() + " " + prose + "\n" + last}), "You said: "+last)
	}
	db, err := catalog.Open(c.Data(), c.turnWith(t, words[len(words)-1]).Conversation)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	for item, err := range db.History() {
		if err != nil {
			t.Fatal(err)
		}
		if item.Role == catalog.RoleUser {
			s.prompts += item.Text
			if hasInstructions(item.Text) {
				s.instructions++
			}
		}
	}
	s.bytes, err = db.Size()
	if err != nil {
		t.Fatal(err)
	}
	s.words = words
	return s
}

func (s stored) checkEachOnce(t *testing.T) {
	t.Helper()
	for _, word := range s.words {
		if n := strings.Count(s.prompts, word); n != 1 {
			t.Errorf("agy stored %s %d times", word, n)
		}
	}
	if _, rest, ok := strings.Cut(s.prompts, "You said:"); ok {
		t.Errorf("agy stored a reply of its own again, in a prompt: %.200q", rest)
	}
	if s.instructions != 1 {
		t.Errorf("agy stored the system prompt %d times", s.instructions)
	}
}

func (c *claw) testGroup(t *testing.T) { c.chat(t, -4000, 6).checkEachOnce(t) }

func (c *claw) testLongChat(t *testing.T) {
	with := c.chat(t, 3000, 20)
	with.checkEachOnce(t)

	c.write(t, filepath.Join(c.Env.ConfigDir(), "config.toml"), `strip = "off"`)
	without := c.chat(t, 3001, 20)
	// Otherwise the counts above would prove nothing.
	if n := strings.Count(without.prompts, without.words[10]); n < 2 {
		t.Errorf("even without stripping, a message was stored %d times", n)
	}
	t.Logf("20 turns: agy stored %d bytes of prompts in a database of %d; without stripping, %d in one of %d",
		len(with.prompts), with.bytes, len(without.prompts), without.bytes)
}
