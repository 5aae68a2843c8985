package jsonc

import (
	"bytes"
	"slices"
	"strings"

	"agy-wrap/internal/rawjson"
)

// Replace puts other JSON in the place of v.
func (d *Doc) Replace(v *Value, value string) error { return d.splice(v.start, v.end(), value) }

// Set gives the key at path a value, which is JSON text, and creates the
// objects on the way to it.
func (d *Doc) Set(path []string, value string) error {
	if v := d.Get(path...); v != nil {
		return d.Replace(v, value)
	}
	if err := d.ensureRoot(""); err != nil {
		return err
	}
	n := len(path) - 1
	for ; d.Get(path[:n]...) == nil; n-- {
		value = "{" + member(path[n], value) + "}"
	}
	parent := d.Get(path[:n]...)
	if !parent.IsObject() {
		return d.Errorf(parent, "%s must be an object", strings.Join(path[:n], "."))
	}
	return d.insert(parent, member(path[n], value))
}

// Unset removes the key at path, and the objects that this leaves empty.
func (d *Doc) Unset(path []string) error {
	up, name := path[:len(path)-1], path[len(path)-1]
	// An earlier member of the same name would count once the last is gone.
	for parent := d.Get(up...); parent.index(name) >= 0; parent = d.Get(up...) {
		if err := d.cut(parent, parent.index(name)); err != nil {
			return err
		}
	}
	return d.prune(up)
}

// AddItem puts a value, which is JSON text, first in the list at path, and creates
// the list if need be.
func (d *Doc) AddItem(path []string, value string) error {
	v := d.Get(path...)
	switch {
	case v == nil:
		return d.Set(path, "["+value+"]")
	case v.kind == array:
		return d.insert(v, value)
	}
	return d.Errorf(v, "%s must be a list", strings.Join(path, "."))
}

// RemoveItem removes a string from the list at path, and the list and objects
// that this leaves empty.
func (d *Doc) RemoveItem(path []string, item string) error {
	for v := d.Get(path...); v.hasKind(array); v = d.Get(path...) {
		i := slices.IndexFunc(v.children, func(c child) bool { return c.value.kind == str && c.value.text == item })
		if i < 0 {
			break
		}
		if err := d.cut(v, i); err != nil {
			return err
		}
	}
	return d.prune(path)
}

// prune removes the value at path if it holds nothing, not even a comment.
func (d *Doc) prune(path []string) error {
	v := d.Get(path...)
	if len(path) == 0 || (!v.hasKind(object) && !v.hasKind(array)) || strings.TrimSpace(v.inside()) != "" {
		return nil
	}
	up, name := path[:len(path)-1], path[len(path)-1]
	parent := d.Get(up...)
	i := parent.index(name)
	// An empty member may be there to hide an earlier one of its name.
	if slices.Index(parent.Keys(), name) < i {
		return nil
	}
	if err := d.cut(parent, i); err != nil {
		return err
	}
	return d.prune(up)
}

func member(name, value string) string { return string(rawjson.Encode(name)) + ": " + value }

// ensureRoot gives a file without a value an object that holds only space.
func (d *Doc) ensureRoot(space string) error {
	if d.Root != nil {
		return nil
	}
	start := len(d.Data) - len(bytes.TrimPrefix(d.Data, []byte(bom)))
	return d.splice(start, start, "{"+space+d.newline()+"}"+d.newline())
}

// insert puts text first in v: on a line of its own, after a comment beside the
// bracket, if v's children have lines of their own.
func (d *Doc) insert(v *Value, text string) error {
	at, gap, deeper := v.start+1, v.inside(), "  "
	if len(v.children) > 0 {
		text, gap, deeper = text+",", gap[:v.children[0].start()-at], ""
	}
	if first, _, broken := strings.Cut(gap, "\n"); broken && !strings.Contains(first, "/*") {
		at += len(strings.TrimSuffix(first, "\r"))
		last := gap[strings.LastIndexByte(gap, '\n')+1:]
		indent := last[:len(last)-len(strings.TrimLeft(last, " \t"))]
		text = leadingNewline(string(d.Data[at:])) + indent + deeper + text
	}
	return d.splice(at, at, text)
}

// cut takes a child out of v with one comma, and with its line if it had one to
// itself. Comments around it stay.
func (d *Doc) cut(v *Value, i int) error {
	src, c := string(d.Data), v.children[i]
	head, tail := src[:c.start()], src[c.value.end():]
	if c.comma > 0 {
		tail = src[c.value.end():c.comma] + src[c.comma+1:]
	} else if i > 0 {
		comma := v.children[i-1].comma
		head = head[:comma] + head[comma+1:]
	}
	if line, starts := strings.CutSuffix(strings.TrimRight(head, " \t"), "\n"); starts && leadingNewline(tail) != "" {
		head = strings.TrimSuffix(line, "\r")
	}
	return d.splice(0, len(src), head+tail)
}

// splice edits the text and reads it again, so that no edit can leave a file
// that does not parse.
func (d *Doc) splice(start, end int, text string) error {
	next, err := parse([]byte(string(d.Data[:start])+text+string(d.Data[end:])), d.json5)
	if err == nil {
		*d = *next
	}
	return err
}

// newline returns the line end for new lines.
func (d *Doc) newline() string {
	if bytes.Contains(d.Data, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

// leadingNewline returns the line end with which s starts, or "".
func leadingNewline(s string) string {
	if !strings.HasPrefix(strings.TrimPrefix(s, "\r"), "\n") {
		return ""
	}
	return s[:strings.IndexByte(s, '\n')+1]
}
