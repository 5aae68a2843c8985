package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
)

// locate returns err, the library's refusal to decode data, with its line and key. The
// library names neither.
func locate(data []byte, err error) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is not JSON: line %d: %w", lineAt(data, max(int(syntax.Offset)-1, 0)), err)
	}
	r := reader{data, json.NewDecoder(bytes.NewReader(data))}
	return fmt.Errorf("it is no JSON Schema: %w", cmp.Or(r.schema("#"), err))
}

func lineAt(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }

// A reader goes once through a schema that is valid JSON, and stops at the first value that
// its keyword does not take.
type reader struct {
	data []byte
	*json.Decoder
}

// next returns the offset at which the next value starts.
func (r reader) next() int {
	return len(r.data) - len(bytes.TrimLeft(r.data[r.InputOffset():], " \t\r\n:,"))
}

// schema reads the subschema at place.
func (r reader) schema(place string) error {
	if r.data[r.next()] != '{' {
		return r.value(place, "not") // Its value is any one schema.
	}
	return r.members(place, func(place, keyword string) error {
		among := func(keywords string) bool { return slices.Contains(strings.Fields(keywords), keyword) }
		switch opens := r.data[r.next()]; {
		case opens == '{' && among("not if then else items contains additionalItems unevaluatedItems propertyNames additionalProperties unevaluatedProperties contentSchema"):
			return r.schema(place)
		case opens == '[' && among("allOf anyOf oneOf prefixItems items"),
			opens == '{' && among("properties patternProperties $defs definitions dependentSchemas"):
			return r.members(place, func(place, _ string) error { return r.schema(place) })
		}
		return r.value(place, keyword)
	})
}

// members calls read for each member of the object or array at place.
func (r reader) members(place string, read func(place, name string) error) error {
	opens, err := r.Token()
	for i := 0; err == nil && r.More(); i++ {
		name := strconv.Itoa(i)
		if opens == json.Delim('{') {
			key, _ := r.Token() // The JSON is valid.
			name, _ = key.(string)
		}
		err = read(place+"/"+text.Head(name, 100), name)
	}
	if err == nil {
		_, err = r.Token()
	}
	return err
}

// value reads the value at place, and returns an error unless keyword takes it.
func (r reader) value(place, keyword string) error {
	takes := func(value string) bool {
		return json.Unmarshal(fmt.Appendf(nil, "{%s:%s}", rawjson.Encode(keyword), value), new(jsonschema.Schema)) == nil
	}
	start := r.next()
	var value json.RawMessage
	if err := r.Decode(&value); err != nil || takes(string(value)) {
		return err
	}
	wanted := "another value"
	for _, kind := range [][2]string{
		{"0.5", "a number"}, {"1", "a whole number"}, {`{"a":{}}`, "an object"}, {"true", "true or false"},
		{`"a"`, "a string"}, {`["a"]`, "a list of strings"}, {"[{}]", "a list"},
	} {
		if takes(kind[0]) {
			wanted = kind[1]
			break
		}
	}
	return fmt.Errorf("line %d: %s must be %s, not %.40s", lineAt(r.data, start), place, wanted, strings.Join(strings.Fields(string(value)), " "))
}
