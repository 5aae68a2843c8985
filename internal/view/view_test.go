package view

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestFigures(t *testing.T) {
	now := time.Date(2026, 6, 28, 12, 0, 0, 0, time.Local)
	for _, c := range [][2]string{
		{Clip("日本語です", 6), "日本…"}, {Clip("cafe\u0301", 4), "cafe\u0301"}, {ClipStart("/src/日本語", 6), "…本語"}, {Clip("ab", 0), ""},
		{Bar(0.5, 4), "██░░"}, {Bar(1.7, 2), "██"}, {Sparkline([]int64{0, 70, 10, 10, 40, 0}, 3), "█▂▅"}, {Sparkline([]int64{0}, 9), "▁"},
		{Count(-123456), "-123,456"}, {Count(1000), "1,000"}, {Counted(1, "step"), "1 step"},
		{Bytes(999), "999 B"}, {Bytes(999_600), "1.0 MB"}, {Bytes(184_320), "184 kB"},
		{Ago(now.Add(-90*time.Minute), now), "1h ago"}, {Ago(now.AddDate(0, -2, 0), now), "2026-04-28"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestTable(t *testing.T) {
	columns := []Column{{Title: "ID"}, {Title: "N", Right: true, Drop: 1}, {Title: "EMPTY", Drop: 2}, {Title: "TITLE", Min: 6}}
	rows := [][]string{{"日本", "10", "", "a\x1b[2J long title"}, {"b", "2", "", "short"}}
	for width, want := range map[int]string{
		0:  "ID     N  TITLE\n日本  10  a\\x1b[2J long title\nb      2  short\n",
		16: "ID     N  TITLE\n日本  10  a\\x1b…\nb      2  short\n",
		15: "ID    TITLE\n日本  a\\x1b[2J…\nb     short\n",
	} {
		var out strings.Builder
		if err := (Screen{Writer: &out, Width: width}).Table(columns, rows); err != nil || out.String() != want {
			t.Errorf("at width %d: %v\n%s", width, err, &out)
		}
	}
}

func TestTablesAlwaysFit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		columns := make([]Column, rapid.IntRange(1, 5).Draw(t, "columns"))
		for i := range columns {
			small := rapid.IntRange(0, 3)
			columns[i] = Column{Title: "T", Min: 4 * small.Draw(t, "min"), Drop: small.Draw(t, "drop"), KeepEnd: rapid.Bool().Draw(t, "end")}
		}
		rows := rapid.SliceOfN(rapid.SliceOfN(rapid.String(), len(columns), len(columns)), 0, 4).Draw(t, "rows")
		var out strings.Builder
		screen := Screen{Writer: &out, Width: rapid.IntRange(1, 60).Draw(t, "width")}
		if err := screen.Table(columns, rows); err != nil || strings.Count(out.String(), "\n") != len(rows)+1 {
			t.Fatalf("%v: %q", err, &out)
		}
		for line := range strings.SplitSeq(out.String(), "\n") {
			if Width(line) > screen.Width {
				t.Fatalf("%q is too wide", line)
			}
		}
	})
}
