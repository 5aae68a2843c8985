package text

import (
	"strings"
	"testing"
)

func TestNearestIsCloseOrNothing(t *testing.T) {
	names := strings.Fields("v ci ask high medium check strip agents idle-timeout max-resume-bytes gemini-3.1-pro pro flash")
	for word, want := range map[string]string{
		"cj": "ci", "aks": "ask", "HGIH": "high", "chek": "check", "flsh": "flash", "gemini-3.1-por": "gemini-3.1-pro",
		"max_resume_byte": "max-resume-bytes", "med": "medium", "timeout": "idle-timeout",
		"gemini-3.1-pro-preview": "gemini-3.1-pro",
		"":                       "", "x": "", "me": "", "banana": "", "events": "", "gpt-5": "", "proxy": "", "checkout": "",
		strings.Repeat("a", 1<<20): "",
	} {
		if got := Nearest(word, names); got != want {
			t.Errorf("Nearest(%.40q) = %q, want %q", word, got, want)
		}
	}
}
