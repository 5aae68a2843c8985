// Package jsonc reads JSON with comments within limits, and edits it in place
// so that undoing an edit gives back the same bytes.
package jsonc

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"agy-wrap/internal/rawjson"

	"github.com/tailscale/hujson"
)

// MaxDepth is how deeply objects and arrays may nest.
const MaxDepth = 200

// bom stays in a Doc, since an edit must keep every byte that is not its own.
const bom = "\ufeff"

// A Doc is a parsed file. The offsets of its values count in Data.
type Doc struct {
	Data []byte
	// Root is an object, or nil if the file holds only space and comments.
	Root *hujson.Value
}

// Parse reads a file whose value, if it has one, is an object. Errors start
// with the line and never quote a value, which may be a secret.
func Parse(data []byte) (*Doc, error) {
	doc := &Doc{Data: data}
	// hujson knows neither a byte order mark nor a comment that ends the file.
	src := slices.Concat(data, []byte("\n"))
	if bytes.HasPrefix(src, []byte(bom)) {
		copy(src, "   ")
	}
	if bytes.HasPrefix(src, []byte("\xff\xfe")) || bytes.HasPrefix(src, []byte("\xfe\xff")) {
		return nil, errors.New("line 1: the file is UTF-16; save it as UTF-8")
	}
	// hujson recurses without a limit of its own.
	scanner := rawjson.Scanner{Comments: true}
	tooDeepAt := scanner.TooDeep(src, MaxDepth)
	blank := scanner.First == 0
	if tooDeepAt >= 0 {
		return nil, fmt.Errorf("line %d: nested deeper than the limit of %d", doc.line(tooDeepAt), MaxDepth)
	}
	if blank {
		src = append(src, "{}"...) // So that the comments are checked.
	}
	root, err := hujson.Parse(src)
	if err != nil {
		reason := strings.TrimPrefix(err.Error(), "hujson: ")
		if where, _, quotes := strings.Cut(reason, "invalid literal"); quotes {
			reason = where + "not a valid JSON value (text needs double quotes, and a backslash must be doubled)"
		}
		return nil, errors.New(reason)
	}
	if !IsObject(&root) {
		return nil, doc.Errorf(&root, "the file must hold a JSON object")
	}
	if !blank {
		doc.Root = &root
	}
	return doc, nil
}

func (d *Doc) line(offset int) int {
	return 1 + bytes.Count(d.Data[:offset], []byte("\n"))
}

// Errorf returns an error that starts with the line of v.
func (d *Doc) Errorf(v *hujson.Value, format string, args ...any) error {
	return fmt.Errorf("line %d: %w", d.line(v.StartOffset), fmt.Errorf(format, args...))
}

// Standard returns the document as plain JSON.
func (d *Doc) Standard() []byte {
	if d.Root == nil {
		return []byte("{}")
	}
	root := d.Root.Clone()
	root.Standardize()
	return root.Pack()
}

// IsObject reports whether v is an object.
func IsObject(v *hujson.Value) bool { return v != nil && v.Value.Kind() == '{' }

// Members yields the members of v in order, and nothing if v is no object.
func Members(v *hujson.Value) iter.Seq2[string, *hujson.Value] {
	return func(yield func(string, *hujson.Value) bool) {
		if !IsObject(v) {
			return
		}
		members := v.Value.(*hujson.Object).Members
		for i := range members {
			if name, _ := String(&members[i].Name); !yield(name, &members[i].Value) {
				return
			}
		}
	}
}

// Get follows a path of member names from v. It returns nil for a value that
// is missing or null.
func Get(v *hujson.Value, path ...string) *hujson.Value {
	for _, name := range path {
		v = member(v, name)
	}
	if v == nil || v.Value.Kind() == 'n' {
		return nil
	}
	return v
}

// Has reports whether v has a member of that name, be it null.
func Has(v *hujson.Value, name string) bool { return member(v, name) != nil }

// member returns the last member of that name, which is the one that counts
// for most JSON readers.
func member(v *hujson.Value, name string) (found *hujson.Value) {
	for n, value := range Members(v) {
		if n == name {
			found = value
		}
	}
	return found
}

// String returns the value of a JSON string.
func String(v *hujson.Value) (string, bool) {
	if v == nil || v.Value.Kind() != '"' {
		return "", false
	}
	literal := v.Value.(hujson.Literal)
	if bytes.IndexByte(literal, '\\') < 0 {
		return string(literal[1 : len(literal)-1]), true
	}
	return literal.String(), true
}

// Scalar is [String], and gives a number or boolean as it is written.
func Scalar(v *hujson.Value) (string, bool) {
	if s, ok := String(v); ok || Get(v) == nil {
		return s, ok
	}
	literal, ok := v.Value.(hujson.Literal)
	return string(literal), ok
}

// Strings returns the value of an array of strings, which is never nil.
func Strings(v *hujson.Value) ([]string, bool) {
	if v == nil || v.Value.Kind() != '[' {
		return nil, false
	}
	elements := v.Value.(*hujson.Array).Elements
	list := make([]string, len(elements))
	for i := range elements {
		var ok bool
		list[i], ok = String(&elements[i])
		if !ok {
			return nil, false
		}
	}
	return list, true
}
