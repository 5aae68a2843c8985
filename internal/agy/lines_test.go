package agy

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

func TestLongLines(t *testing.T) {
	event := func(size int) string {
		const head, tail = `{"event":"step_update","step_update":{"text_delta":"`, "\"}}\n"
		return head + strings.Repeat("x", size-len(head+tail)) + tail
	}
	input := event(maxLine) + event(maxLine+1<<20) + event(100)
	var out bytes.Buffer
	var parsed []int
	ReadLines(strings.NewReader(input), func(l Line) {
		out.Write(l.Data)
		if l.Event != nil {
			parsed = append(parsed, len(l.Data))
		}
	})
	if out.String() != input || fmt.Sprint(parsed) != fmt.Sprint([]int{maxLine, 100}) {
		t.Errorf("%d of %d bytes came out; parsed lines of %v bytes", out.Len(), len(input), parsed)
	}
}
