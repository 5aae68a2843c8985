package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"agy-wrap/effort"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/plan"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
	"agy-wrap/internal/usage"
)

type configCmd struct{ jsonFlag }

type configReport struct {
	// File is "" if there is none.
	File     string                    `json:"file"`
	Settings []settingReport           `json:"settings"`
	Aliases  map[string]string         `json:"aliases,omitempty"`
	Prices   map[string]settings.Price `json:"prices,omitempty"`
	Job      settings.Job              `json:"job,omitzero"`
}

type settingReport struct {
	Name   string `json:"name"`
	Value  any    `json:"value"`
	Source string `json:"source"`
	Where  string `json:"where,omitempty"`
}

func (configCmd) Run(out console, in plan.Invocation, s *settings.Settings) error {
	p, _ := newProber(out, in, s) // Without agy, only the built-in models are known.
	warnOfUnknownPrices(out, s.Prices, knownModels(p))
	warnOfUnknownAliases(out, s.Aliases, knownModels(p))
	if s.IsOpenClawTurn(in.Env) {
		s.UseOpenClawDefaults()
	}
	if path, err := (agy.Finder{Env: in.Env, Self: in.Self}).Find(settings.Agy.In(s)); err == nil {
		settings.Agy.Set(s, path)
	}
	r := configReport{File: s.File, Aliases: s.Aliases, Prices: s.Prices, Job: s.Job()}
	for _, setting := range s.All() {
		r.Settings = append(r.Settings, settingReport{setting.Name, setting.Shown(), setting.Origin.Source.String(), setting.Origin.Where()})
	}
	if out.json {
		return out.printJSON(r)
	}
	w := tabwriter.NewWriter(out.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "Config file: %s\n\nSETTING\tVALUE\tFROM\n", text.Line(cmp.Or(r.File, "none at "+settings.DefaultFile(in.Env))))
	row := func(name, value, from string) {
		fmt.Fprintf(w, "%s\t%s\t%s\n", text.Line(name), text.Line(cmp.Or(value, "-")), text.Line(strings.TrimSpace(from)))
	}
	for _, setting := range r.Settings {
		row(setting.Name, show(setting.Value), setting.Source+" "+setting.Where)
	}
	for i, value := range [...]string{r.Job.Prompt, r.Job.System, r.Job.Schema} {
		if value != "" {
			row([...]string{"prompt", "system", "schema"}[i], value, "profile, for ask")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.Aliases)) {
		row("aliases."+name, r.Aliases[name], "config")
	}
	for _, model := range slices.Sorted(maps.Keys(r.Prices)) {
		p := r.Prices[model]
		var known []string
		for i, price := range [...]*float64{p.Input, p.Output, p.CacheRead, p.CacheWrite} {
			if price != nil {
				known = append(known, fmt.Sprintf("%g %s", *price, [...]string{"in", "out", "cached", "to cache"}[i]))
			}
		}
		row("prices."+model, strings.Join(known, ", "), "config")
	}
	return w.Flush()
}

// knownModels returns the built-in models and those of agy's last list, without asking agy.
func knownModels(p probe.Prober) []effort.Model {
	return append(effort.Builtin(), p.CachedModels().Models...)
}

// warnOfUnknownPrices names the keys of [prices] that price none of models.
func warnOfUnknownPrices(out console, prices map[string]settings.Price, models []effort.Model) {
	for _, warning := range usage.IdleKeys(prices, models) {
		out.warn(warning)
	}
}

// warnOfUnknownAliases names the user's aliases that loop or lead to none of models.
func warnOfUnknownAliases(out console, aliases map[string]string, models []effort.Model) {
	unknown := maps.Clone(aliases)
	for _, family := range effort.Families(models, aliases) {
		for _, alias := range family.Aliases {
			delete(unknown, alias)
		}
	}
	for _, alias := range slices.Sorted(maps.Keys(unknown)) {
		out.warnf("the alias %q = %q leads to no known model; agy-wrap families lists them", alias, unknown[alias])
	}
}

func show(value any) string {
	list, ok := value.([]string)
	if !ok {
		return fmt.Sprint(value)
	} else if list == nil {
		return ""
	}
	data, _ := json.Marshal(list) // Strings always encode.
	return string(data)
}
