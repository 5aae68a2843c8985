package schema

import (
	"strings"
	"testing"
)

func TestABadValueIsNamedWithItsLine(t *testing.T) {
	for source, want := range map[string]string{
		"{\n\"maxItems\": \"3\"}":                                `line 2: #/maxItems must be a whole number, not "3"`,
		"{\"anyOf\":[true,\n{\"items\":{\"minimum\":[\n1]}}]}":   "line 2: #/anyOf/1/items/minimum must be a number, not [ 1]",
		`{"properties":{"maxItems":{},"a":{"required":true}}}`:   "#/properties/a/required must be a list of strings, not true",
		`{"properties":{"name":"string"}}`:                       `#/properties/name must be an object, not "string"`,
		`{"default":{"maxItems":"3"},"uniqueItems":"yes"}`:       "#/uniqueItems must be true or false",
		`{"$defs":{"a":{"description":5}},"x-mine":{"type":[]}}`: "#/$defs/a/description must be a string",
		`[]`:                         "line 1: # must be an object",
		"{\n\"type\": \"array\",\n}": "it is not JSON: line 3: ",
		"":                           "it is not JSON: line 1: ",
	} {
		if _, err := Parse([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}
