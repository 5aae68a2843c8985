package text

import "strings"

// Fence returns a Markdown code fence that nothing in content can close.
func Fence(content string) string {
	longest, run := 2, 0
	for _, c := range []byte(content) {
		run++
		if c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}
