package openai

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"agy-wrap/catalog"
	"agy-wrap/internal/prompt/frame"
)

func user(text string) Message { return Message{Role: User, Text: text} }
func said(text string) Message { return Message{Role: Assistant, Text: text} }

func request(messages ...Message) *ChatRequest { return &ChatRequest{Messages: messages} }

// A Step is short for a [catalog.Item].
type Step struct {
	Role Role
	Text string
}

const Compaction = Role(catalog.RoleCompaction)

// A conversation is what agy has stored, oldest first.
type conversation struct {
	steps    []Step
	restarts int
}

func (c *conversation) past() iter.Seq[catalog.Item] {
	var items []catalog.Item
	for _, s := range slices.Backward(c.steps) {
		items = append(items, catalog.Item{Role: catalog.Role(s.Role), Text: s.Text})
	}
	return slices.Values(items)
}

func (c *conversation) store(prompt, reply string) {
	c.steps = append(c.steps, Step{User, prompt}, Step{Assistant, reply})
}

func (c *conversation) send(t rapid.TB, r *ChatRequest, reply string) string {
	t.Helper()
	d, err := r.Compose(c.past())
	if err != nil {
		t.Fatal(err)
	}
	if !r.Continues(c.past()) {
		*c = conversation{restarts: c.restarts + 1}
	}
	blocks, _ := d.Blocks(190_000 - len(d.Message))
	prompt := frame.Join(blocks, d.Message)
	c.store(prompt, reply)
	return prompt
}

// holds wants each part in the prompt exactly once, or never if it starts with "!".
func holds(t rapid.TB, prompt string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		want := 1
		if part[0] == '!' {
			part, want = part[1:], 0
		}
		if n := strings.Count(prompt, part); n != want {
			t.Errorf("%.80q is there %d times, want %d, in:\n%.3000s", part, n, want, prompt)
		}
	}
}

func TestEachMessageArrivesOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var c conversation
		r := request()
		var pending, delivered []string
		for i := range 20 {
			question, answer := fmt.Sprintf("q%d?", i), fmt.Sprintf("a%d.", i)
			r.Messages, pending = append(r.Messages, user(question)), append(pending, question)
			event := rapid.SampledFrom([]string{"ours", "theirs", "fallback", "compaction"}).Draw(t, "event")
			if event != "theirs" {
				reply := answer + "\n"
				if event == "fallback" {
					reply = ""
				}
				holds(t, c.send(t, r, reply), slices.Concat(pending, delivered)...)
				for _, p := range pending {
					delivered = append(delivered, "!"+p)
				}
				pending = nil
			}
			r.Messages = append(r.Messages, said(answer))
			if event == "theirs" || event == "fallback" {
				pending = append(pending, answer)
			} else {
				delivered = append(delivered, "!"+answer)
			}
			if event == "compaction" {
				c.steps = append(c.steps, Step{User, "/compact"}, Step{Compaction, "summary"})
			}
		}
		if c.restarts > 0 {
			t.Fatal("the conversation was abandoned")
		}
	})
}

func TestRewrittenHistory(t *testing.T) {
	base := []Message{user("q1"), said("a1"), user("q2")}
	for name, c := range map[string]struct {
		reply    string
		next     []Message
		restarts int
	}{
		"extended":    {"a2", []Message{user(" q1\r\n"), said("a1"), user("q2"), said("a2"), user("q3")}, 0},
		"retried":     {"", base, 0},
		"regenerated": {"a2", base, 1},
		"edited":      {"a2", []Message{user("q1"), said("a1!"), user("q2"), said("a2"), user("q3")}, 1},
		"shortened":   {"a2", []Message{user("q2"), said("a2"), user("q3")}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var conv conversation
			conv.send(t, request(base...), c.reply)
			conv.steps = append(conv.steps, Step{Compaction, "summary"})
			prompt := conv.send(t, request(c.next...), "x")
			if conv.restarts != c.restarts || strings.Contains(prompt, "Assistant: a") != (c.restarts > 0) || !strings.HasSuffix(prompt, c.next[len(c.next)-1].Text) {
				t.Errorf("%d restarts, and the prompt %q", conv.restarts, prompt)
			}
		})
	}
}

func TestConversationBegunWithoutMessages(t *testing.T) {
	c := conversation{steps: []Step{{User, "list it"}, {Assistant, "Looking."}, {Assistant, "Two files."}}}
	ls := Call{"1", "ls", "{}"}
	exported := []Message{user("list it"), {Role: Assistant, Text: "Looking.", Calls: []Call{ls}}, {Role: ToolResult, Text: "a b", Answers: ls}, said("Two files."), user("thanks")}
	holds(t, c.send(t, request(exported...), "x"), "thanks", "!list it", "!Looking", "!Two files", "!a b")

	c = conversation{steps: []Step{{User, "something else"}, {Assistant, "Yes."}}}
	holds(t, c.send(t, request(exported...), "x"), "list it", "Two files")
	if c.restarts != 1 {
		t.Error("an unrelated conversation was resumed")
	}
}

func TestToolLoop(t *testing.T) {
	var c conversation
	r := request(user("Plan my day."))
	r.Tools, r.HostTools = []Tool{{Name: "f", Description: "Looks up."}}, true
	round := func(result string) {
		call := Call{"id", "f", `{ "a": 1 }`}
		r.Messages = append(r.Messages, Message{Role: Assistant, Calls: []Call{call}}, Message{Role: ToolResult, Text: result, Answers: call})
	}
	holds(t, c.send(t, r, tagged), "Looks up.", "Plan my day.")
	round("sunny")
	holds(t, c.send(t, r, tagged), "!Looks up.", "sunny", "Plan my day.", "!Assistant:")
	c.steps = append(c.steps, Step{Compaction, "summary"})
	round("windy")
	holds(t, c.send(t, r, tagged), "Looks up.", "windy", "!sunny")
	round("calm")
	r.Tools[0].Description = "Changed."
	holds(t, c.send(t, r, tagged), "Changed.", "calm")
	round("dark")
	r.Tools, r.HostTools = nil, false
	holds(t, c.send(t, r, "Stay in."), "Call no tool", "dark")
	holds(t, new(conversation).send(t, r, "x"), "sunny", "dark", "Plan my day.")
}

