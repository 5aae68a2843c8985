package confine

import (
	"fmt"
	"strings"

	"agy-wrap/internal/agy"
)

// A gitEntry is one setting of git's. Its section, which has no subsection, and its name are in lower case.
type gitEntry struct{ section, name, value string }

func (e gitEntry) is(section, name string) bool { return e.section == section && e.name == name }

// readGitConfig returns no entries for a file that git could not read either.
func readGitConfig(path string) ([]gitEntry, error) {
	const maxBytes = 4 << 20
	data, whole, err := agy.ReadStart(path, maxBytes)
	if err == nil && !whole {
		return nil, fmt.Errorf("git's config %s is larger than %d MiB; shorten it", path, maxBytes>>20)
	}
	return parseGitConfig(string(data)), nil
}

// parseGitConfig goes by git-config(1), and reads on where git would give up.
func parseGitConfig(rest string) (entries []gitEntry) {
	rest = strings.ReplaceAll(strings.TrimPrefix(rest, "\ufeff"), "\r\n", "\n")
	var section, line string
	for rest = strings.TrimSpace(rest); rest != ""; rest = strings.TrimSpace(rest) {
		if rest[0] == '[' {
			line, rest = cutGitText(rest[1:], ']')
			section, _, _ = strings.Cut(strings.ToLower(line), " ")
			continue
		}
		end := strings.IndexAny(rest, "=\n#;")
		if end < 0 || rest[end] != '=' {
			_, rest, _ = strings.Cut(rest, "\n")
			continue
		}
		name := strings.TrimSpace(rest[:end])
		line, rest = cutGitText(rest[end+1:], '\n')
		entries = append(entries, gitEntry{section, strings.ToLower(name), line})
	}
	return entries
}

// cutGitText returns the text up to the byte end, without quotes, escapes, a comment and
// the blanks around it.
func cutGitText(s string, end byte) (text, rest string) {
	var out, blanks []byte
	quoted := false
	for i := 0; i < len(s); i++ {
		c := s[i]
		switch {
		case c == '\n', c == end && !quoted:
			return string(out), s[i+1:]
		case !quoted && (c == '#' || c == ';'):
			_, rest, _ = strings.Cut(s[i:], "\n")
			return string(out), rest
		case !quoted && (c == ' ' || c == '\t'):
			if len(out) > 0 {
				blanks = append(blanks, ' ')
			}
			continue
		}
		out, blanks = append(out, blanks...), nil
		switch {
		case c == '"':
			quoted = !quoted
		case c != '\\' || i+1 == len(s):
			out = append(out, c)
		default:
			i++
			if at := strings.IndexByte("ntb", s[i]); at >= 0 {
				out = append(out, "\n\t\b"[at])
			} else if s[i] != '\n' {
				out = append(out, s[i])
			}
		}
	}
	return string(out), ""
}
