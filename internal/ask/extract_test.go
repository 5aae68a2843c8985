package ask

import (
	"strings"
	"testing"
)

func TestExtract(t *testing.T) {
	// In these, ' stands for a backtick.
	for name, c := range map[string]struct {
		answer, code string
		blocks       int
	}{
		"none":             {"Use 'ls' or '''ls'''.", "Use 'ls' or '''ls'''.", 0},
		"indented only":    {"def f():\n\n    pass", "def f():\n\n    pass", 0},
		"one":              {"Here:\n'''go\na\n\n\tb\n'''\nDone.", "a\n\n\tb\n", 1},
		"the longest":      {"'''sh\npip x\n'''\n'''py\nimport x\n'''\n'''sh\nrun\n'''", "import x\n", 3},
		"first of equals":  {"'''\na\n'''\n'''\nb\n'''", "a\n", 2},
		"tildes":           {"~~~\n'''\na\n~~~\nDone.", "'''\na\n", 1},
		"a longer fence":   {"''''md\n'''sh\nls\n'''\n''''\nDone.", "'''sh\nls\n'''\n", 1},
		"unclosed":         {"Here:\n'''sh\nls\npwd", "ls\npwd\n", 1},
		"a stray fence":    {"ls\n'''", "ls\n'''", 0},
		"CRLF":             {"Here:\r\n'''bat\r\ndir\r\n\r\ncls\r\n'''\r\nDone.", "dir\r\n\r\ncls\r\n", 1},
		"in a list":        {"1. Run:\n\n   '''py\n   if a:\n       b\n   '''", "if a:\n    b\n", 1},
		"in a quote":       {"> '''\n> a\n> '''", "a\n", 1},
		"below HTML":       {"<details>\n'''\na\n'''\n</details>", "a\n", 1},
		"a Makefile":       {"'''make\nall:\n\tcc a.c\n'''", "all:\n\tcc a.c\n", 1},
		"nested":           {"'''md\n# A\n'''sh\nls\n'''\nMore.\n'''\nSave it, and then read it again with care.", "# A\n'''sh\nls\n'''\nMore.\n", 1},
		"nested, and next": {"'''md\n'''sh\nls\n'''\n'''\n'''sh\ncat\n'''", "'''sh\nls\n'''\n", 2},
		"half a fence":     {"'''py\nstart = \"\"\"\n'''json\n\"\"\"\n'''\nRun:\n'''sh\npy\n'''", "start = \"\"\"\n'''json\n\"\"\"\n", 2},
	} {
		code, blocks := Extract(strings.ReplaceAll(c.answer, "'", "`"))
		if code != strings.ReplaceAll(c.code, "'", "`") || blocks != c.blocks {
			t.Errorf("%s: %q of %d blocks", name, code, blocks)
		}
	}
}
