package release

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A shape describes JSON by the paths of its fields, such as $.items[].role.
//
// In testdata/fields.txtar a field has one line for its types, and one for each
// value that programs tell apart:
//
//	$.items[].tool: object (optional)
//	$.families[].images: boolean null
//	$.items[].role = "user"
type shape map[string]*field

type field struct {
	// types holds the names of JSON types, and values quoted strings.
	types, values map[string]bool
	// optional is true if some object lacks the field.
	optional bool
}

// at returns the field at path, which it adds if it is new.
func (s shape) at(path string) *field {
	if s[path] == nil {
		s[path] = &field{types: map[string]bool{}, values: map[string]bool{}}
	}
	return s[path]
}

func (f *field) typeNames() string {
	return strings.Join(slices.Sorted(maps.Keys(f.types)), " ")
}

// releasedShape returns the fields that the releases have under one section's name.
func releasedShape(t *testing.T, section string) shape {
	t.Helper()
	var lines []byte
	for _, file := range slices.Concat(readArchive(t, "fields"), readArchive(t, "fields-2b00d79")) {
		if file.Name == section {
			lines = append(lines, file.Data...)
		}
	}
	if len(lines) == 0 {
		t.Fatalf("no list of fields has the section %q", section)
	}
	return parseShape(string(lines))
}

func parseShape(text string) shape {
	s := shape{}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		path, value, isValue := strings.Cut(line, " = ")
		if isValue {
			s.at(path).values[value] = true
			continue
		}
		path, types, _ := strings.Cut(line, ": ")
		types, optional := strings.CutSuffix(types, " (optional)")
		s.at(path).optional = optional
		for name := range strings.FieldsSeq(types) {
			s.at(path).types[name] = true
		}
	}
	return s
}

// shapeOf describes a JSON text. An array's element that has the member label
// goes under that member's value, as in $.checks[config], so that elements of a
// new kind do not change the shape of the others.
func shapeOf(t *testing.T, text, label string) shape {
	t.Helper()
	var value any
	decode(t, text, &value)
	s := shape{}
	s.add("$", []any{value}, label)
	return s
}

// add describes all the values that were found at one path.
func (s shape) add(path string, values []any, label string) {
	members := map[string][]any{}
	elements := map[string][]any{}
	objects := 0
	for _, value := range values {
		s.at(path).types[typeOf(value)] = true
		switch value := value.(type) {
		case string:
			s.at(path).values[strconv.Quote(value)] = true
		case map[string]any:
			objects++
			for name, member := range value {
				members[name] = append(members[name], member)
			}
		case []any:
			for _, element := range value {
				name := labelOf(element, label)
				elements[name] = append(elements[name], element)
			}
		}
	}
	for name, found := range members {
		s.add(path+"."+name, found, label)
		s.at(path + "." + name).optional = len(found) < objects
	}
	for name, found := range elements {
		s.add(fmt.Sprintf("%s[%s]", path, name), found, label)
	}
}

func labelOf(element any, label string) string {
	object, _ := element.(map[string]any)
	name, _ := object[label].(string)
	return name
}

func typeOf(value any) string {
	switch value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case float64:
		return "number"
	case bool:
		return "boolean"
	case nil:
		return "null"
	}
	panic(fmt.Sprintf("json.Unmarshal does not give a %T", value))
}

// wantFields checks that got has each released field, with its types and values.
func wantFields(t *testing.T, got, released shape) {
	t.Helper()
	for _, path := range slices.Sorted(maps.Keys(released)) {
		was, is := released[path], got[path]
		if is == nil {
			t.Errorf("%s is gone", path)
			continue
		}
		if is.typeNames() != was.typeNames() {
			t.Errorf("%s is %s, and was %s", path, is.typeNames(), was.typeNames())
		}
		for value := range was.values {
			if value == `"exec"` && runtime.GOOS == "windows" {
				continue // There the wrapper always supervises.
			}
			if !is.values[value] {
				t.Errorf("%s is no longer %s", path, value)
			}
		}
	}
}

// wantOutput checks that a program which reads the released shape can read got.
func wantOutput(t *testing.T, got, released shape) {
	t.Helper()
	wantFields(t, got, released)
	for path, is := range got {
		was := released[path]
		if was != nil && !was.optional && is.optional {
			t.Errorf("%s can now be missing", path)
		}
	}
}

// wantInput checks that what a program writes in the released shape fits got.
func wantInput(t *testing.T, got, released shape) {
	t.Helper()
	wantFields(t, got, released)
	for path, is := range got {
		// The release's inputs are flat. A new object or array may require what it likes inside.
		isArgument := strings.Count(path, ".") == 1 && !strings.HasSuffix(path, "]")
		wasRequired := released[path] != nil && !released[path].optional
		if isArgument && !is.optional && !wasRequired {
			t.Errorf("%s is now required", path)
		}
	}
}
