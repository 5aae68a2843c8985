package jsonc

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"agy-wrap/internal/rawjson"
)

// FuzzParseAgreesWithHuJSON holds agy's syntax to an independent parser, so that no
// part of JSON5 gets into it.
func FuzzParseAgreesWithHuJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, -0.5e3, true, null, "\u00e9\ud83d\ude00\/",], /* c */ "b": {},} // end`, "{\"\xff\": \"\xfe\"}", "// c\r{\n{}", bom + "{}",
		`{a: 1}`, `{'a': 1}`, `{"a": 'b'}`, `{"a": +1}`, `{"a": .5}`, `{"a": 5.}`, `{"a": 01}`, `{"a": 0xF}`, `{"a": Infinity}`, `{"a": NaN}`,
		`{"a": "\x41"}`, `{"a": "\'"}`, "{\"a\": \"b\\\nc\"}", "{\"a\": \"\t\"}", "{\u00a0}", "{\f}", "{" + bom + "}", "{} // \u2028", "{/* \xd4 */}",
		`{,}`, `{"a": [,]}`, `{"a": [1,,]}`, `{"a": }`, `{"a" 1}`, `{"a": "\`, `{} {}`, `{} /`, `{} /*/`, `[]`, "{}\x00",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := Parse(data)
		if err != nil && strings.Contains(err.Error(), "nested deeper") {
			return
		}
		// hujson knows neither a byte order mark nor a comment that ends the file.
		src := slices.Concat(bytes.TrimPrefix(data, []byte(bom)), []byte("\n"))
		if err == nil && doc.Root == nil {
			src = append(src, "{}"...)
		}
		want, wantErr := hujson.Parse(src)
		if (err == nil) != (wantErr == nil && want.Value.Kind() == '{') {
			t.Fatalf("%q: got %v, and hujson %v", data, err, wantErr)
		}
		if err != nil {
			return
		}
		want.Minimize()
		if got := doc.Standard(); !bytes.Equal(got, want.Pack()) {
			t.Errorf("%q: got %s, want %s", data, got, want.Pack())
		}
		for name, v := range doc.Root.Members() {
			if text, ok := v.Text(); ok && string([]rune(text)) != rawjson.Text([]byte(v.Source())) {
				t.Errorf("%q: %s is %q", data, name, text)
			}
		}
	})
}

func TestOnlyBracketsCountTowardTheDepth(t *testing.T) {
	nested := func(depth int, inside string) []byte {
		return []byte(`{"a":` + strings.Repeat("[", depth-1) + inside + strings.Repeat("]", depth-1) + "}")
	}
	if _, err := Parse(nested(maxDepth, "// [[[\n/* [[[ **/ /*/ [[[ */ \"[[[\"")); err != nil {
		t.Error(err)
	}
	if _, err := Parse(nested(maxDepth+1, "")); err == nil {
		t.Error("no error past the limit")
	}
}

func TestIsInline(t *testing.T) {
	for source, want := range map[string]bool{
		`{"a":"[[["}`: true, "// [[[\n/* [[[ **/ {} ": true, bom + " {": true, "/* \xd4 */ {": true,
		`[[1]]`: false, `/a{b}/c.json`: false, `/*/ {{{ */`: false, `/*{`: false, "": false,
	} {
		if IsInline(source) != want {
			t.Errorf("%q: want %v", source, want)
		}
	}
}
