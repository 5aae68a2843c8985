package effort_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agy-wrap/effort"
)

// A fake is an agy, and what is cached about it. It records the probes.
type fake struct {
	live, cached   []effort.Model
	fresh          bool
	version, saved string
	versionCached  bool
	probes         []string
}

func (f *fake) agy() effort.Agy {
	return effort.Agy{
		CachedModels: func() ([]effort.Model, bool) { return f.cached, f.fresh },
		ProbeModels:  func() []effort.Model { f.probes = append(f.probes, "models"); return f.live },
		ProbeVersion: func() string { f.probes = append(f.probes, "version"); return f.version },
		SavedModel:   func() string { return f.saved },
		CachedVersion: func() string {
			if f.versionCached {
				return f.version
			}
			return ""
		},
	}
}

func ids(list string) []effort.Model {
	var models []effort.Model
	for id := range strings.FieldsSeq(list) {
		models = append(models, effort.Model{ID: id})
	}
	return models
}

func TestResolve(t *testing.T) {
	type req = effort.Request
	live := ids(`gemini-3.9-flash-low gemini-3.10-flash-low gemini-3.10-flash-high gemini-5-flash-lite-low gemini-pro-orchestrator
		m-low m-high both both-low both-high claude-sonnet-4-6 claude-opus-4-6-thinking claude-haiku-6-1-low`)
	now := fake{live: live, version: "1.5.19"}
	warm := fake{cached: effort.Builtin(), fresh: true, version: "1.5.19"}
	labels := []effort.Model{{Label: "Gemini 3.1 Pro (Low)"}, {Label: "Gemini 3.1 Pro (High)"}, {Label: "Claude Sonnet 4.6 (Thinking)"}}
	aliases := map[string]string{"a": "b", "b": "pro-high", "flash": "flash-low", "fast": "gemini-3.7-flash-low", "same": "same", "nice": "Gemini 3.1 Pro (Low)"}
	for _, c := range []struct {
		req                   req
		agy                   fake
		model, effort, probes string
	}{
		{req{}, now, "", "", ""},
		// A name that has its level.
		{req{Model: "gemini-3.1-pro-high", Effort: "low"}, now, "gemini-3.1-pro-high", "", ""},
		{req{Model: "gemini-3.1-pro-high", Effort: "high"}, now, "gemini-3.1-pro-high", "high", ""},
		{req{Model: "gemini-4-neon-xhigh", Effort: "xhigh"}, now, "gemini-4-neon-xhigh", "", ""},
		{req{Model: "gemini-9-new-xhigh", Thinking: "off"}, now, "gemini-9-new-xhigh", "", ""},
		{req{Model: "gemini-3.1-pro-medium"}, now, "gemini-3.1-pro-medium", "", ""},
		{req{Model: "gemini-3.1-pro-medium"}, warm, "gemini-3.1-pro-low", "", ""},
		{req{Model: "Gemini 3.1 Pro (High)", Effort: "high"}, warm, "Gemini 3.1 Pro (High)", "", ""},
		{req{Model: "gemini 3.1 pro (high)"}, now, "gemini-3.1-pro-high", "", ""},
		{req{Model: "Gemini 9 New (Low)", Effort: "low"}, now, "Gemini 9 New (Low)", "", ""},
		{req{Model: "claude-opus-5.5-high"}, now, "claude-opus-5-5-high", "", ""},
		{req{Model: "claude-opus-7.1-high"}, now, "claude-opus-7-1-high", "", ""},
		// Clamping.
		{req{Model: "gemini-3.1-pro", Effort: "high"}, now, "gemini-3.1-pro", "high", ""},
		{req{Model: "gemini-3.1-pro", Effort: "medium"}, now, "gemini-3.1-pro", "low", ""},
		{req{Model: "gemini-3.1-pro", Thinking: "adaptive", TieUp: true}, now, "gemini-3.1-pro", "high", ""},
		{req{Model: "gemini-3.8-flash", Effort: "OFF", Thinking: "high"}, now, "gemini-3.8-flash", "low", ""},
		{req{Model: "gemini-4-neon", Thinking: "ultra"}, now, "gemini-4-neon", "xhigh", "version"},
		{req{Model: "gpt-oss-120b", Thinking: "max"}, now, "gpt-oss-120b", "medium", ""},
		{req{Model: "m", Effort: "max"}, now, "m", "high", "models"},
		{req{Model: "claude-sonnet-4-6", Effort: "high"}, now, "claude-sonnet-4-6", "", ""},
		{req{Model: "Claude Opus 4.6 (Thinking)", Effort: "high"}, now, "Claude Opus 4.6 (Thinking)", "", ""},
		{req{Model: "Gemini 3.8 Flash", Effort: "high"}, now, "gemini-3.8-flash", "high", ""},
		{req{Model: "both", Effort: "high"}, now, "both-high", "", "models"},
		{req{Model: "both"}, fake{live: live, version: "1.2.0"}, "both", "", "version models"},
		// No level.
		{req{Model: "gemini-3.8-flash"}, fake{version: "1.3.4"}, "gemini-3.8-flash", "", "version"},
		{req{Model: "gemini-3.8-flash"}, fake{version: "1.10.0", versionCached: true}, "gemini-3.8-flash", "", ""},
		{req{Model: "gemini-3.8-flash"}, fake{version: "1.3.3"}, "gemini-3.8-flash", "low", "version"},
		{req{Model: "gpt-oss-120b"}, fake{}, "gpt-oss-120b", "medium", "version"},
		{req{Model: "gemini-pro-orchestrator"}, fake{}, "gemini-pro-orchestrator", "", ""},
		// Old agys.
		{req{Model: "gemini-4-neon", Effort: "xhigh"}, fake{version: "1.2.10"}, "gemini-4-neon-xhigh", "", "version"},
		{req{Model: "gemini-3.1-pro", Effort: "high"}, fake{version: "1.1.4", versionCached: true}, "Gemini 3.1 Pro (High)", "", ""},
		{req{Model: "pro", Effort: "high"}, fake{live: labels}, "Gemini 3.1 Pro (High)", "", "models"},
		{req{Model: "sonnet", Effort: "high"}, fake{live: labels}, "Claude Sonnet 4.6 (Thinking)", "", "models"},
		// Aliases.
		{req{Model: "flash", Thinking: "high"}, now, "gemini-3.10-flash", "high", "models"},
		{req{Model: "flash-high", Thinking: "low"}, now, "gemini-3.10-flash-high", "", "models"},
		{req{Model: "flash-high"}, fake{}, "gemini-3.8-flash-high", "", "models"},
		{req{Model: "flash-low"}, fake{cached: ids("gemini-3.5-flash-low")}, "gemini-3.5-flash-low", "", "models"},
		{req{Model: "pro-medium"}, now, "gemini-3.1-pro-low", "", "models"},
		{req{Model: "opus-high"}, now, "claude-opus-4-6-thinking", "", "models"},
		{req{Model: "gpt", Thinking: "low"}, warm, "gpt-oss-120b", "medium", ""},
		{req{Model: "claude-opus-4.6"}, now, "claude-opus-4-6-thinking", "", ""},
		{req{Model: "claude-haiku-6.1"}, now, "claude-haiku-6-1", "", "models version"},
		{req{Model: "a", Effort: "low", Aliases: aliases}, warm, "gemini-3.1-pro-high", "", ""},
		{req{Model: "flash", Aliases: aliases}, warm, "gemini-3.8-flash-low", "", ""},
		{req{Model: "fast-high", Aliases: aliases}, now, "gemini-3.7-flash-high", "", ""},
		{req{Model: "nice-high", Aliases: aliases}, now, "Gemini 3.1 Pro (High)", "", ""},
		{req{Model: "same", Aliases: aliases}, now, "same", "", "version"},
		// A stale list is checked where it differs from the table, and beats it.
		{req{Model: "gemini-3.1-pro", Effort: "medium"}, fake{cached: ids("gemini-3.1-pro-medium")}, "gemini-3.1-pro", "medium", "models"},
		{req{Model: "gemini-3.1-pro", Effort: "low"}, fake{cached: effort.Builtin()}, "gemini-3.1-pro", "low", ""},
		// Models that nobody knows.
		{req{Model: "mine"}, now, "mine", "", "version"},
		{req{Model: "mine\xff", Thinking: "ultra"}, now, "mine\xff", "high", "models"},
		{req{Model: "My Model", Thinking: "low"}, now, "My Model", "", "models"},
		// No model.
		{req{Thinking: "max"}, now, "", "high", ""},
		{req{Effort: "medium"}, fake{saved: "Gemini 3.1 Pro (High)"}, "", "low", ""},
		{req{Effort: "high"}, fake{saved: "claude-sonnet-4-6"}, "", "", ""},
		{req{Effort: "xhigh"}, fake{saved: "gemini-4-neon-low", version: "1.5.0"}, "", "xhigh", "version"},
		{req{Effort: "high"}, fake{version: "1.0.9", versionCached: true}, "", "", ""},
	} {
		got, err := effort.Resolve(c.req, c.agy.agy())
		if probes := strings.Join(c.agy.probes, " "); err != nil || got.Model != c.model || got.Effort != c.effort || probes != c.probes {
			t.Errorf("%+v: got %q %q after probes %q (%v), want %q %q after %q", c.req, got.Model, got.Effort, probes, err, c.model, c.effort, c.probes)
		}
	}
}