func TestPruning(t *testing.T) {
	r := request(user("go"))
	for i := range 10 {
		text := fmt.Sprintf("head%d", i) + strings.Repeat("é", 500) + fmt.Sprintf("middle%d", i) + strings.Repeat("é", 500) + fmt.Sprintf("tail%d", i)
		if i == 9 {
			text = "head9" + strings.Repeat("x", 29_990) + "tail9"
		}
		r.Messages = append(r.Messages, Message{Role: Assistant, Calls: []Call{{"1", "f", "{}"}}}, Message{Role: ToolResult, Text: text})
	}
	holds(t, new(conversation).send(t, r, "x"), "middle0", "middle1", "!characters cut")
	d, _ := r.Compose(nil)
	blocks, _ := d.Blocks(49_000)
	holds(t, frame.Join(blocks, ""), "head0", "tail0", "!middle0", "!middle1", "middle2", "middle8", "head9", "tail9", "!30000 characters cut", strings.Repeat("x", 29_990))
}

func TestCatchUpBudget(t *testing.T) {
	var c conversation
	r := request(user("q"))
	c.send(t, r, "a")
	r.Messages = append(r.Messages, said("a"))
	for i := range 10 {
		r.Messages = append(r.Messages, user(fmt.Sprintf("q%d", i)+strings.Repeat("é", 900)), said(fmt.Sprintf("a%d.", i)+strings.Repeat("é", 900)))
	}
	r.Messages = append(r.Messages, user("now"))
	catchUp := func(c conversation) string {
		blocks, _ := request(r.Messages[:len(r.Messages)-1]...).CatchUp("now", c.past()).Blocks(190_000)
		return frame.Join(blocks, "")
	}
	unrelated := conversation{steps: []Step{{User, "x"}, {Assistant, "y"}}}
	holds(t, catchUp(unrelated), "[14 earlier messages omitted]", "User: q6", "Assistant: a9.", "!Assistant: a5.")
	holds(t, catchUp(c), "!omitted", "User: q0", "Assistant: a9.")
	holds(t, c.send(t, r, "b"), "!omitted", "User: q0", "Assistant: a9.")

	essay := "Start" + strings.Repeat("x", 50_000) + "End"
	r.Messages = append(r.Messages, said("b"), user("essay?"), said(essay), user("and?"))
	if prompt := catchUp(unrelated); len(prompt) > 9000 || !strings.Contains(prompt, "xEnd") {
		t.Errorf("the prompt has %d bytes", len(prompt))
	}
	holds(t, catchUp(c), essay)
	holds(t, c.send(t, r, "c"), essay)
}

func TestBlocksShrink(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := request()
		for i, size := range rapid.SliceOfN(rapid.IntRange(0, 3000), 0, 12).Draw(t, "sizes") {
			r.Messages = append(r.Messages, Message{Role: []Role{User, Assistant, ToolResult}[i%3], Text: strings.Repeat("é", size)})
		}
		r.Messages = append(r.Messages, user("now"))
		d, _ := r.Compose(nil)
		room := rapid.IntRange(0, 20_000).Draw(t, "room")
		if len(d.results) > 0 {
			room += 1200 + len(d.results[0].Text) // A new result never shrinks.
		}
		blocks, _ := d.Blocks(room)
		if added := frame.Join(blocks, ""); len(added) > room || !utf8.ValidString(added) || !strings.HasSuffix(d.Message, "now") {
			t.Fatalf("%d bytes in a room of %d", len(added), room)
		}
	})
}

func TestCatchUp(t *testing.T) {
	const lines = "Recent chat history: ⟦openclaw:ctx⟧\n#session:1 User: q3\n#session:2 OpenClaw: a 3\n\n"
	transcript := request(user("q1"), said("Done."), user("q2"), said("Done."), user("q3"), said("a\n3"))
	for name, c := range map[string]struct {
		stored []Step
		prompt string
		want   []string
	}{
		"fresh":      {nil, "now", []string{"so far", "q1", "q3"}},
		"missed":     {[]Step{{User, "[Fri 2026-12-25 11:42 UTC] q1"}, {Assistant, "Done.\n"}}, "now", []string{"!q1", "q2", "Done.", "q3"}},
		"carried":    {[]Step{{User, "q1"}, {Assistant, "Done."}}, lines + "now", []string{"q2", "!q3", "!a\n3"}},
		"up to date": {[]Step{{User, "q3"}, {Assistant, "a 3"}, {Compaction, "s"}}, "now", []string{"!agy-wrap"}},
		"heartbeat":  {[]Step{{User, "q3"}, {Assistant, "a 3"}, {User, "ping"}, {Assistant, "pong"}}, "now", []string{"!agy-wrap"}},
		"fallback":   {[]Step{{User, "q2"}, {Assistant, "Done."}, {User, "q3"}}, "now", []string{"!q3", "a\n3"}},
		"unrelated":  {[]Step{{User, "x"}, {Assistant, "y"}}, "now", []string{"away", "q1"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := transcript.CatchUp(c.prompt, (&conversation{steps: c.stored}).past())
			blocks, _ := d.Blocks(100_000)
			holds(t, frame.Join(blocks, ""), c.want...)
			if d.Message != c.prompt {
				t.Errorf("got %+v", d)
			}
		})
	}
}
