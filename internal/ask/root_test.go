package ask

import "testing"

func TestARootReferenceIsGivenInline(t *testing.T) {
	const defs = `"$defs":{"a/b":{"$ref":"#/$defs/c"},"c":{"type":"object","required":["n"]},"d":{"type":"array"}}`
	for _, root := range []string{`"$ref":"#/$defs/a~1b"`, `"allOf":[{"$ref":"#/$defs/c"}]`} {
		s, err := parseSchema([]byte("{" + root + "," + defs + "}"))
		if err != nil || s.compact != "{"+defs+`,"type":"object","required":["n"]}` {
			t.Errorf("%s: %+v, %v", root, s, err)
		}
	}
	if _, err := parseSchema([]byte(`{"$ref":"#/$defs/d",` + defs + "}")); err == nil {
		t.Error("a reference to an array is accepted")
	}
}
