// Package quota reads what is left of the account's limits from agy's /usage
// command, which agy answers itself, without a model.
package quota

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/agy/probe"
)

// maxAge is how long figures are served from the cache.
const maxAge = time.Minute

// Get returns the account's quota, from the cache if that is under a minute
// old and refresh is false. If agy fails, the last figures come back marked as
// stale; it is an error only when there are none.
func Get(ctx context.Context, p probe.Prober, refresh bool) (Report, error) {
	if way, overrides := p.SignIn(); overrides {
		return Report{}, fmt.Errorf("cannot read the quota of %s, since agy is set up to sign in another way", way.Describe())
	}
	q := question()
	if refresh {
		q = q.Now()
	}
	var err error
	a := p.Cached(q)
	if !a.Fresh {
		var flags []string
		flags, err = costless(p)
		if err == nil {
			q.Args = append(q.Args, flags...)
			a, err = p.Ask(ctx, q)
		}
	}
	r := Report{Fetched: a.Time.UTC().Truncate(time.Second)}
	if bad := json.Unmarshal([]byte(a.Text), &r.Groups); bad != nil {
		if err == nil && !refresh {
			return Get(ctx, p, true) // The cache is damaged.
		}
		return Report{}, fmt.Errorf("cannot read the quota: %w", cmp.Or(err, bad))
	}
	if err != nil {
		r.Stale, r.Error = true, err.Error()
	}
	return r, nil
}

// Cached returns the last figures, however old, or none. It never asks agy.
func Cached(p probe.Prober) (r Report) {
	_ = json.Unmarshal([]byte(p.Cached(question()).Text), &r.Groups) // Then there are none.
	return r
}

func question() probe.Question {
	return probe.Question{
		Name: "quota", Args: []string{"-p", "/usage", "--output-format", "json"}, PerAccount: true, MaxAge: maxAge,
		Keep: func(out probe.Output) (string, error) {
			groups, err := parse(out.Stdout)
			if err != nil {
				return "", err
			}
			data, err := json.Marshal(groups)
			return string(data), err
		},
	}
}

// costless returns the flags that make agy answer /usage itself, or an error
// if it would send the text to a model and spend quota.
func costless(p probe.Prober) ([]string, error) {
	version := p.Version()
	if version.Lacks(agy.AnswersUsage) {
		return nil, fmt.Errorf("agy %s would send /usage to a model; run agy update for %s or later", version, agy.AnswersUsage.Since())
	}
	saved, _ := config.Saved(p.SavedSettings) // agy will say what is wrong.
	if !saved.SlashCommandsOff() {
		return nil, nil
	}
	if has, _ := p.HasFlag("settings"); !has {
		return nil, errors.New("agy would send /usage to a model; turn off disableSlashCommands in agy's settings.json")
	}
	return []string{"--settings", `{"disableSlashCommands":false}`}, nil
}
