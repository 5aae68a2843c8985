// Package json5 reads a JSON5 file and edits it in place, keeping every byte
// that an edit is not about. Libraries for JSON5 decode it and forget the
// layout, and those that keep the layout know no bare keys or single quotes.
package json5

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// maxDepth is how deeply objects and lists may nest.
const maxDepth = 200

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
	kind       kind
	start, end int
	source     string
	text       string // of a string
	children   []child
}

// A child is a member of an object or an item of a list.
type child struct {
	name  string
	start int
	value *Value
	// comma is the offset of the comma after it, or 0.
	comma int
}

// A Doc is a file whose value is an object.
type Doc struct {
	src string
	// root is nil if the file holds only space and comments.
	root *Value
}

// Parse reads a file. Errors start with the line, and never quote a value,
// which may be a secret.
func Parse(data []byte) (*Doc, error) {
	p := &parser{src: string(data)}
	if strings.HasPrefix(p.src, "\xff\xfe") || strings.HasPrefix(p.src, "\xfe\xff") {
		return nil, errors.New("line 1: the file is UTF-16; save it as UTF-8")
	}
	doc := &Doc{src: p.src}
	p.skip()
	if p.err == nil && p.at < len(p.src) {
		if p.peek() != '{' {
			p.fail("the file must hold an object")
		}
		doc.root = p.value(0)
		p.skip()
		if p.at < len(p.src) {
			p.fail("there is more text after the closing brace")
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	return doc, nil
}

// Bytes returns the file as it now is.
func (d *Doc) Bytes() []byte { return []byte(d.src) }

// Get follows a path of keys from the top.
func (d *Doc) Get(path ...string) *Value { return d.root.Get(path...) }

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

// index finds the last member of that name, which is the one that counts.
func (v *Value) index(name string) int {
	if v == nil || v.kind != object {
		return -1
	}
	i := len(v.children) - 1
	for i >= 0 && v.children[i].name != name {
		i--
	}
	return i
}

// Source returns v as it is written.
func (v *Value) Source() string { return v.source }

// Is reports whether v is written just so.
func (v *Value) Is(source string) bool { return v != nil && v.source == source }

// Strings returns the strings in a list, or the one that v is.
func (v *Value) Strings() (all []string) {
	if v != nil && v.kind == str {
		return []string{v.text}
	}
	if v != nil && v.kind == array {
		for _, c := range v.children {
			if c.value.kind == str {
				all = append(all, c.value.text)
			}
		}
	}
	return all
}

// Keys returns the names in an object.
func (v *Value) Keys() (names []string) {
	if v != nil && v.kind == object {
		for _, c := range v.children {
			names = append(names, c.name)
		}
	}
	return names
}

// Naming returns the dotted paths in v of the keys that start with prefix, or whose
// strings do.
func (v *Value) Naming(prefix string) (paths []string) {
	if v == nil {
		return nil
	}
	starts := func(s string) bool { return strings.HasPrefix(s, prefix) }
	for i, c := range v.children {
		name := c.name
		if v.kind == array {
			name = strconv.Itoa(i)
		}
		if starts(name) || slices.ContainsFunc(c.value.Strings(), starts) {
			paths = append(paths, name)
			continue
		}
		for _, below := range c.value.Naming(prefix) {
			paths = append(paths, name+"."+below)
		}
	}
	return paths
}

// A parser keeps its first error, and jumps to the end with it.
type parser struct {
	src string
	at  int
	err error
}

func lineOf(src string, offset int) int { return 1 + strings.Count(src[:offset], "\n") }

func (p *parser) fail(reason string) {
	if p.err == nil {
		p.err = fmt.Errorf("line %d: %s", lineOf(p.src, p.at), reason)
	}
	p.at = len(p.src)
}

func (p *parser) peek() byte {
	if p.at == len(p.src) {
		return 0
	}
	return p.src[p.at]
}

func (p *parser) take(prefix string) bool {
	ok := strings.HasPrefix(p.src[p.at:], prefix)
	if ok {
		p.at += len(prefix)
	}
	return ok
}

// while passes over the characters that ok accepts, and returns them.
func (p *parser) while(ok func(rune) bool) string {
	start := p.at
	p.at = len(p.src) - len(strings.TrimLeftFunc(p.src[start:], ok))
	return p.src[start:p.at]
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

func endsLine(r rune) bool { return r == '\n' || r == '\r' || r == '\u2028' || r == '\u2029' }

// skip passes over space and comments.
func (p *parser) skip() {
	for {
		p.while(isSpace)
		switch {
		case p.take("//"):
			p.while(func(r rune) bool { return !endsLine(r) })
		case p.take("/*"):
			n := strings.Index(p.src[p.at:], "*/")
			if n < 0 {
				p.fail("a comment is never closed")
				return
			}
			p.at += n + len("*/")
		default:
			return
		}
	}
}

func (p *parser) value(depth int) *Value {
	v := &Value{start: p.at}
	c := p.peek()
	switch {
	case depth > maxDepth:
		p.fail(fmt.Sprintf("nested deeper than the limit of %d", maxDepth))
	case p.take("{"):
		v.kind, v.children = object, p.children("}", depth)
	case p.take("["):
		v.kind, v.children = array, p.children("]", depth)
	case c == '"' || c == '\'':
		v.kind, v.text = str, p.quoted()
	case !isWord(p.while(func(r rune) bool { return inName(r) || r == '+' || r == '-' || r == '.' })):
		p.fail("a value is expected here (text needs quotes)")
	}
	v.end, v.source = p.at, p.src[v.start:p.at]
	return v
}

func inName(r rune) bool {
	return r == '_' || r == '$' || unicode.In(r, unicode.L, unicode.Nl, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc)
}

func isWord(s string) bool {
	if s == "true" || s == "false" || s == "null" {
		return true
	}
	if digits, hex := strings.CutPrefix(strings.ToLower(strings.TrimLeft(s, "+-")), "0x"); hex {
		return digits != "" && strings.Trim(digits, "0123456789abcdef") == ""
	}
	_, err := strconv.ParseFloat(s, 64)
	return !errors.Is(err, strconv.ErrSyntax)
}

func (p *parser) children(closer string, depth int) (all []child) {
	for p.skip(); p.err == nil && !p.take(closer); p.skip() {
		if p.at == len(p.src) || (len(all) > 0 && all[len(all)-1].comma == 0) {
			p.fail("a comma or " + closer + " is expected here")
			break
		}
		c := child{start: p.at}
		if closer == "}" {
			c.name = p.key()
		}
		c.value = p.value(depth + 1)
		p.skip()
		if p.take(",") {
			c.comma = p.at - 1
		}
		all = append(all, c)
	}
	return all
}

// key reads a member up to its value.
func (p *parser) key() (name string) {
	if c := p.peek(); c == '"' || c == '\'' {
		name = p.quoted()
	} else {
		name = p.while(inName)
		if name == "" {
			p.fail("a key is expected here")
		}
	}
	p.skip()
	if !p.take(":") {
		p.fail("a colon is expected after the key (a key with a dash or a dot needs quotes)")
	}
	p.skip()
	return name
}

func (p *parser) quoted() string {
	quote := p.src[p.at : p.at+1]
	p.at++
	var units []uint16
	for !p.take(quote) {
		if c := p.peek(); p.at == len(p.src) || c == '\n' || c == '\r' {
			p.fail("a string is not closed on its line")
			break
		}
		if !p.take(`\`) {
			units = utf16.AppendRune(units, p.next())
		} else if !p.take("\r\n") {
			units = p.escape(units)
		}
	}
	return string(utf16.Decode(units))
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.src[p.at:])
	p.at += size
	return r
}

// escape appends what the text after a backslash stands for.
func (p *parser) escape(units []uint16) []uint16 {
	r, digits := p.next(), 2
	i := strings.IndexRune("bfnrtv0", r)
	switch {
	case i >= 0:
		return append(units, uint16("\b\f\n\r\t\v\x00"[i]))
	case endsLine(r):
		return units
	case r == 'u':
		digits = 4
	case r != 'x':
		return utf16.AppendRune(units, r)
	}
	n, err := strconv.ParseUint(p.src[p.at:min(p.at+digits, len(p.src))], 16, 16)
	if err != nil || p.at+digits > len(p.src) {
		p.fail("a string has a bad escape (a backslash in a path must be doubled)")
		return units
	}
	p.at += digits
	return append(units, uint16(n))
}
