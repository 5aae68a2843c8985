package text

import "testing"

func TestRevealSpellsOutWhatHides(t *testing.T) {
	for given, want := range map[string]string{
		"if admin /*\u202e } \u2066*/":  `if admin /*\u202e } \u2066*/`,
		"pass\u200bword pass\u200dword": `pass\u200bword pass\u200dword`,
		"a\u200e = b\u00ad\u2060":       `a\u200e = b\u00ad\u2060`,
		"+\ufeffpackage a\r\n\t\x1b[8m": `+\ufeffpackage a` + "\r\n\t" + `\x1b[8m`,
		"hi\U000e0041":                  `hi\U000e0041`,
		"🏴\U000e0067 x":                 `🏴\U000e0067 x`,
		"שלום\u202e":                    `שלום\u202e`,
		"👩\u200d\u200d💻":                `👩\u200d\u200d💻`,
	} {
		if got, first := Reveal(given); got != want || first == "" {
			t.Errorf("%+q: got %+q, first %q; want %+q", given, got, first, want)
		}
	}
}

func TestRevealLeavesOrdinaryWriting(t *testing.T) {
	for _, given := range []string{
		"\ufeffplain\r\n", "👩\u200d💻 👩🏽\u200d🚀 ❤️\u200d🔥 🏃\u200d♀️", "می\u200cخواهم", "क्\u200dष क्\u200cष", "ന്\u200d ", "שלום\u200f!",
		"ภาษา\u200bไทย", "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f", "caf\xe9",
	} {
		if got, first := Reveal(given); got != given || first != "" {
			t.Errorf("%+q became %+q", given, got)
		}
	}
}
