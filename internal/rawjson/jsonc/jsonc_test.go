package jsonc

import (
	"bytes"
	"strings"
	"testing"
)

func FuzzAddThenRemove(f *testing.F) {
	for _, seed := range []string{
		"", " \n", bom, "// only a comment", "//\xd4", "/* c */\r\n", "{}", "{ }\n", "{\n}", bom + "{\r\n}\r\n",
		`{"s":{}}`, `{"s": null}`, `{"s" : { } ,}`, "{\n\t\"s\": {\n\t}\n}", `{"s":{"a":1},"s":{"b":2}}`,
		"{ // top\n  \"n\": 12345678901234567890,\n  \"s\": { // servers\r\n    // first\n    \"a\": {},\n  },\n} // end",
		"{\"s\": { /* a\nb */ \"a\": 1e999 }}", "{\n\n\n\"x\": \"\\ud800\xff\"}", "[", `{"s": 3}`, `{"a": "/*", "b": "\"{{"}`,
	} {
		f.Add([]byte(seed), true)
		f.Add([]byte(seed), false)
	}
	f.Fuzz(func(t *testing.T, original []byte, inOrder bool) {
		doc, err := Parse(original)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "line ") {
				t.Fatalf("the error does not start with a line: %v", err)
			}
			return
		}
		names := []string{"new \"one\"", "new two"}
		section := doc.Root.NonNull("s")
		if (section != nil && !section.IsObject()) || section.Get(names[0]) != nil || section.Get(names[1]) != nil || bytes.Contains(original, []byte("{"+markNothing)) {
			return
		}
		for _, name := range names {
			if err := doc.Add("s", name, `{"k": [1]}`); err != nil || doc.Root.NonNull("s", name, "k") == nil {
				t.Fatalf("adding to %q gave %q, %v", original, doc.Data, err)
			}
		}
		added := doc.Data
		if !inOrder {
			names[0], names[1] = names[1], names[0]
		}
		for _, name := range names {
			if err := doc.Remove("s", name); err != nil {
				t.Fatalf("removing from %q: %v", doc.Data, err)
			}
		}
		if !bytes.Equal(doc.Data, original) {
			t.Errorf("%q became %q and then %q", original, added, doc.Data)
		}
	})
}

func TestAddFollowsTheLayout(t *testing.T) {
	for before, want := range map[string]string{
		`{"s":{"a":1}}`: `{"s":{"x": 0,"a":1}}`,
		"{\r\n\t\"s\": { // mine\r\n\t\t\"a\": 1\r\n\t}\r\n}": "{\r\n\t\"s\": { // mine\r\n\t\t\"x\": 0,\r\n\t\t\"a\": 1\r\n\t}\r\n}",
		"": "{ \t\n  \"s\": { \t\n    \"x\": 0\n  }\n}\n",
	} {
		doc, _ := Parse([]byte(before))
		if err := doc.Add("s", "x", "0"); err != nil || string(doc.Data) != want {
			t.Errorf("%q became %q (%v), want %q", before, doc.Data, err, want)
		}
	}
}

func TestRemoveAfterOthersEdited(t *testing.T) {
	for before, want := range map[string]string{
		"{\"s\": {\n  \"a\": 1,\n  \"x\": {\n    \"k\": 0\n  }\n}}": "{\"s\": {\n  \"a\": 1\n}}",
		"{\"s\": {\"a\": 1, // about a\n \"x\": 0}}":                "{\"s\": {\"a\": 1 // about a\n }}",
		`{"s": {"a": 1, "x": 0 /* kept */, "b": 2,}}`:               `{"s": {"a": 1,  /* kept */ "b": 2,}}`,
		`{"s": {"x": 0,}}`: `{"s": {}}`,
	} {
		doc, _ := Parse([]byte(before))
		if err := doc.Remove("s", "x"); err != nil || string(doc.Data) != want {
			t.Errorf("%q became %q (%v), want %q", before, doc.Data, err, want)
		}
	}
}
