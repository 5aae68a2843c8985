package schema

import (
	"fmt"
	"strings"
	"testing"
)

func TestMultiplesAreDecimal(t *testing.T) {
	const cents = `{"multipleOf":0.01}`
	for _, c := range []struct {
		schema, answer string
		fits           bool
	}{
		{cents, "19.99", true},
		{cents, "-0.07", true},
		{cents, "19.995", false},
		{cents, `"text"`, true},
		{`{"multipleOf":0.1,"maximum":0.2}`, "0.3", false},
		{`{"multipleOf":3}`, "10", false},
		{`{"not":` + cents + `}`, "19.99", false},
		{`{"items":{"$ref":"#/$defs/a"},"$defs":{"a":` + cents + `}}`, "[19.99, 0.29, 3]", true},
		{`{"items":` + cents + `}`, "[19.99, 0.29, 0.001]", false},
		{`{"prefixItems":[` + cents + `]}`, "[19.99, 0.001, 0.002]", true},
		{`{"prefixItems":[` + cents + `]}`, "[0.001, 19.99, 0.002]", false},
	} {
		s, err := Parse([]byte(c.schema))
		if err != nil {
			t.Fatal(err)
		}
		for range 2 { // A check leaves the schema as it was.
			if err := s.Check(c.answer); (err == nil) != c.fits {
				t.Errorf("%s against %s: %v", c.answer, c.schema, err)
			}
		}
	}
}

func TestASchemaWhoseCheckWouldNotEndIsRefused(t *testing.T) {
	var defs strings.Builder
	for i := range 40 {
		fmt.Fprintf(&defs, `"%d":{"allOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]},`, i, i+1)
	}
	for source, want := range map[string]string{
		`{"$ref":"#/$defs/0","$defs":{` + defs.String() + `"40":{}}}`: "limit of 100000 subschemas",
		`{"multipleOf":0}`: "not above 0",
	} {
		if _, err := Parse([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
