package prompt

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agy-wrap/internal/text"
)

// amendmentFormat is the first line of an amendment block. Sections are numbered
// from 0 as they were sent, starting with those of the full copy. order lists the
// ones in force, as in 0-4,12,6-11. The block ends with its new sections, each
// after one line for the model, and lines gives their lengths. id is that of
// [standing]. Conversations store this format: later releases must keep reading it.
const amendmentFormat = "(v1 id=%s order=%s lines=%s )"

// noNumbers stands for an empty list in amendmentFormat.
const noNumbers = "none"

// A section is a part of the instructions that a conversation was sent.
type section struct {
	// text is in the form of [text.Comparable].
	text string
	// name tells it, for the model, from every other section that was sent.
	name string
}

// standing is what a conversation knows of its instructions: the last full copy,
// and the amendments since.
type standing struct {
	sent []section
	// order holds the indexes in sent of the sections in force.
	order []int
	// id is a hash of every text that was in force since the full copy, so an
	// amendment fits only where it was made for.
	id         string
	amendments int
}

// replay returns what stands after the bodies of a full copy and of its amendments,
// oldest first. It returns nil if they do not fit together.
func replay(full string, amendments []string) *standing {
	instructions, ok := strings.CutPrefix(full, intro)
	if !ok {
		return nil
	}
	s := &standing{}
	s.add(splitSections(instructions+sectionEnd), "the full copy")
	for i := range s.sent {
		s.order = append(s.order, i)
	}
	s.id = nextID("", s.text())
	for _, body := range amendments {
		if !s.apply(body) {
			return nil
		}
	}
	return s
}

// sectionEnd is put after the last section, which then stays the same when another follows it.
const sectionEnd = "\n\n"

// text returns the sections in force, with sectionEnd.
func (s *standing) text() string {
	var all strings.Builder
	for _, i := range s.order {
		all.WriteString(s.sent[i].text)
	}
	return all.String()
}

// is reports whether just these instructions are in force.
func (s *standing) is(instructions string) bool {
	return s.text() == text.Comparable(instructions)+sectionEnd
}

func nextID(id, inForce string) string {
	return fmt.Sprintf("%.4x", sha256.Sum256([]byte(id+inForce)))
}

// add appends the sections of one block to s.sent. source names that block.
func (s *standing) add(sections []string, source string) {
	total, seen := countTitles(sections), map[string]int{}
	for _, body := range sections {
		t := title(body)
		seen[t]++
		name := t + " of " + source
		if total[t] > 1 {
			name += fmt.Sprintf(" (number %d of %d with that heading)", seen[t], total[t])
		}
		s.sent = append(s.sent, section{text.Comparable(body), name})
	}
}

func countTitles(sections []string) map[string]int {
	count := map[string]int{}
	for _, body := range sections {
		count[title(body)]++
	}
	return count
}

// apply carries out a stored amendment, and reports whether it was made for s.
func (s *standing) apply(body string) bool {
	var id, order, lengths string
	if _, err := fmt.Sscanf(body, amendmentFormat, &id, &order, &lengths); err != nil {
		return false
	}
	added, ok := lastSections(body, lengths)
	if !ok {
		return false
	}
	s.add(added, "amendment "+id)
	s.order = parseRanges(order, len(s.sent))
	s.id = nextID(s.id, s.text())
	s.amendments++
	return s.id == id
}

// lastSections returns the sections that end an amendment's body.
func lastSections(body, lengths string) (sections []string, ok bool) {
	if lengths == noNumbers {
		return nil, true
	}
	lines := slices.Collect(strings.Lines(body))
	for _, length := range slices.Backward(strings.Split(lengths, ",")) {
		n, err := strconv.Atoi(length)
		if err != nil || n < 1 || n >= len(lines) {
			return nil, false
		}
		start := len(lines) - n
		sections = append(sections, strings.Join(lines[start:], ""))
		lines = lines[:start-1]
	}
	slices.Reverse(sections)
	return sections, true
}

// parseRanges undoes formatRanges. It returns nil unless there are at most limit
// numbers, all below limit.
func parseRanges(ranges string, limit int) []int {
	var numbers []int
	for r := range strings.SplitSeq(ranges, ",") {
		from, to, isRange := strings.Cut(r, "-")
		if !isRange {
			to = from
		}
		first, errFirst := strconv.Atoi(from)
		last, errLast := strconv.Atoi(to)
		if errFirst != nil || errLast != nil || last >= limit || len(numbers)+last-first >= limit {
			return nil
		}
		for n := first; n <= last; n++ {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func formatRanges(numbers []int) string {
	var ranges []string
	for len(numbers) > 0 {
		n := 1
		for n < len(numbers) && numbers[n] == numbers[0]+n {
			n++
		}
		r := strconv.Itoa(numbers[0])
		if n > 1 {
			r += "-" + strconv.Itoa(numbers[n-1])
		}
		ranges, numbers = append(ranges, r), numbers[n:]
	}
	return strings.Join(ranges, ",")
}
