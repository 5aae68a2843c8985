package json5

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Set gives the key at path a value, which is JSON text, and creates the
// objects on the way to it.
func (d *Doc) Set(path []string, value string) error {
	if v := d.Get(path...); v != nil {
		return d.splice(v.start, v.end, value)
	}
	if d.root == nil {
		start := len(d.src) - len(strings.TrimPrefix(d.src, "\ufeff"))
		if err := d.splice(start, start, "{"+d.newline()+"}"+d.newline()); err != nil {
			return err
		}
	}
	n := len(path) - 1
	for ; d.Get(path[:n]...) == nil; n-- {
		value = "{" + member(path[n], value) + "}"
	}
	parent := d.Get(path[:n]...)
	if parent.kind != object {
		return d.wrongKind(path[:n], "an object")
	}
	return d.insert(parent, member(path[n], value))
}

// Add puts a value, which is JSON text, first in the list at path, and creates
// the list if need be.
func (d *Doc) Add(path []string, value string) error {
	v := d.Get(path...)
	switch {
	case v == nil:
		return d.Set(path, "["+value+"]")
	case v.kind == array:
		return d.insert(v, value)
	}
	return d.wrongKind(path, "a list")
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

// RemoveItem removes a string from the list at path, and the list and objects
// that this leaves empty.
func (d *Doc) RemoveItem(path []string, item string) error {
	for v := d.Get(path...); v != nil && v.kind == array; v = d.Get(path...) {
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
	if len(path) == 0 || v == nil || (v.kind != object && v.kind != array) || strings.TrimSpace(v.source[1:len(v.source)-1]) != "" {
		return nil
	}
	up := path[:len(path)-1]
	parent := d.Get(up...)
	i := parent.index(path[len(up)])
	// An empty member may be there to hide an earlier one of its name.
	if slices.ContainsFunc(parent.children[:i], func(c child) bool { return c.name == path[len(up)] }) {
		return nil
	}
	if err := d.cut(parent, i); err != nil {
		return err
	}
	return d.prune(up)
}

func member(name, value string) string {
	key, _ := json.Marshal(name) // A string always encodes.
	return string(key) + ": " + value
}

func (d *Doc) wrongKind(path []string, want string) error {
	return fmt.Errorf("line %d: %s must be %s", lineOf(d.src, d.Get(path...).start), strings.Join(path, "."), want)
}

func (d *Doc) newline() string {
	if strings.Contains(d.src, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// splice edits the text and reads it again, so that no edit can leave a file
// that does not parse.
func (d *Doc) splice(start, end int, text string) error {
	next, err := Parse([]byte(d.src[:start] + text + d.src[end:]))
	if err == nil {
		*d = *next
	}
	return err
}

// insert puts text first in v: on a line of its own, after a comment beside the
// bracket, if v's children have lines of their own.
func (d *Doc) insert(v *Value, text string) error {
	at, until, deeper := v.start+1, v.end-1, "  "
	if len(v.children) > 0 {
		text, until, deeper = text+",", v.children[0].start, ""
	}
	gap := d.src[at:until]
	first, _, broken := strings.Cut(gap, "\n")
	first = strings.TrimSuffix(first, "\r")
	if broken && !strings.Contains(first, "/*") {
		last := gap[strings.LastIndexByte(gap, '\n')+1:]
		indent := last[:len(last)-len(strings.TrimLeft(last, " \t"))]
		at, text = at+len(first), d.newline()+indent+deeper+text
	}
	return d.splice(at, at, text)
}

// cut takes a child out of v with one comma, and with its line if it had one to
// itself. Comments around it stay.
func (d *Doc) cut(v *Value, i int) error {
	c := v.children[i]
	head, tail := d.src[:c.start], d.src[c.value.end:]
	if c.comma > 0 {
		tail = d.src[c.value.end:c.comma] + d.src[c.comma+1:]
	} else if i > 0 {
		comma := v.children[i-1].comma
		head = head[:comma] + head[comma+1:]
	}
	if line := strings.TrimRight(head, " \t"); strings.HasSuffix(line, "\n") && strings.HasPrefix(strings.TrimPrefix(tail, "\r"), "\n") {
		head = strings.TrimSuffix(line[:len(line)-1], "\r")
	}
	return d.splice(0, len(d.src), head+tail)
}
