package jsonc

import "strings"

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
	mark := markNothing
	if d.Data == nil {
		mark = markNull
	}
	if err := d.ensureRoot(mark); err != nil {
		return err
	}
	switch v := d.Get(section); {
	case v == nil:
		err = d.insert(d.Root, member(section, "{"+markNothing+d.newline()+"  }"))
	case v.Is("null"):
		err = d.Replace(v, "{"+markNull+d.newline()+"  }")
	case !v.IsObject():
		err = d.Errorf(v, "%q must be an object", section)
	}
	if err != nil {
		return err
	}
	return d.insert(d.Get(section), member(name, value))
}

// Remove undoes [Doc.Add] to the byte, also after others have edited or
// reformatted the file. Data becomes nil where there was no file.
func (d *Doc) Remove(section, name string) error {
	i := d.Get(section).index(name)
	if i < 0 {
		return nil
	}
	if err := d.cut(d.Get(section), i); err != nil {
		return err
	}
	switch v := d.Get(section); markOfEmpty(v) {
	case markNull:
		return d.Replace(v, "null")
	case markNothing:
		if err := d.cut(d.Root, d.Root.index(section)); err != nil {
			return err
		}
	}
	mark := markOfEmpty(d.Root)
	if mark == "" {
		return nil
	}
	end := d.Root.end()
	err := d.splice(d.Root.start, end+len(leadingNewline(string(d.Data[end:]))), "")
	if mark == markNull && len(d.Data) == 0 {
		d.Data = nil
	}
	return err
}

// markOfEmpty returns the mark of an object that holds nothing else, or "".
func markOfEmpty(v *Value) string {
	mark := strings.TrimRight(v.inside(), " \r\n")
	if mark != markNothing && mark != markNull {
		return ""
	}
	return mark
}
