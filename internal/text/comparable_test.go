package text

import "testing"

func TestComparable(t *testing.T) {
	for s, want := range map[string]string{
		"plain é 長 👩":                  "plain é 長 👩",
		"\t\n\v\f\r\u0085\u00a0\u2028": "\t\n\v\f\r\u0085\u00a0\u2028",
		"👩\u200d💻":                     "👩💻",
		"\u200fשלום\u202c":             "שלום",
		"`\u200b``":                    "```",
		"\ufeffa\x00\x1b\x7f\u00adb":   "ab",
		"private\ue000 tag\U000e0041":  "private tag",
		"unassigned\u0378":             "unassigned",
		"caf\xe9":                      "caf\ufffd",
		"\xe9\xe8 \ufffd\u200b\ufffd":  "\ufffd \ufffd",
	} {
		if got := Comparable(s); got != want || Comparable(got) != got {
			t.Errorf("%+q gave %+q, want %+q", s, got, want)
		}
	}
}
