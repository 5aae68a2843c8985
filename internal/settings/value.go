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

// A value parses text into one field of [Settings].
type value interface {
	set(text string, from *source) error
	get() any
}

type plain struct{ to *string }

func (v *plain) get() any { return *v.to }

func (v *plain) set(s string, _ *source) error {
	*v.to = s
	return nil
}

type path struct {
	to *string
	// searched says that a bare name is looked for on PATH.
	searched bool
}

func (v *path) get() any { return *v.to }

func (v *path) set(s string, from *source) error {
	if v.searched {
		s = strings.TrimSpace(s)
	}
	*v.to = s
	if !v.searched || filepath.Base(s) != s {
		*v.to = from.resolve(s)
	}
	return nil
}

type boolean struct{ to *bool }

func (v *boolean) get() any { return *v.to }

func (v *boolean) set(s string, _ *source) error {
	on, ok := ParseBool(s)
	if !ok {
		return fmt.Errorf("%q is neither on nor off; use true or false", s)
	}
	*v.to = on
	return nil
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

type dryRun struct{ to *string }

func (v *dryRun) get() any { return *v.to }

func (v *dryRun) set(s string, from *source) error {
	if on, _ := ParseBool(s); on {
		s = "text"
	} else if _, ok := ParseBool(s); ok {
		s = "off"
	}
	*v.to = "text" // Commands that outlive a bad setting must not act on a misspelt one.
	return oneOf(v.to, "text", "json", "off").set(s, from)
}

type choice struct {
	to      *string
	choices []string
	// idle is the choice that asks for nothing, or "".
	idle string
}

func oneOf(to *string, choices ...string) *choice { return &choice{to: to, choices: choices} }

func (v *choice) idleAt(idle string) *choice {
	v.idle = idle
	return v
}

func (v *choice) get() any { return *v.to }

func (v *choice) set(s string, _ *source) error {
	if !slices.Contains(v.choices, fold(s)) {
		return fmt.Errorf("unknown value %q%s (valid: %s)",
			s, text.DidYouMean(fold(s), v.choices), strings.Join(v.choices, ", "))
	}
	*v.to = fold(s)
	return nil
}

type number struct {
	to          *int64
	least, most int64
}

func (v *number) get() any { return *v.to }

func (v *number) set(s string, _ *source) error {
	n, err := strconv.ParseInt(strings.ReplaceAll(fold(s), "_", ""), 10, 64)
	if on, ok := ParseBool(s); ok && !on {
		n, err = 0, nil
	}
	if err != nil || n < v.least || n > v.most {
		if v.most >= math.MaxInt32 {
			return fmt.Errorf("%q is no size; give a whole number of bytes, as in 2000000", s)
		}
		return fmt.Errorf("%q is not a whole number from %d to %d", s, v.least, v.most)
	}
	*v.to = n
	return nil
}

// An amount is a sum of money, in the currency of [prices].
type amount struct{ to *float64 }

func (v *amount) get() any { return *v.to }

func (v *amount) set(s string, _ *source) error {
	n, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	if err != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
		return fmt.Errorf("%.40q is no amount; write one as 0.50, in the currency of [prices]", s)
	}
	*v.to = n
	return nil
}

type duration struct{ to *time.Duration }

func (v *duration) get() any { return v.to.String() }

func (v *duration) set(s string, _ *source) error {
	if on, ok := ParseBool(s); ok && !on {
		s = "0"
	}
	d, err := time.ParseDuration(WithUnit(strings.ReplaceAll(fold(s), " ", "")))
	if err != nil || d < 0 {
		return fmt.Errorf("%q is no duration; write it like 90s, 10m or 1h30m", s)
	}
	*v.to = d
	return nil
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
	names itemKind = iota // separated by commas anywhere
	rules                 // in a variable, separated by commas outside brackets
	paths                 // in a variable, separated as in PATH
)

type list struct {
	to *[]string
	of itemKind
	// addsUp keeps what a weaker source gave: a flag that adds one deny rule
	// must not lift the others.
	addsUp bool
	last   *source
}

func (v *list) get() any { return *v.to }

// start begins the list of a source. An empty list is not the same as none.
func (v *list) start(from *source) {
	if *v.to == nil || (v.last != from && !v.addsUp) {
		*v.to = []string{}
	}
	v.last = from
}

func (v *list) set(s string, from *source) error {
	items, err := v.split(s, from.Source == Variable)
	if err != nil {
		return err
	}
	v.start(from)
	for _, item := range items {
		if v.of != paths {
			item = strings.TrimSpace(item)
		} else if !isInlineJSON(item) {
			item = from.resolve(item)
		}
		if item != "" && !slices.Contains(*v.to, item) {
			*v.to = append(*v.to, item)
		}
		if len(*v.to) > maxItems {
			return fmt.Errorf("more than %d items", maxItems)
		}
	}
	return nil
}

const maxItems = 1000

func isInlineJSON(s string) bool { return strings.HasPrefix(strings.TrimSpace(s), "{") }

func (v *list) split(s string, inVariable bool) (items []string, err error) {
	switch {
	case inVariable && strings.HasPrefix(s, "["):
		if json.Unmarshal([]byte(s), &items) != nil {
			return nil, errors.New(`starts with "[" but is no JSON array of strings`)
		}
		return items, nil
	case v.of == names:
		return strings.Split(s, ","), nil
	case !inVariable || isInlineJSON(s):
		return []string{s}, nil
	case v.of == paths:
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
