package markdown

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"unicode"

	"agy-wrap/internal/view"
)

var update = flag.Bool("update", false, "rewrite the screens in testdata")

// render asks for the pending row after each delta, as a display does.
func render(width int, color bool, deltas ...string) string {
	var out strings.Builder
	w := New(view.Screen{Writer: &out, Width: width, Color: color})
	for _, delta := range deltas {
		_, _ = io.WriteString(w, delta)
		w.Pending()
	}
	w.End()
	return out.String()
}

var styles = regexp.MustCompile("\x1b\\[[0-9;]*m")

func TestALongAnswer(t *testing.T) {
	answer, err := os.ReadFile("testdata/answer.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, width := range []int{60, 200} {
		path, got := fmt.Sprintf("testdata/answer.%d.txt", width), styles.ReplaceAllString(render(width, true, string(answer)), "")
		if *update {
			_ = os.WriteFile(path, []byte(got), 0o600) // The comparison shows a failure.
		}
		if want, _ := os.ReadFile(path); got != strings.ReplaceAll(string(want), "\r\n", "\n") {
			t.Errorf("%s differs:\n%s", path, got)
		}
	}
}

func TestStyles(t *testing.T) {
	far := strings.Repeat("word ", 12)
	for source, want := range map[string]string{
		"**a *b*** ~~c~~ `d*`":          "<1>a <0><1;3>b<0> <9>c<0> <36>d*<0>\n",
		"## Title":                      "<1;34>Title<0>\n",
		"[https://a.b](https://c.d)":    "<4>https://a.b<0><2> (https://c.d)<0>\n",
		"[https://a.b](https://a.b)":    "<4>https://a.b<0>\n",
		`\*a\* <b> &#27; snake_case_x`:  "*a* <b> &#27; snake_case_x\n",
		"`` `&#27;\\*` `` [a](./&#27;)": "<36>`&#27;\\*`<0> <4>a<0><2> (./&#27;)<0>\n",
		"слово_слово_ _да_":             "слово_слово_ <3>да<0>\n",
		"a\x1b[2J\u009b\u202e\rb\r\nc":  `a\x1b[2J\u009b\u202e\rb` + "\nc\n",
		"```\n  a\t*b*  \n\n\n```\n":    "<2>```<0>\n  a\t*b*  \n\n\n<2>```<0>\n",
		"````\n```\n# a\n````\n# b":     "<2>````<0>\n```\n# a\n<2>````<0>\n\n<1;4>b<0>\n",
		"- a\n  ```\nx\n  ```\n- b":     "• a\n<2>```<0>\nx\n<2>```<0>\n• b\n",
		"| not | a table\ntext":         "| not | a table\ntext\n",
		"a **" + far + "end** b":        "a <1>" + far + "end<0> b\n",
		"a `" + far + "end` b":          "a <36>" + far + "end<0> b\n",
		"a [" + far + "end](./x.go) b":  "a <4>" + far + "end<0><2> (./x.go)<0> b\n",
		"*.go and *.md, a*b, **/*.txt ": "*.go and *.md, a*b, **/*.txt\n",
	} {
		got := regexp.MustCompile("\x1b\\[([0-9;]*)m").ReplaceAllString(render(200, true, source), "<$1>")
		if got != want {
			t.Errorf("%q:\n got %q\nwant %q", source, got, want)
		}
	}
}

func TestWithoutColourTheMarksStay(t *testing.T) {
	const source = "# A\n**b** _c_ `d` ~~e~~\n"
	if got := render(80, false, source); got != source {
		t.Errorf("%q", got)
	}
}

func TestAParagraphAppearsAsItComes(t *testing.T) {
	for _, source := range []string{strings.Repeat("some words ", 200), "- *" + strings.Repeat("unclosed ", 250), strings.Repeat("天空", 550)} {
		var out strings.Builder
		w := New(view.Screen{Writer: &out, Width: 40})
		_, _ = io.WriteString(w, source)
		if rows := strings.Count(out.String(), "\n"); rows < 50 || w.Pending() == "" {
			t.Errorf("%.20q: %d rows, then %q", source, rows, w.Pending())
		}
	}
}

// TestAnyTextAnyCut holds three properties for random text: the rows do not depend on the
// deltas, every word is there, and nothing but styles reaches the terminal.
func TestAnyTextAnyCut(t *testing.T) {
	parts := []string{" ", " ", " ", "  ", "\t", "\n", "\n", "\n\n", "\r\n", "\r", "*", "**", "_", "~~", "`", "\n```", "\n~~~\n", "\n# ", "\n- ", "\n  - ", "\n1. ", "\n-",
		"\n> ", ">", "- ", "[ ] ", "[", "]", "](http://a.b/", ")", "![", "\n| ", " | ", "|\n|--|:-:|\n|", "\n---\n", "\n    ", "<br>", "\\", "\x1b[31", "天空", "。", "👩‍💻",
		strings.Repeat("long words ", 30), strings.Repeat("x", 700), `"`, "(", "#"}
	for seed := range uint64(600) {
		random := rand.New(rand.NewPCG(seed, 0))
		var source string
		var words []string
		for i := range random.IntN(80) {
			if source += parts[random.IntN(len(parts))]; random.IntN(2) == 0 {
				words = append(words, fmt.Sprintf("w%dq", i))
				source += words[len(words)-1]
			}
		}
		var deltas []string
		for rest, most := []rune(source), 1+random.IntN(200); len(rest) > 0; {
			n := min(1+random.IntN(most), len(rest))
			deltas, rest = append(deltas, string(rest[:n])), rest[n:]
		}
		width, color := 1+random.IntN(100), seed%4 > 0
		whole := render(width, color, source)
		if cut := render(width, color, deltas...); cut != whole {
			t.Fatalf("seed %d: %q\nwhole %q\n  cut %q", seed, source, whole, cut)
		}
		plain := styles.ReplaceAllString(whole, "")
		for _, word := range words {
			if !strings.Contains(plain, word) {
				t.Fatalf("seed %d: %q lacks %s of %q", seed, plain, word, source)
			}
		}
		if strings.ContainsFunc(plain, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("seed %d: a control character in %q", seed, plain)
		}
	}
}

// TestCostIsLinear goes by the bytes allocated, which a busy machine does not change.
func TestCostIsLinear(t *testing.T) {
	for _, c := range [][2]string{{"", "some words "}, {"", "*a [b `c "}, {"", "x"}, {"", "1 "}, {"```\n", "code "}, {"```\n", "code\n"}, {"", "- a\n"}, {"", "> "}, {"|a|b|\n|-|-|\n", "|c|d|\n"}, {"|a|b|\n|-|-|\n", "|c"}} {
		cost := func(size int) float64 {
			deltas := []string{c[0]}
			for range size / 200 {
				deltas = append(deltas, strings.Repeat(c[1], 200/len(c[1])))
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			render(80, true, deltas...)
			runtime.ReadMemStats(&after)
			return float64(after.TotalAlloc - before.TotalAlloc)
		}
		if growth := cost(64_000) / cost(16_000); growth > 6 {
			t.Errorf("%q: four times the text costs %.1f times as much", c, growth)
		}
	}
}
