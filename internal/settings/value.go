package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"agy-wrap/internal/text"
)

// A parser turns text into a value of the setting d.
type parser[T any] func(d *Declaration, s string, from *source) (T, error)

// take parses text into the setting's value. A list gains the items in it.
func (s *Setting) take(text string, from *source) error {
	value, err := s.parse(s.Declaration, text, from)
	if err != nil {
		if s.ifInvalid != nil {
			s.value = s.ifInvalid
		}
		return err
	}
	if items, isList := value.([]string); isList {
		return s.add(items, from)
	}
	s.value = value
	return nil
}

func plain(_ *Declaration, s string, _ *source) (string, error) { return s, nil }

func path(_ *Declaration, s string, from *source) (string, error) { return from.resolve(s), nil }

// program is a path, or a bare name that is looked for on PATH.
func program(_ *Declaration, s string, from *source) (string, error) {
	if s = strings.TrimSpace(s); filepath.Base(s) == s {
		return s, nil
	}
	return from.resolve(s), nil
}

func boolean(_ *Declaration, s string, _ *source) (bool, error) {
	on, ok := ParseBool(s)
	if !ok {
		return false, fmt.Errorf("%q is neither on nor off; use true or false", s)
	}
	return on, nil
}

// ParseBool reads the ways in which people write on and off.
func ParseBool(s string) (on, ok bool) {
	switch fold(s) {
	case "true", "t", "1", "on", "yes", "y":
		return true, true
	case "false", "f", "0", "off", "no", "n":
		return false, true
	}
	return false, false
}

func fold(s string) string { return strings.ToLower(strings.TrimSpace(s)) }

func dryRun(_ *Declaration, s string, _ *source) (string, error) {
	if on, ok := ParseBool(s); on {
		s = "text"
	} else if ok {
		s = "off"
	}
	return oneOf(s, "text", "json", "off")
}

func choice(d *Declaration, s string, _ *source) (string, error) { return oneOf(s, d.Choices...) }

func oneOf(s string, choices ...string) (string, error) {
	if !slices.Contains(choices, fold(s)) {
		return "", fmt.Errorf("unknown value %q%s (valid: %s)", s, text.DidYouMean(fold(s), choices), strings.Join(choices, ", "))
	}
	return fold(s), nil
}

// upToHundred is a whole number from least to 100.
func upToHundred(least int64) parser[int64] {
	const most = 100
	return func(_ *Declaration, s string, _ *source) (int64, error) {
		n, ok := wholeNumber(fold(s))
		if !ok || n < least || n > most {
			return 0, fmt.Errorf("%q is not a whole number from %d to %d", s, least, most)
		}
		return n, nil
	}
}

// count is a number of some unit, of which example is a usual one.
func count(unit, example string, most int64) parser[int64] {
	return func(_ *Declaration, s string, _ *source) (int64, error) {
		digits := fold(s)
		if unit == "bytes" {
			digits = strings.TrimSuffix(digits, "b")
		}
		n, ok := wholeNumber(digits)
		switch {
		case !ok || n < 0:
			return 0, fmt.Errorf("%q is no whole number of %s; write one as %s", s, unit, example)
		case n > most:
			return 0, fmt.Errorf("%q is more than the limit of %d %s", s, most, unit)
		}
		return n, nil
	}
}

// wholeNumber reads such numbers as 1_500, 1.5k and 2m. Off is 0.
func wholeNumber(s string) (int64, bool) {
	if on, ok := ParseBool(s); ok && !on {
		return 0, true
	}
	s = strings.ReplaceAll(s, "_", "")
	for i, suffix := range []string{"k", "m", "g"} {
		if digits, has := strings.CutSuffix(s, suffix); has {
			// With an exponent, 8.2m comes out exact.
			f, err := strconv.ParseFloat(strings.TrimSpace(digits)+"e"+strconv.Itoa(3*(i+1)), 64)
			return int64(f), err == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53
		}
	}
	n, err := strconv.ParseInt(s, 10, 64)
	return n, err == nil
}

