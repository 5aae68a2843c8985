package jsonc

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"agy-wrap/internal/rawjson"
)

// maxDepth is how deeply objects and lists may nest.
const maxDepth = 200

// bom stays in a Doc, since an edit must keep every byte that is not its own.
const bom = "\ufeff"

// Parse reads a file in agy's syntax. Errors start with the line, and never quote
// a value, which may be a secret.
func Parse(data []byte) (*Doc, error) { return parse(data, false) }

// ParseJSON5 is [Parse] for JSON5.
func ParseJSON5(data []byte) (*Doc, error) { return parse(data, true) }

func parse(data []byte, json5 bool) (*Doc, error) {
	p := &parser{src: string(data), json5: json5}
	if p.take("\xff\xfe") || p.take("\xfe\xff") {
		return nil, errors.New("line 1: the file is UTF-16; save it as UTF-8")
	}
	doc := &Doc{Data: data, json5: json5}
	p.take(bom)
	p.skip()
	if p.peek() == '{' {
		doc.Root = p.value(1)
		p.skip()
	}
	switch {
	case p.err != nil:
		return nil, p.err
	case p.at == len(p.src):
		return doc, nil
	case doc.Root != nil:
		p.fail(p.at, "there is more text after the closing brace")
		return nil, p.err
	case json5:
		return nil, doc.Errorf(&Value{start: p.at}, "the file must hold an object")
	}
	return nil, doc.Errorf(&Value{start: p.at}, "the file must hold a JSON object")
}

// A parser keeps its first error.
type parser struct {
	src   string
	json5 bool
	at    int
	err   error
}

// fail records an error at an offset. It names the column too in agy's syntax,
// which hosts write on one line.
func (p *parser) fail(at int, reason string) {
	if p.err != nil {
		return
	}
	where := fmt.Sprint("line ", 1+strings.Count(p.src[:at], "\n"))
	if !p.json5 {
		where += fmt.Sprint(", column ", at-strings.LastIndexByte(p.src[:at], '\n'))
	}
	p.err = errors.New(where + ": " + reason)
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

func (p *parser) isSpace(r rune) bool {
	return r == ' ' || r == '\t' || r == '\r' || r == '\n' || (p.json5 && (unicode.IsSpace(r) || r == '\ufeff'))
}

func (p *parser) endsLine(r rune) bool {
	return r == '\n' || (p.json5 && (r == '\r' || r == '\u2028' || r == '\u2029'))
}

// skip passes over space and comments.
func (p *parser) skip() {
	for {
		p.while(p.isSpace)
		start := p.at
		switch {
		case p.take("//"):
			if strings.ContainsAny(p.while(func(r rune) bool { return !p.endsLine(r) }), "\u2028\u2029") {
				p.fail(start, "a comment has a Unicode line or paragraph separator")
			}
		case p.take("/*"):
			_, rest, closed := strings.Cut(p.src[p.at:], "*/")
			if !closed {
				p.fail(start, "a comment is never closed")
			}
			p.at = len(p.src) - len(rest)
		default:
			return
		}
		if !p.json5 && !utf8.ValidString(p.src[start:p.at]) {
			p.fail(start, "a comment is not UTF-8; save the file as UTF-8")
		}
	}
}

// value reads a value that would be the object or list at this depth.
func (p *parser) value(depth int) *Value {
	v := &Value{start: p.at}
	c := p.peek()
	switch {
	case (c == '{' || c == '[') && depth > maxDepth:
		p.fail(p.at, fmt.Sprintf("nested deeper than the limit of %d", maxDepth))
	case p.take("{"):
		v.kind, v.children = object, p.children("}", depth)
	case p.take("["):
		v.kind, v.children = array, p.children("]", depth)
	case !p.json5:
		p.jsonScalar(v)
	case c == '"' || c == '\'':
		v.kind, v.text = str, p.json5String()
	case !isJSON5Word(p.while(inWord)):
		p.fail(v.start, "a value is expected here (text needs quotes)")
	}
	v.source = p.src[v.start:p.at]
	return v
}

func (p *parser) children(closer string, depth int) (all []child) {
	for p.skip(); p.err == nil && !p.take(closer); p.skip() {
		if p.at == len(p.src) || (len(all) > 0 && all[len(all)-1].comma == 0) {
			p.fail(p.at, "a comma or "+closer+" is expected here")
			break
		}
		var c child
		if closer == "}" {
			c.key = p.key()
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
func (p *parser) key() *Value {
	key := &Value{start: p.at}
	switch c := p.peek(); {
	case c == '"' || (c == '\'' && p.json5):
		key = p.value(0)
	case !p.json5:
		p.fail(p.at, "a key in double quotes is expected here")
	default:
		if key.text = p.while(inName); key.text == "" {
			p.fail(p.at, "a key is expected here")
		}
	}
	p.skip()
	if !p.take(":") {
		p.fail(p.at, "a colon is expected after the key (a key with a dash or a dot needs quotes)")
	}
	p.skip()
	return key
}

// jsonScalar reads a string or a word as plain JSON has them.
func (p *parser) jsonScalar(v *Value) {
	if p.take(`"`) {
		v.kind = str
		for p.at < len(p.src) && !p.take(`"`) {
			p.take(`\`)
			p.next()
		}
	} else {
		p.while(inWord)
	}
	literal := p.src[v.start:p.at]
	switch {
	case !json.Valid([]byte(literal)):
		p.fail(v.start, "not a valid JSON value (text needs double quotes, and a backslash must be doubled)")
	case strings.Contains(literal, `\`):
		v.text = rawjson.Text([]byte(literal))
	case v.kind == str:
		v.text = literal[1 : len(literal)-1] // Decoding would replace bytes that are not UTF-8.
	}
}

func inName(r rune) bool {
	return r == '_' || r == '$' || unicode.In(r, unicode.L, unicode.Nl, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc)
}

func inWord(r rune) bool { return inName(r) || r == '+' || r == '-' || r == '.' }

func isJSON5Word(s string) bool {
	if s == "true" || s == "false" || s == "null" {
		return true
	}
	if digits, hex := strings.CutPrefix(strings.ToLower(strings.TrimLeft(s, "+-")), "0x"); hex {
		return digits != "" && strings.Trim(digits, "0123456789abcdef") == ""
	}
	_, err := strconv.ParseFloat(s, 64)
	return !errors.Is(err, strconv.ErrSyntax)
}

func (p *parser) json5String() string {
	quote := string(p.next())
	var units []uint16
	for !p.take(quote) {
		if c := p.peek(); p.at == len(p.src) || c == '\n' || c == '\r' {
			p.fail(p.at, "a string is not closed on its line")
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
	case p.endsLine(r):
		return units
	case r == 'u':
		digits = 4
	case r != 'x':
		return utf16.AppendRune(units, r)
	}
	n, err := strconv.ParseUint(p.src[p.at:min(p.at+digits, len(p.src))], 16, 16)
	if err != nil || p.at+digits > len(p.src) {
		p.fail(p.at, "a string has a bad escape (a backslash in a path must be doubled)")
		return units
	}
	p.at += digits
	return append(units, uint16(n))
}