func TestBadRequests(t *testing.T) {
	long := map[string]string{}
	for i := range 200 {
		long[fmt.Sprint("a", i)] = fmt.Sprint("a", i+1)
	}
	for want, req := range map[string]effort.Request{
		`did you mean "high"`:   {Model: "gemini-3.1-pro-low", Effort: "hgih"},
		`did you mean "medium"`: {Effort: "low", Thinking: "med"},
		"a -> b -> a":           {Model: "a", Aliases: map[string]string{"a": "b", "b": "a"}},
		`"a" is empty`:          {Model: "a", Aliases: map[string]string{"a": ""}},
		"limit of 100":          {Model: "a0", Aliases: long},
		"limit of 1024":         {Model: strings.Repeat("x", 1025)},
	} {
		if _, err := effort.Resolve(req, effort.Agy{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestOnlyAFreshListWarns(t *testing.T) {
	req := effort.Request{Model: "gemini-3.1-pro-preview", Effort: "high"}
	got, _ := effort.Resolve(req, (&fake{live: effort.Builtin()}).agy())
	if got.Model != req.Model || !strings.Contains(got.Warning, `did you mean "gemini-3.1-pro"?`) {
		t.Errorf("with a fresh list: %+v", got)
	}
	if got, _ := effort.Resolve(req, (&fake{cached: effort.Builtin()}).agy()); got.Warning != "" {
		t.Errorf("with a stale list: %+v", got)
	}
}

// versions are in order, so that tests can compare their indexes.
var versions = []string{"1.1.4", "1.1.5", "1.2.10", "1.2.16", "1.3.3", "1.3.4", "1.5.19"}

// refusal is agy's own check of a pair. It returns the listed id that runs.
func refusal(list []effort.Model, version, model, level string) (runs, why string) {
	from := func(v string) bool { return slices.Index(versions, version) >= slices.Index(versions, v) }
	if level != "" && (!from("1.1.5") || (!slices.Contains([]string{"low", "medium", "high"}, level) && !from("1.2.16"))) {
		return "", "invalid --effort"
	}
	for _, m := range list {
		switch {
		case model == m.Label && level != "":
			return "", "a label with --effort"
		case model == m.ID && level != "" && !strings.HasSuffix(m.ID, "-"+level):
			return "", "conflicting or unsupported --effort"
		case model == m.Label, model == m.ID, model+"-"+level == m.ID:
			return m.ID, ""
		case level == "" && from("1.3.4") && strings.TrimRight(m.ID, "abcdefghijklmnopqrstuvwxyz") == model+"-":
			return m.ID, ""
		}
	}
	return "", "no such model and level"
}

func TestAgyAcceptsEveryPair(t *testing.T) {
	levels := []string{"low", "medium", "high", "xhigh"}
	rapid.Check(t, func(t *rapid.T) {
		var list []effort.Model
		spellings := map[string]string{} // To the family that each means.
		for _, f := range [][]string{
			{"gemini-3.9-flash", "Gemini 3.9 Flash"},
			{"gemini-3.10-flash", "Gemini 3.10 Flash", "flash", "Gemini Flash"},
			{"gemini-5-pro", "Gemini 5 Pro", "pro"},
			{"claude-opus-6-1", "Claude Opus 6.1", "opus", "claude-opus-6.1"},
			{"claude-sonnet-6", "Claude Sonnet 6", "sonnet"},
			{"gpt-oss-240b", "GPT-OSS 240B", "gpt"},
		} {
			has := rapid.SliceOfDistinct(rapid.SampledFrom(levels), rapid.ID).Draw(t, f[0])
			if len(has) == 0 {
				list = append(list, effort.Model{ID: f[0], Label: f[1] + " (Thinking)"})
			}
			for _, l := range has {
				title := strings.NewReplacer("xh", "XH", "hi", "Hi", "lo", "Lo", "me", "Me").Replace(l)
				list = append(list, effort.Model{ID: f[0] + "-" + l, Label: f[1] + " (" + title + ")"})
				for _, name := range f[2:] {
					spellings[name+"-"+l] = f[0]
				}
			}
			for _, name := range f {
				spellings[name] = f[0]
			}
			for _, m := range list[len(list)-max(len(has), 1):] {
				spellings[m.ID], spellings[m.Label] = f[0], f[0]
			}
		}
		var names []string
		for name := range spellings {
			names = append(names, name)
		}
		slices.Sort(names)
		list = rapid.Permutation(list).Draw(t, "list")
		agy := fake{live: list, version: rapid.SampledFrom(versions).Draw(t, "version")}
		agy.versionCached = agy.version == "1.1.4" || rapid.Bool().Draw(t, "version cached")
		if rapid.Bool().Draw(t, "list cached") {
			agy.cached, agy.fresh = list, rapid.Bool().Draw(t, "fresh")
		}
		level := rapid.SampledFrom(append(effort.HostLevels(), "", "", ""))
		req := effort.Request{
			Model: rapid.SampledFrom(names).Draw(t, "model"), TieUp: rapid.Bool().Draw(t, "up"),
			Effort: level.Draw(t, "effort"), Thinking: level.Draw(t, "thinking"),
		}
		got, err := effort.Resolve(req, agy.agy())
		if err != nil {
			t.Fatal(err)
		}
		runs, why := refusal(list, agy.version, got.Model, got.Effort)
		if why != "" || !strings.HasPrefix(runs, spellings[req.Model]) {
			t.Fatalf("%+v runs %q: %s", got, runs, why)
		}
		same := got.Model == req.Model && got.Effort == req.Effort
		unprovable := req.Effort == "xhigh" && strings.HasSuffix(req.Model, "-xhigh") && !agy.versionCached
		if _, why := refusal(list, agy.version, req.Model, req.Effort); why == "" && req.Thinking == "" && !unprovable && (!same || len(got.Changes) > 0) {
			t.Fatalf("a pair that agy accepts became %+v", got)
		}
		if (!same && len(got.Changes) == 0) || slices.ContainsFunc(got.Changes, func(c effort.Change) bool { return c.Why == "" }) || got.Warning != "" {
			t.Fatalf("badly explained: %+v", got)
		}
		if len(slices.Compact(slices.Sorted(slices.Values(agy.probes)))) != len(agy.probes) {
			t.Fatalf("probed twice: %v", agy.probes)
		}
		if slices.ContainsFunc(levels, func(l string) bool { return req.Model == spellings[req.Model]+"-"+l }) && (len(agy.probes) > 0 || (got.Model != req.Model && agy.version != "1.1.4")) {
			t.Fatalf("an id with a level became %+v after probes %v", got, agy.probes)
		}
	})
}

func FuzzResolve(f *testing.F) {
	f.Add("flash-high", "max", "a")
	f.Add("a-low", "", "Gemini 3.1 Pro (High)")
	f.Add(" ()", "off", "-high")
	f.Fuzz(func(t *testing.T, model, level, target string) {
		got, err := effort.Resolve(effort.Request{Model: model, Effort: level, Aliases: map[string]string{"a": target}}, effort.Agy{})
		if err == nil && ((got.Model == "") != (model == "") || !slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, got.Effort)) {
			t.Errorf("got %+v", got)
		}
	})
}
