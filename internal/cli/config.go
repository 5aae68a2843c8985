package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"text/tabwriter"

	"agy-wrap/effort"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
	"agy-wrap/internal/usage"
)

type configCmd struct {
	JSON bool `name:"json" help:"Print JSON."`
}

type configReport struct {
	// File is "" if there is none.
	File     string                    `json:"file"`
	Settings []settingReport           `json:"settings"`
	Aliases  map[string]string         `json:"aliases,omitempty"`
	Prices   map[string]settings.Price `json:"prices,omitempty"`
}

type settingReport struct {
	Name   string `json:"name"`
	Value  any    `json:"value"`
	Source string `json:"source"`
	Where  string `json:"where,omitempty"`
}

func (c configCmd) Run(a *app) error {
	s, err := a.settings()
	if err != nil {
		return err
	}
	a.warnOfIdlePrices(s, nil)
	a.warnOfIdleAliases(s)
	if a.env.Get("OPENCLAW_CLI") != "" {
		s.UseOpenClawDefaults()
	}
	if path, err := a.findAgy(s); err == nil {
		s.Agy = path
	}
	if proxy, err := url.Parse(s.Proxy); err == nil && proxy.User != nil {
		s.Proxy = text.HidePasswords(s.Proxy)
	}
	for i, config := range s.MCPConfig {
		s.MCPConfig[i] = text.HideSecrets(config)
	}
	r := configReport{File: s.File, Aliases: s.Aliases, Prices: s.Prices}
	for _, setting := range s.All() {
		r.Settings = append(r.Settings, settingReport{setting.Name, setting.Value(), setting.Origin.Source.String(), setting.Origin.Where()})
	}
	if c.JSON {
		return a.printJSON(r)
	}
	w := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "Config file: %s\n\nSETTING\tVALUE\tFROM\n", text.Line(cmp.Or(r.File, "none at "+settings.DefaultFile(a.env))))
	row := func(name, value, from string) {
		fmt.Fprintf(w, "%s\t%s\t%s\n", text.Line(name), text.Line(cmp.Or(value, "-")), text.Line(strings.TrimSpace(from)))
	}
	for _, setting := range r.Settings {
		row(setting.Name, show(setting.Value), setting.Source+" "+setting.Where)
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
func (a *app) knownModels(s *settings.Settings) []effort.Model {
	p, _ := a.prober(s) // Without agy there is no list.
	return append(effort.Builtin(), p.CachedModels().Models...)
}

// warnOfIdlePrices names the keys of [prices] that price no known model, nor one of called.
func (a *app) warnOfIdlePrices(s *settings.Settings, called []effort.Model) {
	if len(s.Prices) == 0 {
		return
	}
	for _, warning := range usage.IdleKeys(s.Prices, append(a.knownModels(s), called...)) {
		a.warn(warning)
	}
}

// warnOfIdleAliases names the user's aliases that loop or lead to no known model.
func (a *app) warnOfIdleAliases(s *settings.Settings) {
	idle := maps.Clone(s.Aliases)
	for _, family := range effort.Families(a.knownModels(s), s.Aliases) {
		for _, alias := range family.Aliases {
			delete(idle, alias)
		}
	}
	for _, alias := range slices.Sorted(maps.Keys(idle)) {
		a.warnf("the alias %q = %q leads to no known model; agy-wrap families lists them", alias, idle[alias])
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
