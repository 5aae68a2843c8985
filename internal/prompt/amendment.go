package prompt

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agy-wrap/internal/text"
)

const (
	// maxAmendments limits how many a model has to put together, and a turn to replay.
	maxAmendments = 50
	// A withdrawn section that returns is sent again if it has at most restatedBytes,
	// and is only named otherwise.
	restatedBytes = 120
)

// amendment returns the body of the block that puts instructions in force in place of s.
func (s *standing) amendment(instructions string) string {
	wanted := splitSections(instructions + sectionEnd)
	order, added := s.match(wanted)
	id := nextID(s.id, text.Comparable(instructions)+sectionEnd)
	next := standing{sent: slices.Clone(s.sent), order: order}
	next.add(added, "amendment "+id)

	before, after := predecessors(s.order, order), predecessors(order, s.order)
	var changes, additions strings.Builder
	for _, i := range s.order {
		if _, stays := before[i]; !stays {
			fmt.Fprintf(&changes, "No longer applies, do not follow it: %s\n", s.sent[i].name)
		}
	}
	var lengths []string
	titles := countTitles(wanted)
	place := "at the start"
	for at, i := range order {
		name := next.sent[i].name
		_, stays := before[i]
		switch {
		case i >= len(s.sent):
			fmt.Fprintf(&additions, "New section, %s:\n%s", place, wanted[at])
			lengths = append(lengths, strconv.Itoa(strings.Count(wanted[at], "\n")))
		case !stays:
			fmt.Fprintf(&changes, "Applies again, %s: %s\n", place, name)
		case before[i] != after[i]:
			fmt.Fprintf(&changes, "Now stands %s: %s\n", place, name)
		}
		place = "after " + name
		if t := title(wanted[at]); titles[t] == 1 {
			place = "after " + t
		}
	}

	mark := fmt.Sprintf(amendmentFormat, id, formatRanges(order), cmp.Or(strings.Join(lengths, ","), noNumbers))
	opening := "Amendment " + id + " to your standing instructions. A section ends at the next heading; those not named stay as they are."
	return mark + "\n" + opening + "\n" + changes.String() + additions.String()
}

// match returns the index of each wanted section in s.sent, once added is appended
// to that. It prefers a section that is in force to one that was withdrawn.
func (s *standing) match(wanted []string) (order []int, added []string) {
	unused := map[string][]int{}
	inForce := make([]bool, len(s.sent))
	for _, i := range s.order {
		inForce[i] = true
		unused[s.sent[i].text] = append(unused[s.sent[i].text], i)
	}
	for i, sent := range s.sent {
		if !inForce[i] && len(sent.text) > restatedBytes {
			unused[sent.text] = append(unused[sent.text], i)
		}
	}
	for _, body := range wanted {
		key := text.Comparable(body)
		if same := unused[key]; len(same) > 0 {
			order, unused[key] = append(order, same[0]), same[1:]
			continue
		}
		order = append(order, len(s.sent)+len(added))
		added = append(added, body)
	}
	return order, added
}

// predecessors maps each number that is in both lists to the last such number
// before it in order, or to -1.
func predecessors(order, other []int) map[int]int {
	inOther := map[int]bool{}
	for _, i := range other {
		inOther[i] = true
	}
	previous, last := map[int]int{}, -1
	for _, i := range order {
		if inOther[i] {
			previous[i], last = last, i
		}
	}
	return previous
}
