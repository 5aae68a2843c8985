package text

import (
	"bufio"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func TestLineSplitterSplitsAsScanLinesDoes(t *testing.T) {
	scan := func(r io.Reader, split bufio.SplitFunc) (lines []string) {
		scanner := bufio.NewScanner(r)
		scanner.Split(split)
		for scanner.Scan() {
			lines = append(lines, scanner.Text())
		}
		return lines
	}
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.StringOf(rapid.RuneFrom([]rune("ab\r\n"))).Draw(t, "text")
		want := scan(strings.NewReader(s), bufio.ScanLines)
		for _, r := range []io.Reader{strings.NewReader(s), iotest.OneByteReader(strings.NewReader(s))} {
			if got := scan(r, LineSplitter()); !slices.Equal(got, want) {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	})
}

// A line end that turns up among bytes that were searched shows whether they are searched again.
func TestLineSplitterSearchesNoByteTwice(t *testing.T) {
	split := LineSplitter()
	for _, data := range []string{"abc", "a\ncd"} {
		if n, _, _ := split([]byte(data), false); n != 0 {
			t.Errorf("took %d bytes of %q", n, data)
		}
	}
}
