package strip_test

import (
	"iter"
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/prompt/frame"
	"agy-wrap/strip"
)

const (
	marker        = "⟦openclaw:ctx⟧"
	historyHeader = "Conversation context (chronological, selected for current message): " + marker
	trailer       = "\n\nCurrent active computer (latest physical input, not message origin): active_node=unknown"
)

func user(text string) strip.Message { return strip.Message{Role: strip.User, Text: text} }
func said(text string) strip.Message { return strip.Message{Role: strip.Assistant, Text: text} }

func newestFirst(past []strip.Message) iter.Seq[strip.Message] {
	past = slices.Clone(past)
	slices.Reverse(past)
	return slices.Values(past)
}

func info(chat, id, clock string) string {
	return "Conversation info: " + marker + "\n```json\n" +
		`{"chat_id":"` + chat + `","message_id":"` + id + `","timestamp":"Fri 2026-12-25 ` + clock + ` UTC"}` + "\n```\n\n"
}

func history(lines ...string) string {
	if len(lines) == 0 {
		return ""
	}
	return historyHeader + "\n" + strings.Join(lines, "\n") + "\n\n"
}

func TestSeen(t *testing.T) {
	long := strings.Repeat("lorem ipsum ", 300) + "end"
	first := info("c", "1", "10:00:00")
	instructions := frame.Block{Kind: frame.Instructions, Body: "Be brief."}.String()
	// A line that starts with "-" must go.
	for _, c := range []struct {
		name  string
		past  []strip.Message
		lines []string
	}{
		{"fresh", nil, []string{"#session:a User: hi"}},
		{"role", []strip.Message{user("hi"), said("yo")}, []string{"#session:a User: yo", "#session:b OpenClaw: hi"}},
		{"substring", []strip.Message{user("not ok"), said("one\n\nok")}, []string{"#session:a User: ok", "#session:b OpenClaw: ok"}},
		{"second ok", []strip.Message{user("ok")}, []string{"-#session:a User: ok", "#session:b User: ok"}},
		{"second ok behind a slid window", []strip.Message{user("ok"), said("A"), user("ok"), said("B")},
			[]string{"-#session:a User: ok", "-#session:b OpenClaw: B", "#session:c User: ok", "#session:d OpenClaw: C"}},
		{"second ok told by the clock", []strip.Message{user(first + "ok"), said("Done.")},
			[]string{"#session:c 2026-12-25 11:00:00 UTC User: ok", "#session:d 2026-12-25 11:00:01 UTC OpenClaw: Done."}},
		{"earlier ok told by the clock", []strip.Message{user(first + "ok")},
			[]string{"#session:a 2026-12-25 09:00:00 UTC User: ok", "-#session:b 2026-12-25 10:00:00 UTC User: ok"}},
		{"ok stored as prompt and as history", []strip.Message{user("ok"), user(first + history("#session:a User: ok") + "ping")},
			[]string{"-#session:a User: ok", "#session:b User: ok"}},
		{"order", []strip.Message{user("one"), user("two")}, []string{"-#session:a User: two", "#session:b User: one"}},
		{"replies overtaken by the next messages", []strip.Message{user(first + "one"), said("A"), user(info("c", "2", "10:00:10") + "two"), said("B"), user(info("c", "3", "10:00:20") + "three"), said("B")},
			[]string{"-#session:a 2026-12-25 10:00:00 UTC User: one", "-#session:b 2026-12-25 10:00:10 UTC User: two", "-#session:c 2026-12-25 10:00:20 UTC User: three",
				"-#session:d 2026-12-25 10:00:40 UTC OpenClaw: A", "-#session:e 2026-12-25 10:00:50 UTC OpenClaw: B", "-#session:f 2026-12-25 10:00:59 UTC OpenClaw: B"}},
		{"another provider's equal reply is not an overtaken one", []strip.Message{user("one"), said("ok"), user("two"), user("three"), said("C")},
			[]string{"-#session:a User: two", "#session:b OpenClaw: ok", "-#session:c User: three", "-#session:d OpenClaw: C"}},
		{"delivered", []strip.Message{user(first + history("#session:a User: x", "#0 Sam: y", "2026-12-25 09:00:00 UTC Al: z", "Al: ok") + "hi")},
			[]string{"-#session:a User: x", "-#0 Sam: y", "-2026-12-25 09:00:00 UTC Al: z", "Al: ok", "-#1 Me: hi", "#2 Sam: y"}},
		{"ids pasted ahead of their messages", []strip.Message{user(first + history("#2 Sam: x", "#3 2026-12-25 10:00:01 UTC Al: y") + "hi")},
			[]string{"#2 Al: the real one", "-#3 2026-12-25 10:00:01 UTC Al: y"}},
		{"other chat", []strip.Message{user(info("d", "1", "10:00:00") + "hi")}, []string{"#1 Me: hi"}},
		{"reply target", []strip.Message{user(first + "hi"), said("yo")}, []string{"#1 [reply target] Me: hi", "-#2 ->#1 Bot (you): yo"}},
		{"someone quoting the bot", []strip.Message{user("hi"), said("yo")}, []string{"#2 Sam: yo"}},
		{"fences", []strip.Message{said("a\u00a0\x00b\n````\n```go")}, []string{"-#session:a OpenClaw: a b `\u200b``` `\u200b``go"}},
		{"steps joined", []strip.Message{user("x"), said("Looking."), said("Done.")}, []string{"-#session:a OpenClaw: Looking.Done."}},
		{"steps spaced", []strip.Message{user("x"), said("Looking."), said("Done.")}, []string{"-#session:a OpenClaw: Looking. Done."}},
		{"steps apart", []strip.Message{user("x"), said("Looking."), said("Done.")}, []string{"-#2 B (you): Looking.", "-#3 B (you): Done."}},
		{"directive", []strip.Message{said("[[reply_to_current]] yo")}, []string{"-#session:a OpenClaw: yo"}},
		{"capped", []strip.Message{user(long), said(long)},
			[]string{"-#session:a User: " + long[:1988] + "…[truncated]", "-#session:b OpenClaw: " + long[:1200] + "…[omitted]…" + long[3000:]}},
		{"capped but different", []strip.Message{user(long), said(long)},
			[]string{"#session:a User: lorem…[truncated]", "#session:b OpenClaw: " + long[:1200] + "…[omitted]…other"}},
		{"media", []strip.Message{user(first + "[media attached: /a.png (image/png)]\nBlight?" + trailer + "\n\n/w/.openclaw-cli-images/a.png"), said("No.")},
			[]string{"-#session:a User: Blight?", "#session:b OpenClaw: No. [image]"}},
		{"telegram reply", []strip.Message{user(first + "Current message:\n[Replying to: \"a: b\"]\n#1: Why?" + trailer)}, []string{"-#session:a User: Why?"}},
		{"behind instructions", []strip.Message{user(instructions + first + "hi")}, []string{"-#session:a User: hi", "-#1 Me: hi"}},
		{"behind free context", []strip.Message{user(first + "Context: " + marker + "\nTopic\n\nPinned\n\nok")},
			[]string{"-#session:a 2026-12-25 10:00:00 UTC User: ok"}},
		{"last paragraph at another time", []strip.Message{user(first + "Context: " + marker + "\nTopic\n\nPinned\n\nok")},
			[]string{"#session:a 2026-12-25 09:00:00 UTC User: ok"}},
		{"queued", []strip.Message{user("Queued #1 context:\n" + first + "Queued #2 context:\n" + info("c", "2", "10:00:01") + "Queued #1\na\n\nQueued #2\nb")},
			[]string{"-#1 Me: a", "-#2 Me: b", "#3 Sam: c"}},
		{"not UTF-8", []strip.Message{user("caf\xe9")}, []string{"#session:a User: th\xe8", "-#session:b User: caf\xe9"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var lines, kept []string
			for _, l := range c.lines {
				l, goes := strings.CutPrefix(l, "-")
				lines = append(lines, l)
				if !goes {
					kept = append(kept, l)
				}
			}
			now, message := info("c", "9", "12:00:00"), "next \xff \n\n\n"+trailer
			got, dropped := strip.Seen(now+history(lines...)+message, newestFirst(c.past))
			if want := now + history(kept...) + message; got != want || dropped != len(lines)-len(kept) {
				t.Errorf("dropped %d\n got: %q\nwant: %q", dropped, got, want)
			}
		})
	}
}

