package text

import (
	"bufio"
	"bytes"
)

// LineSplitter returns [bufio.ScanLines] for one scanner. That function searches all
// of an unfinished line again after each read, which is quadratic for a long one.
func LineSplitter() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}
