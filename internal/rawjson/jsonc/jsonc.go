// Package jsonc reads JSON with comments, and edits it in place, keeping every byte
// that an edit is not about. It knows two syntaxes: agy's, which adds only comments
// and trailing commas to JSON, and JSON5, which OpenClaw reads.
//
// The parser is our own because libraries for JSON5 forget the layout, and those
// that keep the layout know no bare keys or single quotes.
package jsonc

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"agy-wrap/internal/rawjson"
)

// A Doc is a file whose value is an object.
type Doc struct {
	// Data is the file as it now is.
	Data []byte
	// Root is nil if the file holds only space and comments.
	Root  *Value
	json5 bool
}

// Get follows a path of keys from the top.
func (d *Doc) Get(path ...string) *Value { return d.Root.Get(path...) }

// Errorf returns an error that starts with the line of v.
func (d *Doc) Errorf(v *Value, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", 1+bytes.Count(d.Data[:v.start], []byte("\n")), fmt.Errorf(format, args...))
}

// Standard returns a document of [Parse] as plain JSON.
func (d *Doc) Standard() []byte {
	if d.Root == nil {
		return []byte("{}")
	}
	return d.Root.AppendJSON(nil, nil)
}

type kind int

const (
	word kind = iota // a number, true, false or null
	str
	object
	array
)

// A Value is part of a document, until that is next edited. A nil Value stands
// for a missing one, and has no members.
type Value struct {
	kind     kind
	start    int
	source   string
	text     string // of a string or a key
	children []child
}

// A child is a member of an object, or an item of a list, which has no key.
type child struct {
	key, value *Value
	// comma is the offset of the comma after it, or 0.
	comma int
}

func (c child) start() int {
	if c.key != nil {
		return c.key.start
	}
	return c.value.start
}

func (v *Value) end() int { return v.start + len(v.source) }

func (v *Value) hasKind(k kind) bool { return v != nil && v.kind == k }

// inside returns what stands between the brackets of an object or a list.
func (v *Value) inside() string { return v.source[1 : len(v.source)-1] }

// IsObject reports whether v is an object.
func (v *Value) IsObject() bool { return v.hasKind(object) }

// Is reports whether v is written just so.
func (v *Value) Is(source string) bool { return v != nil && v.source == source }

// Source returns v as it is written.
func (v *Value) Source() string { return v.source }

// Get follows a path of keys from v.
func (v *Value) Get(path ...string) *Value {
	for _, name := range path {
		i := v.index(name)
		if i < 0 {
			return nil
		}
		v = v.children[i].value
	}
	return v
}

// NonNull is [Value.Get] for a reader to which null means that a value is missing.
func (v *Value) NonNull(path ...string) *Value {
	if v = v.Get(path...); !v.Is("null") {
		return v
	}
	return nil
}

// index finds the last member of that name, which is the one that counts, or -1.
func (v *Value) index(name string) int {
	if !v.IsObject() {
		return -1
	}
	i := len(v.children) - 1
	for i >= 0 && v.children[i].key.text != name {
		i--
	}
	return i
}

// Members yields the members of v in order, and nothing if v is no object.
func (v *Value) Members() iter.Seq2[string, *Value] {
	return func(yield func(string, *Value) bool) {
		for i := 0; v.IsObject() && i < len(v.children); i++ {
			if c := v.children[i]; !yield(c.key.text, c.value) {
				return
			}
		}
	}
}

// Keys returns the names in an object.
func (v *Value) Keys() (names []string) {
	for name := range v.Members() {
		names = append(names, name)
	}
	return names
}

// Text returns the value of a string, and whether v is one.
func (v *Value) Text() (string, bool) {
	if !v.hasKind(str) {
		return "", false
	}
	return v.text, true
}

// Scalar is [Value.Text], and gives a number or a boolean as it is written.
func (v *Value) Scalar() (string, bool) {
	if v.NonNull().hasKind(word) {
		return v.source, true
	}
	return v.Text()
}

// Strings returns the strings in a list, or the one that v is.
func (v *Value) Strings() (all []string) {
	if v.hasKind(str) {
		return []string{v.text}
	}
	if v.hasKind(array) {
		for _, c := range v.children {
			if c.value.kind == str {
				all = append(all, c.value.text)
			}
		}
	}
	return all
}

// StringList returns nil unless v is a list of nothing but strings.
func (v *Value) StringList() []string {
	all := v.Strings()
	if !v.hasKind(array) || len(all) != len(v.children) {
		return nil
	}
	return append([]string{}, all...)
}

// PathsWithPrefix returns the dotted paths in v of the keys that start with prefix,
// or whose strings do.
func (v *Value) PathsWithPrefix(prefix string) (paths []string) {
	if v == nil {
		return nil
	}
	starts := func(s string) bool { return strings.HasPrefix(s, prefix) }
	for i, c := range v.children {
		name := strconv.Itoa(i)
		if c.key != nil {
			name = c.key.text
		}
		if starts(name) || slices.ContainsFunc(c.value.Strings(), starts) {
			paths = append(paths, name)
			continue
		}
		for _, below := range c.value.PathsWithPrefix(prefix) {
			paths = append(paths, name+"."+below)
		}
	}
	return paths
}

// AppendJSON appends a value of [Parse] as plain JSON without white space. Each
// string and key goes through replace, unless that is nil.
func (v *Value) AppendJSON(out []byte, replace func(string) string) []byte {
	if v.kind == str && replace != nil {
		return append(out, rawjson.Encode(replace(v.text))...)
	}
	if v.kind == str || v.kind == word {
		return append(out, v.source...)
	}
	out = append(out, v.source[0])
	for i, c := range v.children {
		if i > 0 {
			out = append(out, ',')
		}
		if c.key != nil {
			out = append(c.key.AppendJSON(out, replace), ':')
		}
		out = c.value.AppendJSON(out, replace)
	}
	return append(out, v.source[len(v.source)-1])
}
