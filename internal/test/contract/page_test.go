package contract

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"agy-wrap/internal/test/testkit"
)

// page is the page of assumptions, from the top of the tree.
const page = "docs/contributing/assumptions.md"

// A row is an assumption, with the cases that its last column names.
type row struct {
	section, text string
	cases         []string
}

// readRows returns the rows of the page's tables that have a column "Case".
func readRows() (rows []row, err error) {
	root, err := testkit.Root()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(root, page))
	section, marked := "", false
	link := regexp.MustCompile(`\[([^]]*)]\([^)]*\)`)
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		cells := strings.Split(strings.Trim(line, "|"), "|")
		last := strings.TrimSpace(cells[len(cells)-1])
		switch {
		case strings.HasPrefix(line, "#"):
			section = strings.TrimLeft(line, "# ")
		case !strings.HasPrefix(line, "|"):
			marked = false
		case last == "Case":
			marked = true
		case marked && last != "---":
			names := strings.FieldsFunc(last, func(r rune) bool { return strings.ContainsRune("`, ", r) })
			rows = append(rows, row{section, link.ReplaceAllString(strings.TrimSpace(cells[0]), "$1"), names})
		}
	}
	return rows, err
}

// report lists the outcomes by assumption, and leaves out the rows of cases that did not run.
func report(s subject, rows []row, outcomes map[string]outcome) string {
	var text strings.Builder
	section, uncovered := "", 0
	for _, r := range rows {
		var lines []string
		for _, name := range r.cases {
			if o, ran := outcomes[name]; ran {
				lines = append(lines, strings.TrimSuffix(fmt.Sprintf("    %-9s %s: %s", o.status, name, o.detail), ": "))
			}
		}
		if len(r.cases) == 0 {
			uncovered++
		}
		if lines == nil {
			continue
		}
		if r.section != section {
			section = r.section
			fmt.Fprintf(&text, "\n%s\n", section)
		}
		fmt.Fprintf(&text, "  %s\n%s\n", r.text, strings.Join(lines, "\n"))
	}
	count := map[status]int{}
	for _, o := range outcomes {
		count[o.status]++
	}
	fmt.Fprintf(&text, "\n%s\n%d hold, %d broken, %d undecided, %d skipped. %d rows of %s have no case.\n",
		s, count[holds], count[broken], count[undecided], count[skipped], uncovered, page)
	return text.String()
}

func TestThePageMarksEachCaseOnce(t *testing.T) {
	rows, err := readRows()
	if err != nil {
		t.Fatal(err)
	}
	var marks []string
	for _, r := range rows {
		marks = append(marks, r.cases...)
	}
	for _, c := range trials {
		at := slices.Index(marks, c.name)
		if at < 0 {
			t.Errorf("no row of %s names the case %s", page, c.name)
			continue
		}
		marks = slices.Delete(marks, at, at+1)
	}
	if len(marks) > 0 {
		t.Errorf("%s names cases twice, or that do not exist: %q", page, marks)
	}
}