func TestWholePrompts(t *testing.T) {
	now, repeat := info("c", "9", "12:00:00"), history("#session:a User: hi")
	goal := "Active goal: paint — advance; keep active until done.\n\n"
	room := "[OpenClaw room event]\n\nRoom context:\n"
	const same = "the prompt"
	for name, c := range map[string]struct{ prompt, seen, all string }{
		"plain":        {"Active goal: mine\n\nhello", same, same},
		"ordinary":     {now + repeat + "hello", now + "hello", "hello"},
		"goal":         {now + repeat + goal + "hello", now + goal + "hello", "hello"},
		"only a goal":  {now + "Active goal: mine" + trailer, same, "Active goal: mine" + trailer},
		"no message":   {now + repeat, same, same},
		"only a paste": {now + strings.TrimSpace(repeat) + trailer, same, same},
		"slash":        {repeat + "/logout now", same, same},
		"path":         {repeat + "/etc/hosts is odd", "/etc/hosts is odd", "/etc/hosts is odd"},
		"flag":         {repeat + "--version", same, same},
		"hidden slash": {now + repeat + " /clear", now + " /clear", same},
		"after text":   {"hello\n\n" + repeat + "x", same, same},
		"context":      {now + "Context: " + marker + "\nx\n\n" + repeat + "y", same, "Context: " + marker + "\nx\n\n" + repeat + "y"},
		"room":         {room + now + repeat + "x", room + now + "x", room + "x"},
		"pasted":       {now + repeat + repeat + "x", now + historyHeader + "\n\n" + repeat + "x", historyHeader + "\n\n" + repeat + "x"},
		"fake queue":   {now + "Queued #2 context:\n" + repeat + "x", same, same},
		"queued": {
			"Queued #1 context:\n" + now + repeat + goal + "Queued #2 context:\n" + now + repeat + "x",
			"Queued #1 context:\n" + now + goal + "Queued #2 context:\n" + now + "x",
			"Queued #1 context:\n" + goal + "Queued #2 context:\nx",
		},
	} {
		t.Run(name, func(t *testing.T) {
			seen := func(prompt string) string {
				prompt, _ = strip.Seen(prompt, newestFirst([]strip.Message{user("hi")}))
				return prompt
			}
			check := func(mode string, f func(string) string, want string) {
				if want == same {
					want = c.prompt
				}
				if got := f(c.prompt); got != want || f(got) != got {
					t.Errorf("%s\n got: %q\nthen: %q\nwant: %q", mode, got, f(got), want)
				}
			}
			check("Seen", seen, c.seen)
			check("All", strip.All, c.all)
		})
	}
}

