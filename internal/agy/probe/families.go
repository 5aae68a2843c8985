package probe

import (
	"time"

	"agy-wrap/effort"
)

// A FamilyList is the model families of an account. Its JSON is public.
type FamilyList struct {
	// Source is "agy", "stale" for an old list of agy's, or "built-in".
	Source  string     `json:"source"`
	Fetched *time.Time `json:"fetched"`
	// Error says why the source is not "agy".
	Error    string   `json:"error,omitempty"`
	Families []Family `json:"families"`
}

// A Family is an [effort.Family] as it is reported.
type Family struct {
	ID      string         `json:"id"`
	Label   string         `json:"label"`
	Levels  []effort.Level `json:"levels"`
	Aliases []string       `json:"aliases"`
	// Images is nil if it is not known whether the model takes them.
	Images *bool `json:"images"`
}

// Families returns agy's families, else those of an old list, else the built-in
// ones. aliases are the user's. With refresh, agy is asked whatever is cached.
func (p Prober) Families(aliases map[string]string, refresh bool) FamilyList {
	ask := p.Models
	if refresh {
		ask = p.RefreshModels
	}
	models, err := ask()
	list := FamilyList{Source: "agy", Fetched: new(models.Time.UTC().Truncate(time.Second))}
	if err != nil {
		list.Source = "stale"
		list.Error = err.Error()
	}
	if len(models.Models) == 0 {
		list.Source = "built-in"
		list.Fetched = nil
		models.Models = effort.Builtin()
	}
	for _, f := range effort.Families(models.Models, aliases) {
		// Copied into empty slices, so that JSON has [] and not null.
		family := Family{ID: f.ID, Label: f.Label, Levels: append([]effort.Level{}, f.Levels...), Aliases: append([]string{}, f.Aliases...)}
		if takes, known := effort.TakesImages(f.ID); known {
			family.Images = &takes
		}
		list.Families = append(list.Families, family)
	}
	return list
}
