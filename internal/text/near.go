package text

import (
	"fmt"
	"strings"
)

// Nearest returns the candidate that word was most likely meant to be, or "" if none
// is close. Close is a [Typo], or else a name that is cut short or has a part too many.
func Nearest(word string, candidates []string) string {
	const notTypo = 1000 // Ranks a candidate behind every typo.
	best, least := "", 0
	for _, c := range candidates {
		rank := edits(folded(word), folded(c))
		switch {
		case Typo(word, c):
		case isPart(folded(word), folded(c)) || isPart(folded(c)+"-", folded(word)+"-"):
			rank += notTypo
		default:
			continue
		}
		// Of two typos, a letter swapped or left out is likelier than one added.
		if best == "" || rank < least || (rank == least && rank < notTypo && len(c) > len(best)) {
			best, least = c, rank
		}
	}
	return best
}

// DidYouMean returns the end of a message that suggests the [Nearest], or "".
func DidYouMean(word string, candidates []string) string {
	near := Nearest(word, candidates)
	if near == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", near)
}

// Typo reports whether word is name but for a slip in every four letters, and three
// at most. Case does not count, and an underscore is a hyphen.
func Typo(word, name string) bool {
	slips := edits(folded(word), folded(name))
	return slips <= min(max(len(name)/4, 1), 3) && slips < len(name)
}

func folded(name string) string {
	const longest = 256 // Bounds the work; no name comes close.
	return strings.ReplaceAll(strings.ToLower(Head(name, longest)), "_", "-")
}

// isPart reports whether part starts name, or follows one of its hyphens.
func isPart(part, name string) bool {
	return len(part) >= 3 && strings.Contains("-"+name, "-"+part)
}

// edits counts the insertions, deletions, substitutions and swaps of neighbours
// between a and b.
func edits(a, b string) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-2][j-2])
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}
