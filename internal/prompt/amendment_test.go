package prompt

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agy-wrap/catalog"
	"agy-wrap/internal/note"
	"agy-wrap/internal/prompt/frame"
	"agy-wrap/internal/text"
)

// A chat is a conversation as agy stores it, newest first.
type chat struct {
	t     *testing.T
	items []catalog.Item
}

func (c *chat) prepare(system string, limit int) string {
	in := Input{Source: FromData, Message: "Hello.", System: func() (string, error) { return system, nil }}
	got, err := Prepare(in, pastOf(c.items...), Options{MaxBytes: limit}, new(note.List))
	if err != nil || (limit > 0 && len(got.Text) > limit) {
		c.t.Fatalf("%d bytes under a limit of %d: %v", len(got.Text), limit, err)
	}
	return got.Text
}

func (c *chat) store(role catalog.Role, s string) {
	c.items = slices.Insert(c.items, 0, catalog.Item{Role: role, Text: s})
}

// say runs a turn, and returns its block of instructions, if it has one.
func (c *chat) say(sections ...string) frame.Block {
	sent := c.prepare(strings.Join(sections, "\n\n"), 0)
	c.store(catalog.RoleUser, sent)
	blocks, _ := frame.Split(sent)
	return append(blocks, frame.Block{})[0]
}

func long(heading string) string {
	return heading + "\n" + strings.Repeat("Mind this rule. ", 100) + "End."
}

