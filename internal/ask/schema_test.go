package ask

import (
	"strings"
	"testing"
)

func object(rest string) string { return `{"type":"object",` + rest + `}` }

func TestBadSchemasAreRefused(t *testing.T) {
	for _, c := range []struct{ schema, want string }{
		{`true`, "only with an object"},
		{`{"type":"array"}`, "only with an object"},
		{`{"type":"object"} {}`, "not JSON"},
		{object(`"required":"n"`), "no JSON Schema"},
		{object(`"properties":{"a":{"type":"strng"}}`), `#/properties/a has the unknown type "strng"; did you mean "string"?`},
		{object(`"properties":{"a":{"pattern":"(?=x)"}}`), "pattern"},
		{object(`"$ref":"other.json"`), "only a $ref from the top"},
		{object(`"$ref":"#/$defs/none"`), "none"},
		{object(`"$ref":"#"`), "leads back to itself"},
		{object(`"$defs":{"a/b":{"anyOf":[{"$ref":"#/$defs/a~1b"}]}}`), "leads back to itself"},
		{object(`"$defs":{"a":{"$anchor":"x","$ref":"#x"}}`), "only a $ref from the top"},
		{object(`"$defs":{"a":{"$id":"urn:a","$ref":"#"}}`), "only a $ref from the top"},
		{object(`"$schema":"draft-04"`), "supported versions"},
		{object(strings.Repeat(`"not":{`, 200) + strings.Repeat("}", 200)), "limit of 100 levels"},
	} {
		if _, err := parseSchema([]byte(c.schema)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.100s: got %v, want %q", c.schema, err, c.want)
		}
	}
}

func TestASchemaMayDescribeATree(t *testing.T) {
	s, err := parseSchema([]byte(object(`"required":["type"],"properties":{"type":{"enum":[{"type":"x"},"leaf"]},"child":{"$ref":"#"}}`)))
	if err != nil {
		t.Fatal(err)
	}
	for answer, fits := range map[string]bool{
		`{"type":"leaf","child":{"type":"leaf"}}`: true, `{"type":"leaf","child":{}}`: false, `[]`: false, `null`: false,
	} {
		if err := s.Check(answer); (err == nil) != fits {
			t.Errorf("%s: %v", answer, err)
		}
	}
}
