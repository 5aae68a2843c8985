package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/test/testkit"
)

// page has a row for each result, from the top of the tree.
const page = "docs/contributing/performance.md"

// updatePage writes results into the page.
func updatePage(rows []row) error {
	root, err := testkit.Root()
	if err != nil {
		return err
	}
	path := filepath.Join(root, page)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, err := fillIn(string(data), rows)
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// fillIn replaces the rows of text's tables that have the names of these.
func fillIn(text string, rows []row) (string, error) {
	lines := strings.Split(text, "\n")
	for _, r := range rows {
		at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "| "+r.name+" |") })
		if at < 0 {
			return "", fmt.Errorf("%s has no row for %q; add one", page, r.name)
		}
		if r.verdict != "" && r.verdict != met {
			r.target += ": **" + r.verdict + "**"
		}
		lines[at] = strings.ReplaceAll("| "+strings.Join([]string{r.name, r.ours, r.theirs, r.result, r.target}, " | ")+" |", "  ", " ")
	}
	return strings.Join(lines, "\n"), nil
}