// amount is a sum of money, in the currency of [prices].
func amount(_ *Declaration, s string, _ *source) (float64, error) {
	n, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	if err != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, fmt.Errorf("%.40q is no amount; write one as 0.50, in the currency of [prices]", s)
	}
	return n, nil
}

func duration(_ *Declaration, s string, _ *source) (time.Duration, error) {
	if on, ok := ParseBool(s); ok && !on {
		s = "0"
	}
	d, err := time.ParseDuration(WithUnit(strings.ReplaceAll(fold(s), " ", "")))
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is no duration; write it like 90s, 10m or 1h30m", s)
	}
	return d, nil
}

// WithUnit makes a bare number a number of seconds.
func WithUnit(s string) string {
	if s != "0" && s != "" && strings.Trim(s, "0123456789.") == "" {
		return s + "s"
	}
	return s
}

type itemKind int

const (
	names itemKind = iota + 1 // separated by commas anywhere
	rules                     // in a variable, separated by commas outside brackets
	paths                     // in a variable, separated as in PATH
)

func list(d *Declaration, s string, from *source) ([]string, error) {
	items, err := d.items.split(s, from.Source == Variable)
	for i := 0; i < len(items) && err == nil; i++ {
		switch {
		case d.items == names:
			items[i] = strings.TrimSpace(items[i])
		case d.items == rules:
			items[i], err = AnchorRule(strings.TrimSpace(items[i]))
		case !text.IsInlineJSON(items[i]):
			items[i] = from.resolve(items[i])
		}
	}
	return items, err
}

// add appends items to a list, which a new source begins afresh. An empty list is not the
// same as none.
func (s *Setting) add(items []string, from *source) error {
	all := s.value.([]string)
	if all == nil || (s.last != from && !s.addsUp) {
		all, s.notFlags = []string{}, false
	}
	for _, item := range items {
		if item != "" && !slices.Contains(all, item) {
			all, s.notFlags = append(all, item), s.notFlags || from.Source != Flag
		}
		if len(all) > maxItems {
			return fmt.Errorf("more than %d items", maxItems)
		}
	}
	s.value, s.last = all, from
	return nil
}

const maxItems = 1000

func (k itemKind) split(s string, inVariable bool) (items []string, err error) {
	switch {
	case inVariable && strings.HasPrefix(s, "["):
		if json.Unmarshal([]byte(s), &items) != nil {
			return nil, errors.New(`starts with "[" but is no JSON array of strings`)
		}
		return items, nil
	case k == names:
		return strings.Split(s, ","), nil
	case !inVariable || text.IsInlineJSON(s):
		return []string{s}, nil
	case k == paths:
		return filepath.SplitList(s), nil
	}
	depth, start := 0, 0
	for i, c := range s {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, s[start:i]), i+1
		}
	}
	return append(items, s[start:]), nil
}

// AnchorRule returns a rule for files with its path made absolute, from the working
// directory. One relative path makes agy's sandbox fail every command, and would name
// another file wherever agy or a nested call starts. Any other rule comes back as it is.
func AnchorRule(rule string) (string, error) {
	action, rest, _ := strings.Cut(rule, "(")
	target, closed := strings.CutSuffix(rest, ")")
	isPath := strings.TrimSpace(target) != "" && !strings.Contains(target, "*") && !strings.HasPrefix(target, "regex:")
	first, _, _ := strings.Cut(filepath.ToSlash(target), "/")
	if !closed || (action != "read_file" && action != "write_file") || !isPath || first == "~" || filepath.IsAbs(target) {
		return rule, nil
	}
	path, err := filepath.Abs(target)
	if err != nil {
		return "", fmt.Errorf("%.200q has a relative path, and there is no working directory: %w", rule, err)
	}
	return action + "(" + path + ")", nil
}
