//go:build outside

package outside

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"agy-wrap/internal/test/testkit"
)

// oldProvider stands in for the provider that setup takes over from: a backend of its
// name, by which OpenClaw binds chats to agy's conversations.
const oldProvider = `export default { id: "google-antigravity-cli", register(api) {
  const args = ["-p", "-", "--dialect", "gemini"];
  api.registerCliBackend({ id: "google-antigravity-cli", config: {
    command: %q, args, resumeArgs: [...args, "--conversation", "{sessionId}"],
    sessionMode: "existing", input: "stdin", output: "jsonl", jsonlDialect: "gemini-stream-json",
  } });
} };`

// withOldProvider configures an OpenClaw that has the old provider under sandbox.
func (c *claw) withOldProvider(t *testing.T) {
	dir := filepath.Join(c.Home.Home, "old-provider")
	c.write(t, filepath.Join(dir, "index.mjs"), fmt.Sprintf(oldProvider, c.Wrapper))
	c.write(t, filepath.Join(dir, "openclaw.plugin.json"),
		`{"id": "google-antigravity-cli", "cliBackends": ["google-antigravity-cli"], "activation": {"onStartup": true}, "configSchema": {"type": "object"}}`)
	c.write(t, c.config, strings.NewReplacer(
		"primary: 'agy/gemini-3.1-pro' },", "primary: 'google-antigravity-cli/gemini-3.1-pro' },",
		"  session: {", "  tools: { media: { models: [{ provider: 'agy', model: 'gemini-3.7-flash', capabilities: ['image'] }] } },\n  session: {",
		"allow: ['telegram'],", fmt.Sprintf(`allow: ['telegram', 'google-antigravity-cli'], load: { paths: [%q] },
    entries: { 'google-antigravity-cli': { enabled: true, config: { permissionMode: 'sandbox', printTimeout: '7m0s' } } },`, dir),
	).Replace(c.configure(t)))
}

// TestOpenClawFeatures moves a gateway from the old provider to the wrapper, lets agy
// update itself, and then uses all that is not a plain chat.
func TestOpenClawFeatures(t *testing.T) {
	c := newClaw(t)
	c.withOldProvider(t)
	c.write(t, filepath.Join(c.Data(), "settings.json"), `{"permissions": {"allow": ["mcp(agy-wrap/*)"]}}`)
	c.write(t, filepath.Join(c.Home.Home, ".openclaw", "workspace", ".agents", "hooks.json"), `{"own": {"Stop": [{"type": "command", "command": "true"}]}}`)
	agy := filepath.Join(c.Home.Home, "agy")
	if err := testkit.CopyProgram(c.Agy, agy); err != nil {
		t.Fatal(err)
	}
	c.Env = c.Env.With("AGY_WRAP_AGY", agy)

	t.Run("old provider", func(t *testing.T) {
		c.start(t)
		contains(t, c.say(t, 2100, "words for the old provider"), "You said:")
	})
	if r := c.setup(t); !r.ExactTools {
		t.Fatalf("setup: %+v", r)
	}
	if err := os.Chtimes(agy, time.Time{}, time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}

	t.Run("gateway", func(t *testing.T) {
		c.start(t)
		// Alone, since OpenClaw drops a delivery while one of its commands holds its state.
		t.Run("reminder", c.testReminder)
		for name, test := range map[string]func(*testing.T){
			"migration": c.testMigration, "subagent": c.testSubagent, "status": c.testStatus,
			"btw": c.testSideQuestion, "compact": c.testCompact, "sidebar": c.testSidebar, "description": c.testDescription,
			"owner's tools": c.testOwnersTools, "refusal and quota": c.testRefusalAndQuota, "try again": c.testTryAgain,
			"pasted code": c.testPastedCode, "thinking": c.testThinking, "job with commands": c.testJobWithCommands,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t)
			})
		}
	})
	checks := slices.DeleteFunc(records[agyTurn](t, c, "turns.jsonl"), func(turn agyTurn) bool {
		return !strings.Contains(turn.Prompt, "Make the calls.")
	})
	if len(checks) != 4 {
		t.Errorf("the live check at setup and after the update should take 4 turns, not %d", len(checks))
	}
}

// inGroup has the owner address the bot in a group, and returns the reply.
func (c *claw) inGroup(t *testing.T, group int64, text string) string {
	t.Helper()
	if !strings.HasPrefix(text, "/") {
		text = "@" + botName + " Please:\n" + text
	}
	return c.tell(t, group, ownerID, telegramMessage{Text: text})
}

// awaitReply waits until the bot has written some text to a chat, after its first n messages.
func (c *claw) awaitReply(t *testing.T, chat int64, n int, text string) {
	t.Helper()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the chat has %.600q", c.telegram.replies(chat))
		}
	})
	c.await(t, text, func() bool { return strings.Contains(strings.Join(c.telegram.replies(chat)[n:], "\n"), text) })
}

func toolCall(name, args string) string {
	return "Call the MCP tool `" + name + "` with the arguments " + args
}

