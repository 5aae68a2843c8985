package jsonc

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// An object that [Doc.Add] had to create opens with white space that no person
// or formatter writes. By it [Doc.Remove] knows, with no record kept anywhere,
// what stood there before. A comment would be plainer, but old releases of agy
// refuse comments.
const (
	markNothing = " \t"   // no member, or a file without a value
	markNull    = " \t\t" // a null, or no file
)

// Add puts a member first in the top-level object called section, creating
// what is missing. value is JSON on one line. Nil Data stands for no file.
func (d *Doc) Add(section, name, value string) (err error) {
	newline := "\n"
	if bytes.Contains(d.Data, []byte("\r\n")) {
		newline = "\r\n"
	}
	if d.Root == nil {
		mark := markNothing
		if d.Data == nil {
			mark = markNull
		}
		start := len(d.Data) - len(bytes.TrimPrefix(d.Data, []byte(bom)))
		if err := d.splice(start, start, "{"+mark+newline+"}"+newline); err != nil {
			return err
		}
	}
	v := member(d.Root, section)
	switch {
	case v == nil:
		err = d.insert(d.Root, section, "{"+markNothing+newline+"  }")
	case Get(v) == nil:
		err = d.Replace(v, "{"+markNull+newline+"  }")
	case !IsObject(v):
		err = d.Errorf(v, "%q must be an object", section)
	}
	if err != nil {
		return err
	}
	return d.insert(member(d.Root, section), name, value)
}

// Remove undoes [Doc.Add], also after others have edited or reformatted the
// file. Data becomes nil where there was no file.
func (d *Doc) Remove(section, name string) error {
	if !Has(member(d.Root, section), name) {
		return nil
	}
	if err := d.cut(member(d.Root, section), name); err != nil {
		return err
	}
	v := member(d.Root, section)
	switch markOfEmpty(v) {
	case markNull:
		return d.Replace(v, "null")
	case markNothing:
		if err := d.cut(d.Root, section); err != nil {
			return err
		}
	}
	mark := markOfEmpty(d.Root)
	if mark == "" {
		return nil
	}
	end := d.Root.EndOffset
	err := d.splice(d.Root.StartOffset, end+len(leadingNewline(d.Data[end:])), "")
	if mark == markNull && len(d.Data) == 0 {
		d.Data = nil
	}
	return err
}

// Replace puts other JSON in the place of v.
func (d *Doc) Replace(v *hujson.Value, value string) error {
	return d.splice(v.StartOffset, v.EndOffset, value)
}

// splice edits the bytes and parses them again, so that no edit can produce
// a file that does not parse.
func (d *Doc) splice(start, end int, text string) error {
	data := make([]byte, 0, len(d.Data)+len(text))
	next, err := Parse(append(append(append(data, d.Data[:start]...), text...), d.Data[end:]...))
	if err == nil {
		*d = *next
	}
	return err
}

// markOfEmpty returns the mark of an object that holds nothing else, or "".
func markOfEmpty(v *hujson.Value) string {
	if !IsObject(v) {
		return ""
	}
	object := v.Value.(*hujson.Object)
	mark := strings.TrimRight(string(object.AfterExtra), " \r\n")
	if len(object.Members) > 0 || (mark != markNothing && mark != markNull) {
		return ""
	}
	return mark
}

// insert gives the new member a line of its own if the object has several.
func (d *Doc) insert(v *hujson.Value, name, value string) error {
	object := v.Value.(*hujson.Object)
	text := string(hujson.String(name)) + ": " + value
	space, deeper := string(object.AfterExtra), "  "
	if len(object.Members) > 0 {
		text += ","
		space, deeper = string(object.Members[0].Name.BeforeExtra), ""
	}
	at := v.StartOffset + len("{")
	if first, _, ok := strings.Cut(space, "\n"); ok && !strings.Contains(first, "/*") {
		at += len(strings.TrimSuffix(first, "\r"))
		last := space[strings.LastIndexByte(space, '\n')+1:]
		indent := last[:len(last)-len(strings.TrimLeft(last, " \t"))]
		text = leadingNewline(d.Data[at:]) + indent + deeper + text
	}
	return d.splice(at, at, text)
}

// cut takes out a member with one comma, and its line if it had one to
// itself. Comments around it stay.
func (d *Doc) cut(v *hujson.Value, name string) error {
	members := v.Value.(*hujson.Object).Members
	target := member(v, name)
	i := slices.IndexFunc(members, func(m hujson.ObjectMember) bool { return m.Value.StartOffset == target.StartOffset })
	from, end := members[i].Name.StartOffset, target.EndOffset
	before := members[i].Name.BeforeExtra
	head, tail := slices.Clone(d.Data[:from]), d.Data[end:]

	if comma := len(target.AfterExtra); tail[comma] == ',' {
		tail = slices.Concat(tail[:comma], tail[comma+1:])
	} else if i > 0 {
		comma := from - len(before) - 1
		head = slices.Delete(head, comma, comma+1)
	}
	if line := bytes.TrimRight(head, " \t"); bytes.HasSuffix(line, []byte("\n")) && leadingNewline(tail) != "" {
		head = bytes.TrimSuffix(line[:len(line)-1], []byte("\r"))
	}
	return d.splice(0, len(d.Data), string(head)+string(tail))
}

func leadingNewline(data []byte) string {
	for _, newline := range []string{"\r\n", "\n"} {
		if bytes.HasPrefix(data, []byte(newline)) {
			return newline
		}
	}
	return ""
}
