// Package rawjson reads and edits JSON without decoding it, so that unknown
// fields, their order and large numbers come through unchanged.
package rawjson

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"
	"strings"
)

// An Object is a JSON object whose members keep their order and their bytes.
// Its methods leave it as it is.
type Object []Member

// A Member is one name and value of an [Object].
type Member struct {
	Name  string
	Value json.RawMessage
}

// ParseObject returns the members of data, or nil if it is no object or has
// millions of them. Their values share data's memory. What follows the last
// member is not looked at.
func ParseObject(data []byte) Object {
	rest, more := bytes.CutPrefix(bytes.TrimLeft(data, space), []byte("{"))
	if !more {
		return nil
	}
	object := Object{}
	rest = bytes.TrimLeft(rest, space)
	for more = len(rest) > 0 && rest[0] != '}'; more; {
		var name, value json.RawMessage
		var hasValue bool
		name, rest, hasValue = cutValue(rest, ':')
		value, rest, more = cutValue(rest, ',')
		if !hasValue || !bytes.HasPrefix(name, []byte(`"`)) || !json.Valid(name) || !json.Valid(value) || len(object) == MaxItems {
			return nil
		}
		object = append(object, Member{Text(name), value})
	}
	return object
}

const space = " \t\r\n"

// cutValue splits data at the first separator that is outside any value, or else at
// the end of the object that data is in.
func cutValue(data []byte, separator byte) (value json.RawMessage, rest []byte, found bool) {
	var s Scanner
	for i, c := range data {
		if s.Depth == 0 && !s.InString() && (c == separator || c == '}') {
			data, rest, found = data[:i], data[i+1:], c == separator
			break
		}
		s.Step(c)
	}
	return slices.Clip(bytes.Trim(data, space)), rest, found
}

// Get returns the value of the last member of that name, or nil.
func (o Object) Get(name string) json.RawMessage {
	for _, m := range slices.Backward(o) {
		if m.Name == name {
			return m.Value
		}
	}
	return nil
}

// Text returns the value of a member that is a string, or "".
func (o Object) Text(name string) string { return Text(o.Get(name)) }

// Object returns the value of a member that is an object, or nil.
func (o Object) Object(name string) Object { return ParseObject(o.Get(name)) }

// With returns a copy of o in which name has that value. Bytes and an Object
// are taken to be JSON already; any other value goes through [Encode].
func (o Object) With(name string, value any) Object {
	var data json.RawMessage
	switch v := value.(type) {
	case json.RawMessage:
		data = v
	case []byte:
		data = v
	case Object:
		data = v.JSON()
	default:
		data = Encode(v)
	}
	o = slices.Clone(o)
	found := false
	for i := range o {
		if o[i].Name == name {
			o[i].Value, found = data, true
		}
	}
	if !found {
		o = append(o, Member{name, data})
	}
	return o
}

// Without returns a copy of o that has no member of those names.
func (o Object) Without(names ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m Member) bool { return slices.Contains(names, m.Name) })
}

// JSON returns the object as text, with room behind it for a line end.
func (o Object) JSON() json.RawMessage { return o.appendTo(make([]byte, 0, o.size()), "", nil) }

// JSONWith is o.With(name, inner).JSON(), but copies a large inner only once.
func (o Object) JSONWith(name string, inner Object) json.RawMessage {
	o = o.With(name, Object{})
	return o.appendTo(make([]byte, 0, o.size()+inner.size()), name, inner)
}

// size is a little more than the length of the text, unless names need escapes.
func (o Object) size() int {
	size := len("{}\n")
	for _, m := range o {
		size += len(m.Name) + len(`"":,`) + len(m.Value)
	}
	return size
}

// appendTo appends the text, in which inner, unless it is nil, is the value of name.
func (o Object) appendTo(out []byte, name string, inner Object) []byte {
	out = append(out, '{')
	for i, m := range o {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(out, Encode(m.Name)...), ':')
		if inner != nil && m.Name == name {
			out = inner.appendTo(out, "", nil)
		} else {
			out = append(out, m.Value...)
		}
	}
	return append(out, '}')
}

// Array returns values as a JSON array.
func Array(values []json.RawMessage) json.RawMessage {
	out := []byte{'['}
	for i, value := range values {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(out, value...)
	}
	return append(out, ']')
}

// Text returns the string that value is, or "" for any other value.
func Text(value json.RawMessage) (s string) {
	_ = json.Unmarshal(value, &s)
	return s
}

// NewEncoder is [json.NewEncoder], but leaves & < > readable.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Marshal is [json.Marshal], but leaves & < > readable.
func Marshal(v any) (json.RawMessage, error) {
	var buf bytes.Buffer
	err := NewEncoder(&buf).Encode(v)
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), err
}

// Encode is [Marshal] for a value that cannot fail.
func Encode(v any) json.RawMessage {
	data, _ := Marshal(v)
	return data
}

// AfterNotices returns a program's output from the first line that opens an object, or "".
func AfterNotices(output string) string {
	for line := range strings.Lines(output) {
		if strings.HasPrefix(strings.TrimSpace(line), "{") {
			break
		}
		output = output[len(line):]
	}
	return output
}
