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

func TestScannerPassesOverStrings(t *testing.T) {
	for text, want := range map[string]bool{`[[1]]`: true, `[[[1]]]`: false, `{"a":"[[[\"[[["}`: true, `["\\",[`: true, `["\\",[[`: false} {
		if NestsWithin([]byte(text), 2) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}