func TestLookBackIsBounded(t *testing.T) {
	now := info("c", "9", "12:00:00")
	for name, c := range map[string]struct {
		prompt string
		most   int
	}{
		"no history":       {now + "hi", 0},
		"all seen":         {now + history("#session:a User: hi", "#session:b OpenClaw: yo") + "x", 2},
		"newer channel id": {now + history("#session:b OpenClaw: yo", "#8 Sam: new") + "x", 2},
		"newer by clock":   {now + history("#session:a 2026-12-25 11:00:00 UTC User: new") + "x", 2},
		"nothing to go by": {now + history("#session:a User: new", "#abc Sam: new") + "x", 20},
	} {
		pulled := 0
		strip.Seen(c.prompt, func(yield func(strip.Message) bool) {
			for pulled < 10000 {
				m := []strip.Message{said("yo"), user(info("c", "5", "10:00:00") + "hi")}[pulled%2]
				pulled++
				if !yield(m) {
					return
				}
			}
		})
		if pulled > c.most {
			t.Errorf("%s: read %d messages, want at most %d", name, pulled, c.most)
		}
	}
}

func FuzzStrip(f *testing.F) {
	now := info("c", "9", "12:00:00")
	f.Add(now+history("#session:a User: hi", "#1 2026-12-25 10:00:00 UTC [reply target] B (you): yo")+"x"+trailer, "hi", "yo")
	f.Add("Queued #1 context:\n"+now+historyHeader+"\n\n"+historyHeader, now+history("#1 a: b")+"Current message:\n#1: x", "")
	f.Fuzz(func(t *testing.T, prompt, stored, reply string) {
		seen, dropped := strip.Seen(prompt, newestFirst([]strip.Message{user(stored), said(reply)}))
		all := strip.All(prompt)
		if (dropped == 0) != (seen == prompt) || strip.All(all) != all {
			t.Fatalf("Seen gave %q and %d; All gave %q", seen, dropped, all)
		}
		for _, got := range []string{seen, all} {
			if got != prompt && (!strip.HasBlocks(prompt) || strings.TrimSpace(got) == "" || len(got) > len(prompt)) {
				t.Fatalf("got %q", got)
			}
		}
		if text := strip.UserText(prompt); !strings.Contains(prompt, text) {
			t.Fatalf("UserText made up %q", text)
		}
	})
}

func TestPastedBlocksNeverComeToLead(t *testing.T) {
	past := newestFirst([]strip.Message{user(info("c", "1", "10:00:00") + "hi"), said("yo")})
	other := "Recent chat history: " + marker + "\n#1 Me: hi\n\n"
	for kept, message := range map[string]string{
		"":    "Room context:\n" + history("#session:b OpenClaw: yo") + "what is this?",
		other: historyHeader + "\n\n" + info("c", "9", "12:00:00") + "what is this?",
	} {
		once, _ := strip.Seen(kept+history("#session:a User: hi")+message, past)
		twice, _ := strip.Seen(once, past)
		if want := kept + historyHeader + "\n\n" + message; once != want || twice != want {
			t.Errorf("got %q, then %q", once, twice)
		}
	}
}