func (c *claw) testMigration(t *testing.T) {
	c.await(t, "the takeover", func() bool { return strings.Contains(c.log(), "agy-wrap: took over") })
	contains(t, c.say(t, 2100, "words for the wrapper"), "You said: words for the wrapper")
	before := records[agyTurn](t, c, "turns.jsonl")[0].Conversation
	if now := c.turnWith(t, "words for the wrapper").Conversation; now != before {
		t.Errorf("the chat went from %s to %s", before, now)
	}
	for _, call := range slices.Backward(records[agyCall](t, c, "calls.jsonl")) {
		if args := strings.Join(call.Args, " "); strings.Contains(args, "--conversation "+before) {
			contains(t, args, "--sandbox", "--print-timeout 7m0s")
			lacks(t, args, "--dangerously-skip-permissions")
			return
		}
	}
	t.Error("agy never resumed the conversation")
}

func (c *claw) testReminder(t *testing.T) {
	const group = -5001
	job := fmt.Sprintf(`{"action": "add", "job": {"name": "plants", "schedule": {"kind": "at", "at": %q}, "sessionTarget": "isolated",
"payload": {"kind": "agentTurn", "message": "Answer:\nsim: say Water the plants."}, "delivery": {"mode": "announce"}}}`, time.Now().Add(30*time.Second).UTC().Format(time.RFC3339))
	lacks(t, c.inGroup(t, group, toolCall("automations", strings.ReplaceAll(job, "\n", " "))), "[agy-wrap]")
	c.awaitReply(t, group, 1, "Water the plants.")
}

func (c *claw) testSubagent(t *testing.T) {
	const group = -5002
	c.inGroup(t, group, toolCall("sessions_spawn", `{"task": "Count:\nsim: say sim: say Eleven pears."}`))
	// The subagent's result is the script for the turn that announces it.
	c.awaitReply(t, group, 1, "Eleven pears.")
}

func (c *claw) testStatus(t *testing.T) {
	c.ask(t, "status", "", "Measure this:\nsim: "+strings.Repeat(`tool list_dir {"DirectoryPath":"."}; `, 8)+"say Done.")
	own := c.run(t, c.Wrapper, "sessions", "status", "--json", c.turnWith(t, "Measure this").Conversation)
	status := c.webChat(t, "status", "/status")
	shown, stored := regexp.MustCompile(`([\d.]+)k/256k`).FindStringSubmatch(status), regexp.MustCompile(`"context_tokens": (\d+)`).FindStringSubmatch(own)
	if shown == nil || stored == nil {
		t.Fatalf("there is no size of the context in\n%s\nor in\n%s", status, own)
	}
	var thousands, tokens float64
	_, err := fmt.Sscan(shown[1]+" "+stored[1], &thousands, &tokens)
	if off := thousands*1000 - tokens; err != nil || off < -1000 || off > 1000 {
		t.Errorf("OpenClaw shows %s, but agy's context has %s tokens (%v)", shown[0], stored[1], err)
	}
	c.webChat(t, "status", "/model agy/gpt-oss-120b")
	c.webChat(t, "status", "on a model that the config does not name")
	contains(t, c.webChat(t, "status", "/status"), "/80k")
}

func (c *claw) testSideQuestion(t *testing.T) {
	const group = -5004
	c.inGroup(t, group, "the main thread")
	chat := c.turnWith(t, "\nthe main thread").Conversation
	contains(t, c.inGroup(t, group, "/btw an aside"), "You said:")
	aside := c.turnWith(t, "an aside")
	contains(t, aside.Prompt, "the main thread")
	lacks(t, c.run(t, c.Wrapper, "sessions", "list", "--limit=0"), aside.Conversation)
	c.inGroup(t, group, "back to the thread")
	if next := c.turnWith(t, "back to the thread").Conversation; aside.Conversation == chat || next != chat {
		t.Errorf("the chat was in %s, the aside in %s, and the next turn in %s", chat, aside.Conversation, next)
	}
}

func (c *claw) testCompact(t *testing.T) {
	const group = -5005
	c.inGroup(t, group, "much to summarise")
	lacks(t, c.inGroup(t, group, "/compact"), "failed", "API key")
	var status struct{ Compactions []json.RawMessage }
	out := c.run(t, c.Wrapper, "sessions", "status", "--json", c.turnWith(t, "much to summarise").Conversation)
	if err := json.Unmarshal([]byte(out), &status); err != nil || len(status.Compactions) != 1 {
		t.Errorf("agy should have compacted once: %s", out)
	}
}

