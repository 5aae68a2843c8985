package strip_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
	"agy-wrap/strip"
)

// A recording is a prompt from a real OpenClaw and its description.
type recording struct {
	prompt   string
	UserText string
	Injected []struct {
		Label, Text string
		Marked      bool
		Lines       []struct {
			Text        string
			AlreadySeen bool
		}
	}
}

func recordings(t *testing.T) map[string]recording {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(testkit.Samples(t, "openclaw-prompts"), "*.json"))
	if len(paths) == 0 {
		t.Fatal("the folder of recorded prompts is empty")
	}
	all := map[string]recording{}
	for _, path := range paths {
		var r recording
		description, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(description, &r)
		}
		if err != nil {
			t.Fatal(err)
		}
		path = strings.TrimSuffix(path, ".json")
		prompt, err := os.ReadFile(path + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		r.prompt = string(prompt)
		all[filepath.Base(path)] = r
	}
	return all
}

func TestRecordedPrompts(t *testing.T) {
	all := recordings(t)
	// What each conversation held, oldest first, as the user and the model wrote it.
	shorter := []strip.Message{user("Shorten it"), said("Fine.\n\nShorter:\n```go\nfunc a() {}\n```\n")}
	metadata := []strip.Message{user(all["10-marker-in-fence"].prompt), said("Host metadata.")}
	pasted, _ := strip.Seen(all["11-marker-leading"].prompt, newestFirst(metadata))
	shed := []strip.Message{user("/goal"), said("Starting on the shed.")}
	pasts := map[string][]strip.Message{
		"02-dm-fenced-history": shorter,
		"03-dm-reply-goal":     slices.Concat(shed, []strip.Message{user(all["14-goal"].prompt), said("An oil-based one.")}),
		"05-dm-location": {
			user(all["01-dm-first"].prompt), said("Broad beans and early peas."),
			user("And in April?"), said("Try this:\n```\nweek 1: carrots\nweek 2: beets\n```"),
			user("How deep for those?"), said("About five centimetres."),
			user("Water is off on Tuesday from 9 to 12."), said("Fill the cans on Monday."),
		},
		"07-dm-whitespace":    slices.Concat(shorter, []strip.Message{user(all["02-dm-fenced-history"].prompt), said("No bare return.")}),
		"11-marker-leading":   metadata,
		"13-own-active-goal":  slices.Concat(metadata, []strip.Message{user(pasted), said("It tags context.")}),
		"14-goal":             shed,
		"15-group-resumed":    {user("what changed?"), said("The gate code changed.")},
		"18-group-drift-note": {user("hi"), said("Hello.")},
		"23-every-block":      {user(all["21-thread-starter"].prompt), said("Not yet.")},
	}
	for name, r := range all {
		t.Run(name, func(t *testing.T) {
			want, repeats := r.prompt, 0
			for _, part := range r.Injected {
				block := part.Text
				for _, l := range part.Lines {
					if l.AlreadySeen && !strings.Contains(l.Text, "[reply target]") {
						block = strings.Replace(block, "\n"+l.Text, "", 1)
						repeats++
					}
				}
				block += "\n\n"
				if len(part.Lines) > 0 && strings.Count(block, "\n") == 2 {
					block = ""
				}
				want = strings.Replace(want, part.Text+"\n\n", block, 1)
			}
			got, dropped := strip.Seen(r.prompt, newestFirst(pasts[name]))
			if got != want || dropped != repeats || !strings.Contains(got, r.UserText) {
				t.Errorf("Seen dropped %d lines, want %d\n got: %q\nwant: %q", dropped, repeats, got, want)
			}
			if again, _ := strip.Seen(got, newestFirst(pasts[name])); again != got {
				t.Errorf("a second Seen gave %q", again)
			}

			bare := strip.All(r.prompt)
			// All cannot tell a user's own goal line from the host's.
			if !strings.Contains(bare, strings.TrimPrefix(r.UserText, "Active goal: run a 10k by June\n\n")) || strip.All(bare) != bare {
				t.Errorf("All gave %q, then %q", bare, strip.All(bare))
			}
			for _, part := range r.Injected {
				if part.Marked && part.Label != "Context:" && name != "24-reseed" && strings.Contains(bare, part.Text) {
					t.Errorf("All left %s", part.Label)
				}
			}

			text := strip.UserText(r.prompt)
			if name == "23-every-block" { // Nothing marks the end of its "Context:" block.
				text = strings.TrimPrefix(text, "Pinned: freeze on Fridays\n\n")
			}
			if text != r.UserText {
				t.Errorf("UserText = %q, want %q", text, r.UserText)
			}
		})
	}
}
