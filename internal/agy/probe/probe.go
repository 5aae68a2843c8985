// Package probe asks agy about itself, and remembers the answers for each
// binary so that few runs have to wait for one.
package probe

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"agy-wrap/effort"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/environ"
)

// A Prober asks one agy. Without Later, it is safe for concurrent use.
type Prober struct {
	// Path is the real agy, or "" if there is none.
	Path string
	// Env is agy's environment.
	Env environ.Env
	// CacheDir is the wrapper's cache folder. It may be "" or unwritable.
	CacheDir string
	// GeminiDir and AppDataDir are the values of --gemini_dir and --app_data_dir, or "".
	GeminiDir, AppDataDir string
	// SavedSettings is the path of agy's settings.json, or "".
	SavedSettings string
	// Way, if not nil, answers [Prober.SignIn]. It is called only when that matters.
	Way func() (way config.SignIn, overrides bool)
	// Dir is where agy runs, or "" for the working directory.
	Dir string
	// Offline reads the cache, and runs and writes nothing.
	Offline bool
	// Unasked, if not nil, is told of each command that Offline keeps from running,
	// and whether its answer would have been cached.
	Unasked func(command string, cached bool)
	// Later, if not nil, takes the questions that the cache cannot answer.
	Later *Later
	// Warn, if not nil, is told when an answer cannot be cached.
	Warn func(message string)
}

// Key identifies the binary, and changes when agy updates itself. It is "" if
// there is no such file.
func (p Prober) Key() string {
	key, _ := agy.Identity(p.Path)
	return key
}

func versionQuestion() Question {
	return Question{Name: "version", Args: []string{"--version"}, Keep: func(out Output) (string, error) {
		// Nonsense is an answer too: asking again would get the same.
		return agy.ParseVersion(out.Stdout).String(), nil
	}}
}

// Version returns agy's version, which is unknown if agy does not tell.
func (p Prober) Version() agy.Version {
	a, _ := p.Ask(context.Background(), versionQuestion())
	return versionIn(a)
}

// VersionUnasked reports whether the version is unknown only because agy may not
// be run.
func (p Prober) VersionUnasked() bool {
	_, err := p.Ask(context.Background(), versionQuestion())
	return errors.Is(err, ErrOffline)
}

func versionIn(a Answer) agy.Version {
	if !a.Fresh {
		return agy.Version{}
	}
	return agy.ParseVersion(a.Text)
}

// HasFlag reports whether agy's help lists a flag, named with or without dashes.
func (p Prober) HasFlag(name string) (bool, error) {
	a, err := p.Ask(context.Background(), Question{Name: "flags", Args: []string{"--help"}, Keep: keepFlags})
	if err != nil {
		return false, err // What another binary had says nothing of this one.
	}
	return slices.Contains(strings.Fields(a.Text), strings.TrimLeft(name, "-")), nil
}

// RefusesFlag reports whether agy says that it has no flag of this name, which has no dashes.
// Its help would not tell, since it leaves some out. Any other answer is cached.
func (p Prober) RefusesFlag(ctx context.Context, name string) bool {
	q := Question{Name: "flag-" + hex.EncodeToString([]byte(name))}
	if p.Cached(q).Fresh {
		return false
	}
	// 0 is a value of every type of flag.
	out, err := p.Run(ctx, "--"+name+"=0", "--version")
	if strings.Contains(out.Stderr, "not defined: -"+name) {
		return true
	}
	if !errors.Is(err, ErrOffline) {
		p.store(p.file(q), entry{key: p.Key(), time: time.Now(), text: "not refused"})
	}
	return false
}

// keepFlags takes the flags that begin a line of help; those in descriptions
// may belong to subcommands.
func keepFlags(out Output) (string, error) {
	var flags []string
	for line := range strings.Lines(out.Stderr + "\n" + out.Stdout) {
		for word := range strings.FieldsSeq(line) {
			name, _, _ := strings.Cut(strings.Trim(word, "-,"), "=")
			if word[0] != '-' || name == "" {
				break
			}
			flags = append(flags, name)
			if !strings.HasSuffix(word, ",") {
				break
			}
		}
	}
	if len(flags) == 0 {
		return "", errors.New("it lists no flags")
	}
	return strings.Join(flags, "\n"), nil
}

// A List is the output of `agy models`. The zero List is none.
type List struct {
	Models []effort.Model
	Time   time.Time
	// Fresh is false after six hours, or once agy has changed.
	Fresh bool
}

func modelsQuestion() Question {
	return Question{
		Name: "models", Args: []string{"models"}, PerAccount: true, PerSignIn: true, MaxAge: 6 * time.Hour, BackOff: true,
		Keep: func(out Output) (string, error) {
			models, err := effort.ParseModels(out.Stdout)
			var rows strings.Builder
			for _, m := range models {
				rows.WriteString(m.ID + "\t" + m.Label + "\n")
			}
			return rows.String(), err
		},
	}
}

// Models returns agy's models. Beside an error it returns the stale list, if
// there is one.
func (p Prober) Models() (List, error) {
	a, err := p.Ask(context.Background(), modelsQuestion())
	return listIn(a), err
}

// RefreshModels is Models, but asks agy whatever is cached: for a user who has
// just signed in or changed accounts.
func (p Prober) RefreshModels() (List, error) {
	a, err := p.Ask(context.Background(), modelsQuestion().Now())
	return listIn(a), err
}

// CachedModels returns the last list without running anything.
func (p Prober) CachedModels() List { return listIn(p.Cached(modelsQuestion())) }

func listIn(a Answer) List {
	list := List{Time: a.Time, Fresh: a.Fresh}
	for row := range strings.Lines(a.Text) {
		if id, label, ok := strings.Cut(strings.TrimSuffix(row, "\n"), "\t"); ok {
			list.Models = append(list.Models, effort.Model{ID: id, Label: label})
		}
	}
	return list
}

// Agy connects [effort.Resolve] to this agy.
func (p Prober) Agy() effort.Agy {
	name := func(v agy.Version) string {
		if !v.Known() {
			return ""
		}
		return v.String()
	}
	return effort.Agy{
		CachedModels: func() ([]effort.Model, bool) {
			list := p.CachedModels()
			// The built-in table is an account's, and must not lower a level that a key has.
			if way, _ := p.SignIn(); way == config.Key && !list.Fresh {
				list, _ = p.Models()
			}
			return list.Models, list.Fresh
		},
		ProbeModels: func() []effort.Model {
			if list, err := p.Models(); err == nil {
				return list.Models
			}
			return nil
		},
		CachedVersion: func() string { return name(versionIn(p.Cached(versionQuestion()))) },
		ProbeVersion:  func() string { return name(p.Version()) },
	}
}