func (c *claw) testSidebar(t *testing.T) {
	c.run(t, c.Wrapper, "--model", "gemini-3.7-flash", "--effort", "low", "-p", "from the terminal")
	id := c.turnWith(t, "from the terminal").Conversation
	thread := func(catalog string) string {
		return fmt.Sprintf(`{"catalogId": %q, "hostId": "gateway:local", "threadId": %q}`, catalog, id)
	}
	list := fmt.Sprintf(`{"catalogId": "agy", "search": %q}`, id)
	contains(t, c.call(t, admin, "sessions.catalog.list", list), id, `"canContinue":true`)
	contains(t, c.call(t, admin, "sessions.catalog.read", thread("agy")), "You said: from the terminal")
	lacks(t, c.call(t, "operator.write", "sessions.catalog.list", list), id)
	for _, method := range []string{"sessions.catalog.read", "sessions.catalog.continue"} {
		contains(t, c.call(t, "operator.write", method, thread("agy")), `"ok":false`)
	}

	open := func(catalog string) string {
		var response struct{ Payload struct{ SessionKey string } }
		out := c.call(t, admin, "sessions.catalog.continue", thread(catalog))
		if json.Unmarshal([]byte(out), &response) != nil || response.Payload.SessionKey == "" {
			t.Fatalf("%s: %s", catalog, out)
		}
		return strings.TrimPrefix(response.Payload.SessionKey, "agent:main:")
	}
	continued, copied := open("agy"), open("agy-copy")
	if again := open("agy"); again != continued {
		t.Errorf("Continue opened %s, and then %s", continued, again)
	}
	c.webChat(t, continued, "in the continued chat")
	if turn := c.turnWith(t, "in the continued chat"); turn.Conversation != id || turn.Model != "gemini-3.7-flash" {
		t.Errorf("Continue went to %s on %s", turn.Conversation, turn.Model)
	}
	c.webChat(t, copied, "in the copied chat")
	turn := c.turnWith(t, "in the copied chat")
	contains(t, turn.Prompt, "from the terminal")
	if turn.Conversation == id {
		t.Error("Copy wrote to the original")
	}
}

func (c *claw) testDescription(t *testing.T) {
	const user = ownerID
	c.say(t, user, "/model other/plain")
	contains(t, c.tell(t, user, user, telegramMessage{Photo: []telegramPhoto{{"photo", "photo", 64, 64}}}), otherAnswer)
	if turn := c.turnWith(t, "Describe the image"); turn.Model != "gemini-3.7-flash" || !strings.Contains(turn.Prompt, "image-1.png") {
		t.Errorf("the description was asked for as %+v", turn)
	}
	contains(t, c.other.asked(), "You said: Describe the image")
}

func (c *claw) testOwnersTools(t *testing.T) {
	c.ask(t, "to-reset", "", "soon to be reset")
	id := c.turnWith(t, "soon to be reset").Conversation
	list, byID := toolCall("antigravity_conversations_list", `{"search": "`+id[:13]+`"}`), `{"conversationId": "`+id+`"}`
	read, reset := toolCall("antigravity_conversation_read", byID), toolCall("antigravity_reset_binding", byID)
	lacks(t, c.say(t, guestID, "Please:\n"+list+"\n"+read+"\n"+reset), "threadId", "soon to be reset")
	contains(t, c.ask(t, "tools", "", "Please:\n"+list), id)
	contains(t, c.ask(t, "tools", "", "Please:\n"+read), "You said:", "soon to be reset")
	c.ask(t, "tools", "", "Please:\n"+reset)
	lacks(t, c.ask(t, "tools", "", "Please:\n"+list), id)
}

func (c *claw) testRefusalAndQuota(t *testing.T) {
	const user = 2102
	contains(t, c.say(t, user, `sim: tool read_file {"Path":"../openclaw.json"}; end`), "permissions refused a tool")
	contains(t, c.say(t, user, "sim: fail quota"), "resets in 4h54m")
}

func (c *claw) testTryAgain(t *testing.T) {
	c.ask(t, "again", "", "all is well")
	if answer, err := c.request("again", "agy/no-such-model", "the lost order"); err == nil && strings.Contains(answer, "You said") {
		t.Fatalf("the turn should fail: %s", answer)
	}
	c.ask(t, "again", "", "now try again")
	contains(t, c.turnWith(t, "now try again").Prompt, "the lost order")
}

func (c *claw) testPastedCode(t *testing.T) {
	const group = -5006
	var code strings.Builder
	for i := range 100 {
		fmt.Fprintf(&code, "if step == %03d:\n    go(%03d)\n", i, i)
	}
	for _, message := range []string{"before the code", "/model other/plain", code.String(), "/model agy/gemini-3.7-flash", "after the code"} {
		t.Logf("%.200s", c.inGroup(t, group, message))
	}
	contains(t, c.turnWith(t, "after the code").Prompt, strings.TrimSpace(code.String()))
}

func (c *claw) testThinking(t *testing.T) {
	contains(t, c.webChat(t, "think", "think aloud"), `"stream":"thinking"`, "Working out what to do next.")
}

// testJobWithCommands takes the way that the docs give for a job that runs commands.
func (c *claw) testJobWithCommands(t *testing.T) {
	params, _ := json.Marshal("Please:\n" + toolCall("exec", `{"command": "echo $((6*7))-plums"}`))
	contains(t, c.call(t, admin, "cron.add", fmt.Sprintf(`{"name": "command", "schedule": {"kind": "at", "at": %q}, "sessionTarget": "isolated",
"payload": {"kind": "agentTurn", "message": %s, "toolsAllow": ["exec"]}, "delivery": {"mode": "announce", "channel": "telegram", "to": "2104"}}`,
		time.Now().Add(20*time.Second).UTC().Format(time.RFC3339), params)), `"ok":true`)
	c.awaitReply(t, 2104, 0, "42-plums")
}
