//go:build outside

package outside

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

// levelGroup has chosen a model of its own under the older provider.
const levelGroup = -6000

// TestOpenClawLosesNothing covers what OpenClaw would cut, drop or reword. The gateway
// comes from the older provider, with levels in the names of its models.
func TestOpenClawLosesNothing(t *testing.T) {
	c := newClaw(t)
	c.withOldProvider(t)
	config, _ := os.ReadFile(c.config)
	c.write(t, c.config, strings.NewReplacer("/gemini-3.1-pro", "/gemini-3.1-pro-high", "providers: { other:", `providers: {
      'google-antigravity-cli': { baseUrl: 'agy:cli', api: 'openai-completions', models: [
        { id: 'gemini-3.1-pro-high', name: 'Pro', contextWindow: 1048576 }, { id: 'gemini-3.7-flash-low', name: 'Flash', contextWindow: 1048576 },
      ] },
      other:`).Replace(string(config)))
	migrates := t.Run("old provider", func(t *testing.T) {
		c.start(t)
		contains(t, c.inGroup(t, levelGroup, "/model google-antigravity-cli/gemini-3.7-flash-low"), "gemini-3.7-flash-low")
	})
	if !migrates {
		return
	}
	c.setup(t, "--permissions", "skip")
	c.start(t)
	t.Run("level in the name", c.testLevelInName)
	t.Run("compact with text", c.testCompactWithText)
	t.Run("long subagent", c.testLongSubagent)
	t.Run("blocked", c.testBlocked)
}

func (c *claw) testLevelInName(t *testing.T) {
	const group = -6001
	c.await(t, "the takeover", func() bool { return strings.Contains(c.log(), "agy-wrap: took over") })
	for i, step := range []struct {
		group         int64
		command, want string
	}{
		{group, "", "gemini-3.1-pro-high"},
		{group, "/think low", "gemini-3.1-pro-low"},
		{levelGroup, "", "gemini-3.7-flash-low"},
		{levelGroup, "/think high", "gemini-3.7-flash-high"},
	} {
		if step.command != "" {
			c.inGroup(t, step.group, step.command)
		}
		message := fmt.Sprintf("level step %d", i)
		c.inGroup(t, step.group, message)
		if got := c.turnWith(t, message).Selected; got != step.want {
			t.Errorf("%+v: agy ran %s", step, got)
		}
		contains(t, c.inGroup(t, step.group, "/status"), "/256k")
	}

	c.ask(t, "level", "", "over HTTP")
	if got := c.turnWith(t, "over HTTP").Selected; got != "gemini-3.1-pro-high" {
		t.Errorf("over HTTP agy ran %s", got)
	}
}

func (c *claw) testCompactWithText(t *testing.T) {
	const group = -6002
	c.inGroup(t, group, "much to summarise")
	lacks(t, c.inGroup(t, group, "/compact keep the radishes"), "failed")
	if turn := c.turnWith(t, "/compact"); turn.Prompt != "/compact" || turn.Conversation != c.turnWith(t, "much to summarise").Conversation {
		t.Errorf("the compaction was %+v", turn)
	}
}

func (c *claw) testLongSubagent(t *testing.T) {
	const group = -6003
	answer := strings.Repeat("Twelve kilobytes of pears. ", 450) + "The last pear."
	// The subagent's result is the script for the turn that announces it.
	args, _ := json.Marshal(map[string]string{"task": "Count:\nsim: say " + answer + `\nsim: say Announced.`})
	c.inGroup(t, group, toolCall("sessions_spawn", string(args)))
	c.awaitReply(t, group, 1, "Announced.")
	prompt := c.turnWith(t, "The last pear.\nsim: say Announced.").Prompt
	contains(t, prompt, answer)
	lacks(t, prompt, "truncated-by-retention")
}

func (c *claw) testBlocked(t *testing.T) {
	const user = 6004
	reply := c.say(t, user, "sim: fail terms")
	contains(t, reply, "Google has blocked")
	lacks(t, reply, "expired")
	contains(t, c.say(t, user, "the block is lifted"), "You said:")

	config, _ := os.ReadFile(c.config)
	c.write(t, c.config, strings.Replace(string(config), "primary:", "fallbacks: ['other/plain'], primary:", 1))
	c.await(t, "the fallback to be loaded", func() bool { return strings.Contains(c.log(), "reload applied") })
	c.say(t, user+1, "sim: fail terms")
	c.awaitReply(t, user+1, 0, otherAnswer)
}
