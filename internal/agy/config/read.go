// Package config reads agy's settings: the saved settings.json, and the value of
// its flag --settings.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/rawjson/jsonc"
)

// Load reads the settings in a file or in inline JSON.
func Load(source string) (Settings, error) {
	s, _, err := load(source)
	return s, err
}

func load(source string) (s Settings, blank bool, err error) {
	name, doc, err := jsonc.Load(source)
	if err != nil {
		return Settings{}, false, err
	}
	s, err = decode(doc)
	if err != nil {
		return Settings{}, false, fmt.Errorf("%s: %w", name, err)
	}
	return s, doc.Root == nil, nil
}

// Saved reads agy's settings.json, which may be missing. Every agy that starts
// rewrites it, and a file caught halfway must not pass for one without rules, so
// one that is blank or broken is read again, for 100 ms.
func Saved(path string) (Settings, error) {
	const (
		looks = 10
		pause = 10 * time.Millisecond
	)
	for look := 1; ; look++ {
		s, blank, err := load(path)
		if errors.Is(err, fs.ErrNotExist) {
			return Settings{}, nil
		}
		if (err == nil && !blank) || look == looks {
			return s, err
		}
		time.Sleep(pause)
	}
}

// A Reader has the settings of one run of agy. It reads each part once, when
// that is first asked for.
type Reader struct {
	given, saved func() (Settings, error)
	scope        Scope
	piped        string
	pipeLost     bool
}

// NewReader takes the path of settings.json and the value of --settings. Either
// may be "".
func NewReader(savedPath, flag string) *Reader {
	r := new(Reader)
	r.saved = sync.OnceValues(func() (Settings, error) { return Saved(savedPath) })
	r.given = sync.OnceValues(func() (Settings, error) { return r.readFlag(flag) })
	return r
}

func (r *Reader) readFlag(flag string) (Settings, error) {
	if flag == "" {
		return Settings{}, nil
	}
	source, err := jsonc.Lasting(flag)
	if err != nil {
		r.pipeLost = !errors.Is(err, fs.ErrNotExist)
		return Settings{}, err
	}
	if source != flag && jsonc.IsInline(source) {
		r.piped = source
	}
	return Load(source)
}

// WithGiven returns a reader for an agy whose --settings are s instead.
func (r *Reader) WithGiven(s Settings) *Reader {
	return &Reader{saved: r.saved, scope: r.scope, given: func() (Settings, error) { return s, nil }}
}

// WithoutAllowances returns a reader whose settings, if sent, allow nothing by a rule and
// nothing outside the workspaces.
func (r *Reader) WithoutAllowances() *Reader {
	const outside = "allowNonWorkspaceAccess"
	saved := func() (Settings, error) {
		s, err := r.saved()
		s.Allow = nil
		return s, err
	}
	given := func() (Settings, error) {
		s, err := r.given()
		others, _ := r.saved() // Saved reports it.
		s.Allow, s.others = nil, maps.Collect(maps.All(s.others))
		for _, key := range slices.Concat(slices.Collect(maps.Keys(s.others)), slices.Collect(maps.Keys(others.others))) {
			if SameKey(key, outside) {
				delete(s.others, key)
				s.others[outside] = []byte("false")
			}
		}
		return s, err
	}
	return &Reader{saved: saved, given: given, scope: r.scope}
}

// In sets the scope of [Reader.Shared], and returns r.
func (r *Reader) In(scope Scope) *Reader {
	r.scope = scope
	return r
}

// Shared returns the mcp rules that agy has from other files than its settings.
func (r *Reader) Shared() (Rules, error) { return r.SharedOf("mcp") }

// SharedOf is [Reader.Shared] for the rules of other actions.
func (r *Reader) SharedOf(actions ...string) (Rules, error) { return r.scope.rules(actions) }

// Piped returns the contents of --settings if that is a pipe and has been read,
// which leaves nothing in it for agy.
func (r *Reader) Piped() string { return r.piped }

// PipeLost reports whether --settings may be a pipe that was read and held no settings, so
// that agy cannot find the mistake by itself.
func (r *Reader) PipeLost() bool { return r.pipeLost }

// Given returns what the caller put in --settings.
func (r *Reader) Given() (Settings, error) {
	s, err := r.given()
	if err != nil {
		return s, exit.Usage.Errorf("--settings: %w", err)
	}
	return s, nil
}

// Saved returns the saved settings.
func (r *Reader) Saved() (Settings, error) {
	s, err := r.saved()
	if err != nil {
		return s, exit.Failed.Errorf("agy's saved settings cannot be read: %w; repair that file", err)
	}
	return s, nil
}

// Effective returns the caller's settings over the saved ones, with the rules of
// both. Beside an error it returns the part that could be read.
func (r *Reader) Effective() (Settings, error) {
	given, givenErr := r.Given()
	saved, savedErr := r.Saved()
	return given.over(saved), cmp.Or(givenErr, savedErr)
}