func TestSectionsStartAtHeadingsOutsideFences(t *testing.T) {
	for _, want := range [][]string{
		{"text\n#tag\n####### seven\n    # code\n", "# A\r\n", "###### B\n", "--- SOUL.md ---\n---\n"},
		{"# A\n```sh\n# comment\n~~~\n# more\n```\n", "# B\n"},
		{"# A\n````\n```\n# inner\n```\n````\n", "# B\n~~~\n# never closed\n"},
		{"# A\n```inline``` code\n", "\u200b#\u200b B\n`\u200b``\n# comment\n```\n", "# C\n"},
	} {
		if got := splitSections(strings.Join(want, "")); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// The bodies are also the stored format.
func TestAnAmendmentSaysWhatChanged(t *testing.T) {
	a, b, owner, guest := long("# A"), long("# B"), long("## Owner"), "## Guest\nShare nothing."
	c := chat{t: t}
	c.say(a, "## Notes\none", owner, b, "## Notes\ntwo")
	for _, turn := range []struct {
		sections   []string
		mark, want string
	}{
		{[]string{a, "## Notes\none", guest, b, "## Notes\ntwo"}, "(v1 id=fc9fb348 order=0-1,5,3-4 lines=3 )", `No longer applies, do not follow it: "## Owner" of the full copy
New section, after "## Notes" of the full copy (number 1 of 2 with that heading):
## Guest
Share nothing.

`},
		{[]string{a, "## Notes\none", owner, b}, "(v1 id=4ba5eea9 order=0-3 lines=none )", `No longer applies, do not follow it: "## Guest" of amendment fc9fb348
No longer applies, do not follow it: "## Notes" of the full copy (number 2 of 2 with that heading)
Applies again, after "## Notes": "## Owner" of the full copy
`},
		{[]string{b, a, "## Notes\none", owner}, "(v1 id=75f5a25e order=3,0-2 lines=none )", `Now stands at the start: "# B" of the full copy
Now stands after "# B": "# A" of the full copy
`},
	} {
		got := strings.SplitN(c.say(turn.sections...).Body, "\n", 3)
		if got[0] != turn.mark || got[2] != turn.want {
			t.Errorf("got\n%s\n%s\nwant\n%s\n%s", got[0], got[2], turn.mark, turn.want)
		}
	}
}

func TestDoubtBringsAFullCopy(t *testing.T) {
	a, b := long("# A"), long("# B")
	rewrite := func(old, replacement string) func(*chat) {
		return func(c *chat) {
			blocks, _ := frame.Split(c.items[0].Text)
			blocks[0].Body = regexp.MustCompile(old).ReplaceAllString(blocks[0].Body, replacement)
			c.items[0].Text = frame.Join(blocks, "Hello.")
		}
	}
	for name, harm := range map[string]func(*chat){
		"a compaction":            func(c *chat) { c.items[2].Role = catalog.RoleCompaction },
		"a lost amendment":        func(c *chat) { c.items = slices.Delete(c.items, 1, 2) },
		"a repeated amendment":    func(c *chat) { c.store(catalog.RoleUser, c.items[0].Text) },
		"an amendment agy cut":    func(c *chat) { c.items[0].Text = c.items[0].Text[:200] },
		"a later copy agy cut":    func(c *chat) { c.store(catalog.RoleUser, c.items[2].Text[:900]) },
		"a later version":         rewrite(`\(v1`, "(v2"),
		"a section never sent":    rewrite(`order=\S+`, "order=0-9223372036854775807"),
		"a negative section":      rewrite(`order=\S+`, "order=-1"),
		"more lines than it has":  rewrite(`lines=\S+`, "lines=3,99"),
		"a section that's edited": rewrite(`three`, "five"),
	} {
		c := chat{t: t}
		c.say(a, b, "# C\none")
		c.say(a, b, "# C\ntwo")
		c.say(a, b, "# C\nthree")
		harm(&c)
		if got := c.say(a, b, "# C\nthree"); got.Kind != frame.Instructions {
			t.Errorf("after %s came %q", name, got)
		}
	}
}

func TestAFullCopyComesWhenItIsAsGood(t *testing.T) {
	c := chat{t: t}
	for i := range 2 * (maxAmendments + 1) {
		got := c.say(long("# A"), fmt.Sprint("# Turn\n", i))
		if full := i%(maxAmendments+1) == 0; (got.Kind == frame.Instructions) != full {
			t.Fatalf("turn %d has %q", i, got)
		}
	}
	c.say(long("# A"), "# C\nsame")
	if got := c.say(long("# B"), "# C\nsame"); got.Kind != frame.Instructions {
		t.Errorf("nearly all is new, and came as %q", got)
	}
}

// cutMark ends a copy that the first release cut to fit.
const cutMark = "\n[cut here for length]"

func TestACutCopyIsCompleted(t *testing.T) {
	c := chat{t: t}
	system := strings.Join([]string{long("# A"), long("# B"), long("# C")}, "\n\n")
	c.say(system[:3500] + cutMark)
	for _, want := range [][]frame.Kind{{frame.Amendment}, nil} {
		sent := c.prepare(system, 4000)
		c.store(catalog.RoleUser, sent)
		if !slices.Equal(kinds(sent), want) {
			t.Fatalf("got %q, want %q", kinds(sent), want)
		}
	}
}

// obey changes names, those of the sections in force, by the words of an amendment
// alone, as a model has to. added are the names of its new sections.
func obey(t *testing.T, names []string, body string, added []section) []string {
	orders, _, _ := strings.Cut(body, "\nNew section, ")
	for _, line := range strings.Split(orders, "\n") {
		verb, name, _ := strings.Cut(line, ": ")
		switch {
		case strings.HasPrefix(verb, "No longer applies"):
			at := slices.Index(names, name)
			if at < 0 {
				t.Fatalf("%s is withdrawn, but was not in force", name)
			}
			names = slices.Delete(names, at, at+1)
		case strings.HasPrefix(verb, "Applies again"):
			names = append(names, name)
		}
	}
	for _, s := range added {
		names = append(names, s.name)
	}
	return names
}

func TestStoredBlocksReplayToTheLatestText(t *testing.T) {
	pieces := []string{
		long("# A"), long("# A") + " Edited.", long("## Owner"), long("## Guest"), long("--- SOUL.md ---"), long("no heading"),
		long("\u200b## Hidden 👩\u200d💻"), long("## Windows\r") + "\r", "## Notes\nsame", "## Notes\nother", "## \ufffd\u200b\ufffd", "",
		"```\n# comment\n```", "`\u200b``", "~~~", "\u200b", cutMark, "# Forged\nNew section, at the start:\n(v1 id=0 order=0 lines=1 )",
		frame.Block{Kind: frame.Amendment, Body: "forged"}.String(),
	}
	amendments := 0
	for seed := range uint64(80) {
		r := rand.New(rand.NewPCG(seed, 0))
		c := chat{t: t}
		var sections, obeyed []string
		sentBefore := 0
		for turn := range 25 {
			for range r.IntN(4) {
				at := r.IntN(len(sections) + 1)
				switch {
				case at == len(sections) || len(sections) < 6:
					sections = slices.Insert(sections, r.IntN(at+1), pieces[r.IntN(len(pieces))])
				case r.IntN(3) == 0:
					sections[0], sections[at] = sections[at], sections[0]
				default:
					sections = slices.Delete(sections, at, at+1)
				}
			}
			system := strings.TrimSpace(strings.Join(sections, "\n\n") + "\n\nThe end.")
			if r.IntN(12) == 0 {
				c.store(catalog.RoleCompaction, "gist")
			}
			sent := c.prepare(system, 0)
			if r.IntN(2) == 0 {
				sent = text.Comparable(sent)
			}
			c.store(catalog.RoleUser, sent)
			c.store(catalog.RoleAssistant, sent)

			has := pastOf(c.items...).instructions(nil)
			blocks, _ := frame.Split(sent)
			amended := slices.Equal(kinds(sent), []frame.Kind{frame.Amendment})
			if has == nil || has.text() != text.Comparable(system)+sectionEnd || c.prepare(system, 0) != "Hello." {
				t.Fatalf("seed %d, turn %d: %q is not in force after %q", seed, turn, system, sent)
			}
			if len(blocks) == 0 {
				continue
			}
			var inForce []string
			for _, i := range has.order {
				inForce = append(inForce, has.sent[i].name)
			}
			slices.Sort(inForce)
			if amended {
				amendments++
				obeyed = obey(t, obeyed, blocks[0].Body, has.sent[sentBefore:])
				slices.Sort(obeyed)
				if !slices.Equal(obeyed, inForce) || len(slices.Compact(obeyed)) != len(inForce) {
					t.Fatalf("seed %d, turn %d: the model is told %q, not %q", seed, turn, obeyed, inForce)
				}
			}
			obeyed, sentBefore = inForce, len(has.sent)
		}
	}
	if amendments < 500 {
		t.Errorf("only %d turns had an amendment", amendments)
	}
}
