package quota

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/text"
)

// A Report is what is left of an account's limits. Its JSON is public.
type Report struct {
	Groups []Group `json:"groups"`
	// Fetched is when agy gave these figures.
	Fetched time.Time `json:"fetched"`
	// Stale marks old figures that stand in because of Error.
	Stale bool   `json:"stale"`
	Error string `json:"error,omitempty"`
	// Spent are the pools in which a turn has met its quota, until they reset.
	Spent []Spent `json:"spent,omitempty"`
}

// A Group is a set of models that share their limits.
type Group struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Windows     []Window `json:"windows"`
}

// A Window is one limit, such as a week's.
type Window struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Window is agy's word for the period: 5h or weekly.
	Window string `json:"window"`
	// Remaining is from 0 to 1, or nil if agy did not say.
	Remaining *float64   `json:"remaining_fraction"`
	Reset     *time.Time `json:"reset_time"`
	// Disabled marks a limit that does not apply at present.
	Disabled bool `json:"disabled"`
}

// Label returns the window's shortest name, safe to print.
func (w Window) Label() string { return text.Line(cmp.Or(w.Window, w.Name, w.ID)) }

// Left returns the share of the window that is left at now, if that is known
// and the limit applies. A window that was reset since the report is full.
func (r Report) Left(w Window, now time.Time) (float64, bool) {
	switch {
	case w.Disabled || w.Remaining == nil:
		return 0, false
	case w.Reset != nil && w.Reset.After(r.Fetched) && !w.Reset.After(now):
		return 1, true
	}
	return *w.Remaining, true
}

// Only returns the report for the groups that have word in their name, in any case,
// or else for those that have it in their description.
func (r Report) Only(word string) (Report, error) {
	kept := r.groupsFor(word)
	r.Spent = slices.DeleteFunc(slices.Clone(r.Spent), func(s Spent) bool {
		named := strings.Contains(strings.ToLower(s.Pool), strings.ToLower(word))
		return !named && !slices.ContainsFunc(kept, func(g Group) bool { return g.Holds(s.Pool) })
	})
	if len(kept) == 0 && len(r.Spent) == 0 {
		var names []string
		for _, g := range r.Groups {
			names = append(names, fmt.Sprintf("%q", g.Name))
		}
		return Report{}, fmt.Errorf("no quota group matches %q; the groups are %s", word, strings.Join(names, ", "))
	}
	r.Groups = append([]Group{}, kept...)
	return r, nil
}

func (r Report) groupsFor(word string) []Group {
	has := func(s string) bool { return strings.Contains(strings.ToLower(s), strings.ToLower(word)) }
	for _, matches := range []func(Group) bool{
		// "Gemini 4 Argon" has the word too, but is another pool.
		func(g Group) bool { return strings.EqualFold(word, geminiPool) && g.Holds(geminiPool) },
		func(g Group) bool { return has(g.Name) },
		func(g Group) bool { return has(g.Description) },
	} {
		if kept := slices.DeleteFunc(slices.Clone(r.Groups), func(g Group) bool { return !matches(g) }); len(kept) > 0 {
			return kept
		}
	}
	return nil
}

// envelope is agy's result for /usage. encoding/json bounds its nesting, and
// the probe its size.
type envelope struct {
	Error          string
	ConversationID string `json:"conversation_id"`
	Command        struct {
		Data struct {
			Groups []struct {
				Name, Description string
				Buckets           []struct {
					ID, Name, Window string
					Remaining        *float64 `json:"remaining_fraction"`
					Reset            string   `json:"reset_time"`
					Disabled         bool
				}
			}
		}
	}
}

// parse reads the output of `agy -p /usage --output-format json`.
func parse(output string) ([]Group, error) {
	var e envelope
	if err := json.NewDecoder(strings.NewReader(rawjson.AfterNotices(output))).Decode(&e); err != nil {
		return nil, fmt.Errorf("its output is no JSON result: %w", err)
	}
	var groups []Group
	for _, g := range e.Command.Data.Groups {
		group := Group{g.Name, g.Description, []Window{}}
		for _, b := range g.Buckets {
			w := Window{ID: b.ID, Name: b.Name, Window: b.Window, Disabled: b.Disabled}
			if b.Remaining != nil {
				w.Remaining = new(min(max(*b.Remaining, 0), 1))
			}
			if reset, err := time.Parse(time.RFC3339, b.Reset); err == nil && reset.Unix() > 0 && reset.Year() < 9999 {
				w.Reset = new(reset.UTC())
			}
			group.Windows = append(group.Windows, w)
		}
		groups = append(groups, group)
	}
	switch {
	case groups != nil:
		return groups, nil
	case e.Error == "" && e.ConversationID != "":
		return nil, errors.New("a model answered instead of agy; update agy, and leave slash commands on")
	}
	return nil, errors.New(cmp.Or(text.Line(text.Head(e.Error, 300)), "its result has no quota groups"))
}
