package jsonc

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func FuzzEditThenUndo(f *testing.F) {
	for _, seed := range []string{
		"{}", "{ }\n", "{\n}", "\ufeff{\r\n}\r\n", "", "// only a comment", "[", `{a: 3}`, `{"a": {"list": [1]}}`,
		"// top\n{ // beside\n\ta: { list: ['x', /* y */], n: +.5e3, h: 0xFF, i: -Infinity, },\n} // end",
		"{a:{b:1},a:{c:2}}", "{ /* a\nb */ ключ: 'it\\'s \\\n \\x41\\ud83d\\ude00', '//': \"/*\" }", "{a: {list: [\r\n  'x' // c\r\n]}}",
	} {
		f.Add([]byte(seed))
	}
	list, key := []string{"a", "list"}, []string{"a", "new", "key"}
	f.Fuzz(func(t *testing.T, original []byte) {
		doc, err := ParseJSON5(original)
		if err != nil {
			deep := strings.Contains(err.Error(), "nested deeper")
			if !strings.HasPrefix(err.Error(), "line ") || (json.Valid(original) && original[0] == '{' && !deep) {
				t.Fatalf("%q: %v", original, err)
			}
			return
		}
		a, items := doc.Get("a"), doc.Get(list...)
		if (a != nil && a.kind != object) || (items != nil && items.kind != array) || doc.Get(key[:2]...) != nil || slices.Contains(items.Strings(), "item") {
			return
		}
		// What was empty before is removed with what was added to it.
		exact := doc.Root != nil && (a == nil || len(a.children) > 0) && (items == nil || len(items.children) > 0)
		if err := doc.AddItem(list, `"item"`); err != nil || doc.Get(list...).Strings()[0] != "item" {
			t.Fatalf("adding to %q gave %q, %v", original, doc.Data, err)
		}
		if err := doc.Set(key, "true"); err != nil || !doc.Get(key...).Is("true") {
			t.Fatalf("setting in %q gave %q, %v", original, doc.Data, err)
		}
		edited := doc.Data
		if json.Valid(original) && !json.Valid(doc.Data) {
			t.Errorf("the plain JSON %q became %q", original, edited)
		}
		if err := doc.RemoveItem(list, "item"); err != nil {
			t.Fatalf("removing from %q: %v", edited, err)
		}
		if err := doc.Unset(key); err != nil || doc.Get(key...) != nil || (exact && string(doc.Data) != string(original)) {
			t.Errorf("%q became %q and then %q, %v", original, edited, doc.Data, err)
		}
	})
}

func TestStrings(t *testing.T) {
	doc, err := ParseJSON5([]byte("{l: ['it\\'s', \"a\\\r\nb\", 7, '\\x41\\u00e9\\ud83d\\ude00\\t\\\\', 'é']}"))
	if want := []string{"it's", "ab", "Aé😀\t\\", "é"}; err != nil || !slices.Equal(doc.Get("l").Strings(), want) {
		t.Errorf("got %v, %v, want %q", doc, err, want)
	}
}

func TestErrorsNameTheLineAndNoValue(t *testing.T) {
	for text, want := range map[string]string{
		"{\n token: secret }":              "line 2: a value is expected",
		"{\n a: 1\n b: 'secret' }":         "line 3: a comma or } is expected",
		"{ a: 'secret\n' }":                "line 1: a string is not closed",
		"{ agy-wrap: 1 }":                  "line 1: a colon is expected",
		`{ a: 'C:\users\secret' }`:         "line 1: a string has a bad escape",
		"{}\n/* secret":                    "line 2: a comment is never closed",
		"{}\n{}":                           "line 2: there is more text",
		"['secret']":                       "line 1: the file must hold an object",
		"{a: [1,":                          "line 1: a comma or ] is expected",
		"\xff\xfe{\x00":                    "line 1: the file is UTF-16",
		"{a:" + strings.Repeat("[", 1<<20): "line 1: nested deeper than the limit of 200",
	} {
		if _, err := ParseJSON5([]byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestRemoveItemAfterOthersEdited(t *testing.T) {
	for before, want := range map[string]string{
		"{l: ['a', 'x']}":                     "{l: ['a' ]}",
		"{l: [\n  'a', // mine\n  'x',\n]}":   "{l: [\n  'a', // mine\n]}",
		"{l: ['x', \"x\" /* kept */], b: 1}":  "{l: [  /* kept */], b: 1}",
		"{l: ['a'], l: ['x']}":                "{l: ['a'], l: []}",
		"{\n  b: 1,\n  l: [\n    'x'\n  ]\n}": "{\n  b: 1\n}",
	} {
		doc, _ := ParseJSON5([]byte(before))
		if err := doc.RemoveItem([]string{"l"}, "x"); err != nil || string(doc.Data) != want {
			t.Errorf("%q became %q (%v), want %q", before, doc.Data, err, want)
		}
	}
}
