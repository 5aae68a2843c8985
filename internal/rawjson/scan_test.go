package rawjson

import (
	"strings"
	"testing"
)

func TestCheckItems(t *testing.T) {
	for text, refused := range map[string]bool{
		"[" + strings.Repeat("{},", MaxItems-1) + "{}]":  false,
		"[" + strings.Repeat("{},", MaxItems) + "{}]":    true,
		`["\\",` + strings.Repeat("1,", MaxItems) + "1]": true,
		`["\"` + strings.Repeat("1,", 2*MaxItems) + `"]`: false,
	} {
		if err := CheckItems([]byte(text)); (err != nil) != refused {
			t.Errorf("%.20s of %d bytes: %v", text, len(text), err)
		}
	}
}

func TestScannerPassesOverStringsAndComments(t *testing.T) {
	for text, want := range map[string]struct {
		tooDeepAt int
		first     byte
	}{
		`[[1]]`:                  {-1, '['},
		`[[[1]]]`:                {2, '['},
		`{"a":"[[[\"[[["}`:       {-1, '{'},
		`["\\",[[`:               {7, '['},
		"// [[[\n/* [[[ **/ {} ": {-1, '{'},
		`/a{b}/c.json`:           {-1, '/'},
		`/*/ [[[ */`:             {-1, 0},
	} {
		s := Scanner{Comments: true}
		if at := s.TooDeep([]byte(text), 2); at != want.tooDeepAt || s.First != want.first {
			t.Errorf("%s: too deep at %d, and starts with %q", text, at, s.First)
		}
	}
}
