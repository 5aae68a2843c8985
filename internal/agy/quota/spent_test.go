package quota

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"agy-wrap/internal/agy/config"
)

func TestPoolOf(t *testing.T) {
	for _, c := range []struct {
		model        string
		signIn       config.SignIn
		groups, want string
	}{
		{"", config.Account, "", "Gemini"},
		{"gemini-3.1-pro-high", config.Account, "", "Gemini"},
		{"Claude Opus 5.5 (High)", config.Account, "", "Claude and GPT"},
		{"gpt-oss-120b-medium", config.Account, "", "Claude and GPT"},
		{"gemini-4-argon-high", config.Account, "", "Argon"},
		{"gemini-4-argon-high", config.Account, "Gemini Models,Gemini Argon", "Argon"},
		{"gemini-4-argon-high", config.Account, "Gemini Models", "Gemini"},
		{"gemini-3.1-pro-low", config.Key, "", "gemini-3.1-pro"},
		{"Gemini 3.1 Pro (High)", config.Key, "", "gemini-3.1-pro"},
		{"gemini-3.8-flash", config.Cloud, "", "gemini-3.8-flash"},
	} {
		known := func() (r Report) {
			if !strings.Contains(c.model, "argon") {
				t.Errorf("%q needs no report", c.model)
			}
			for name := range strings.FieldsFuncSeq(c.groups, func(r rune) bool { return r == ',' }) {
				r.Groups = append(r.Groups, Group{Name: name})
			}
			return r
		}
		if got := PoolOf(c.model, c.signIn, known); got != c.want {
			t.Errorf("%+v: %q", c, got)
		}
	}
}

func TestAPoolIsRememberedUntilItsResetOrALaterSuccess(t *testing.T) {
	state, now := t.TempDir(), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	m := NewMemory(state, "data")
	late, soon := Spent{"Gemini", config.Account, now, now.Add(time.Hour)}, Spent{"../x", config.Key, now, now.Add(time.Minute)}
	for _, s := range []Spent{late, soon} {
		if err := m.Mark(s); err != nil {
			t.Fatal(err)
		}
	}
	want := func(at time.Time, all ...Spent) {
		t.Helper()
		if got := m.All(at); !slices.Equal(got, all) {
			t.Errorf("got %v, want %v", got, all)
		}
	}
	want(now, soon, late)
	want(soon.Reset, late)
	if !m.Until(config.Account, "Gemini").Equal(late.Reset) || !m.Until(config.Key, "Gemini").IsZero() || !NewMemory(state, "other").Empty() {
		t.Error("the memory is not for one way of signing in, in one folder")
	}
	m.Clear(config.Account, "Gemini", now.Add(-time.Second))
	want(now, soon, late)
	m.Clear(config.Account, "Gemini", now.Add(time.Second))
	want(now, soon)
}

func TestAFileThatCannotBeReadIsNoMemory(t *testing.T) {
	m := NewMemory(t.TempDir(), "data")
	s := Spent{Pool: "Gemini", SignIn: config.Account, Reset: time.Now().Add(time.Hour)}
	const later = `{"version":2,"reset_time":"2999-01-01T00:00:00Z"}`
	for _, content := range []string{"", `{"version":1,"reset_t`, later, strings.Repeat(" ", 5000)} {
		if err := m.Mark(s); err != nil || !m.Until(s.SignIn, s.Pool).Equal(s.Reset) {
			t.Fatalf("it is not written anew: %v", err)
		}
		if err := os.WriteFile(m.path(s.SignIn, s.Pool), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if !m.Until(s.SignIn, s.Pool).IsZero() || m.All(time.Now()) != nil {
			t.Errorf("%.50q is read", content)
		}
	}
	if none := NewMemory("", "data"); none.Mark(s) == nil || !none.Empty() {
		t.Error("there is a memory without a state folder")
	}
}
