package gemini

import (
	"slices"
	"strings"
	"testing"
)

func TestPlaceInTheTurn(t *testing.T) {
	says := func(role, text string) string { return `{"role":"` + role + `","parts":[{"text":"` + text + `"}]}` }
	result := func(role, key, text string) string {
		return `{"role":"` + role + `","parts":[{"functionResponse":{"name":"t","response":{"` + key + `":"` + text + `"}}}]}`
	}
	const (
		first  = "<USER_REQUEST>one</USER_REQUEST>"
		second = "<USER_REQUEST>two</USER_REQUEST>"
		call   = `{"role":"model","parts":[{"functionCall":{"name":"t","args":{}}}]}`
	)
	prompt, answer, reminder := says("user", first), says("model", "An answer."), says("user", "<SYSTEM_MESSAGE>Go on.</SYSTEM_MESSAGE>")
	a, b := result("model", "output", "a"), result("model", "output", "b")
	for _, test := range []struct {
		name     string
		contents []string
		prompt   string
		step     int
		results  []string
	}{
		{"nothing", nil, "", 0, nil},
		{"a prompt", []string{prompt}, first, 0, nil},
		{"a result under the role model", []string{prompt, call, a}, first, 1, []string{"a"}},
		{"two steps", []string{prompt, call, a, call, b}, first, 2, []string{"a", "b"}},
		{"one reply in several messages", []string{prompt, answer, call, call, a, b}, first, 1, []string{"a", "b"}},
		{"reminders start no turn", []string{reminder, prompt, reminder, call, a, reminder, answer, reminder}, first, 2, []string{"a"}},
		{"a later prompt does", []string{prompt, call, a, answer, says("user", second), call, b}, second, 1, []string{"b"}},
		{"a quoted tag does not", []string{prompt, says("model", second), call, result("user", "output", second)}, first, 1, []string{second}},
		{"a client with no tags", []string{says("user", "one"), answer, says("user", "two"), call, result("user", "error", "no")}, "two", 1, []string{"no"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := parse(t, `{"contents":[`+strings.Join(test.contents, ",")+`]}`)
			if r.Prompt() != test.prompt || r.Step() != test.step || !slices.Equal(r.Results(), test.results) {
				t.Errorf("prompt %q, step %d, results %q; want %q, %d, %q", r.Prompt(), r.Step(), r.Results(), test.prompt, test.step, test.results)
			}
			want := []string{"zero", "one", "Done."}[test.step]
			if got := Script(Say("zero"), Say("one"))(t.Context(), r); !slices.Equal(got.Text, []string{want}) {
				t.Errorf("the script says %q, want %q", got.Text, want)
			}
		})
	}
}
