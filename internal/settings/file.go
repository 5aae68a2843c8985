package settings

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/text"
)

const maxFileBytes = 256 << 10

// A table is a TOML table. Its keys are the settings', so no struct fits.
type table = map[string]any

type file struct {
	path string
	data []byte
	root table
}

// DefaultFile returns where the config file is looked for, or "".
func DefaultFile(env environ.Env) string {
	if dir := env.ConfigDir(); dir != "" {
		return filepath.Join(dir, "config.toml")
	}
	return ""
}

// readFile returns nil if there is no config file.
func readFile(env environ.Env) (*file, error) {
	path := DefaultFile(env)
	named, read := env.Get(ConfigVariable), text.ReadFile
	if named != "" {
		path, _ = filepath.Abs(env.ExpandHome(named))
		read = readFileOrPipe
	}
	content, err := read(path, maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		if named == "" {
			return nil, checkNoDeadLink(path)
		}
		return nil, fmt.Errorf("%s names %q, which does not exist; create it or unset the variable", ConfigVariable, named)
	} else if err != nil {
		return nil, fmt.Errorf("config file: %w", err)
	}
	f := &file{path: path, data: []byte(content)}
	if err := toml.Unmarshal(f.data, &f.root); err != nil {
		if decodeErr, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ := decodeErr.Position()
			path += ":" + strconv.Itoa(line)
		}
		return nil, fmt.Errorf(`%s: not valid TOML (lines look like: strip = "seen"): %s`, path, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return f, nil
}

// pipes has, by path, a function that returns what each pipe held.
var pipes sync.Map

// readFileOrPipe is [text.ReadFile], but reads a pipe only once in this process. A later
// load would find it empty, and go without the config's restrictions.
func readFileOrPipe(path string, limit int64) (string, error) {
	read := func() (string, error) { return text.ReadFile(path, limit) }
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		once, _ := pipes.LoadOrStore(path, sync.OnceValues(read))
		read, _ = once.(func() (string, error))
	}
	return read()
}

// profiles returns the tables under [profiles], or nil without a file.
func (f *file) profiles() (profiles table) {
	if f != nil {
		profiles, _ = f.root["profiles"].(table)
	}
	return profiles
}

// ProfileNames lists the profiles of the config file, if that can be read.
func ProfileNames(env environ.Env) []string {
	f, _ := readFile(env)
	return slices.Sorted(maps.Keys(f.profiles()))
}

// checkNoDeadLink refuses a missing config that is, or lies behind, a link to nothing.
// There was one once, and it may hold restrictions.
func checkNoDeadLink(path string) error {
	for ; filepath.Dir(path) != path; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); err != nil {
			continue
		}
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("config file: %q is a link to nothing; repair or remove it", path)
		}
		break
	}
	return nil
}

// where returns the file and the line that defines key, or else the line of
// the nearest table around it.
func (f *file) where(key []string) string {
	var p unstable.Parser
	var header []string
	line, longest := 1, 0
	for p.Reset(f.data); p.NextExpression(); {
		node := p.Expression()
		var full []string
		if node.Kind == unstable.KeyValue {
			full = slices.Clone(header)
		}
		var at int
		for parts := node.Key(); parts.Next(); {
			full, at = append(full, string(parts.Node().Data)), int(parts.Node().Raw.Offset)
		}
		if node.Kind != unstable.KeyValue {
			header = full
		}
		if n := min(len(full), len(key)); n > longest && slices.Equal(full[:n], key[:n]) {
			line, longest = 1+strings.Count(string(f.data[:at]), "\n"), n
		}
	}
	return f.path + ":" + strconv.Itoa(line)
}

func (f *file) errorf(key []string, format string, args ...any) error {
	return fmt.Errorf("%s: %w", f.where(key), fmt.Errorf(format, args...))
}

// each calls visit for every entry of the table at key, in a fixed order, and
// returns the first error.
func (f *file) each(key []string, v any, visit func(key []string, name string, v any) error) error {
	t, ok := v.(table)
	if !ok {
		return f.errorf(key, "%s must be a table, written [%[1]s]", strings.Join(key, "."))
	}
	var first error
	for _, name := range slices.Sorted(maps.Keys(t)) {
		// Finding a line reads the whole file, so past one error only the
		// settings that count despite an error are worth a visit.
		if first == nil || Lookup(name).survivesError {
			first = cmp.Or(first, visit(append(slices.Clip(key), name), name, t[name]))
		}
	}
	return first
}

// A loader reads the config file, which may be nil, into settings.
type loader struct {
	*file
	into *Settings
	env  environ.Env
}

func (f loader) loadFile() error {
	from := &source{Source: File, env: f.env, dir: filepath.Dir(f.path)}
	return f.each(nil, f.root, func(key []string, name string, v any) error {
		switch name {
		case "aliases":
			return f.loadAliases(key, v)
		case "prices":
			return f.loadPrices(key, v)
		case "profiles":
			// A slip in a profile shows now, not on the day it is needed.
			return f.each(key, v, func(key []string, _ string, v any) error { return loader{f.file, New(), f.env}.loadTable(key, v) })
		}
		return f.loadKey(key, v, from)
	})
}

func (f loader) loadProfile(name string) error {
	if name == "" {
		return nil
	}
	if f.file == nil {
		return fmt.Errorf("unknown profile %q: there is no config file; add [profiles.%[1]s] to %s", name, DefaultFile(f.env))
	}
	profiles := f.profiles()
	if profiles[name] == nil {
		hint := "add [profiles." + name + "]"
		if near := text.Nearest(name, slices.Sorted(maps.Keys(profiles))); near != "" {
			hint = fmt.Sprintf("did you mean %q?", near)
		}
		return fmt.Errorf("unknown profile %q in %s; %s", name, f.path, hint)
	}
	return f.loadTable([]string{"profiles", name}, profiles[name])
}

func (f loader) loadTable(key []string, v any) error {
	from := &source{Source: Profile, env: f.env, dir: filepath.Dir(f.path)}
	return f.each(key, v, func(key []string, _ string, v any) error { return f.loadKey(key, v, from) })
}

func (f loader) loadKey(key []string, v any, from *source) error {
	name := key[len(key)-1]
	setting := f.into.find(name)
	switch {
	case f.into.job.field(name) != nil:
		return f.loadJobKey(key, v, from)
	case setting == nil:
		known := f.into.Names()
		if from.Source == File {
			known = append(known, "profiles", "aliases", "prices")
		} else {
			known = append(known, "prompt", "system", "schema")
		}
		return f.errorf(key, "unknown key %q%s", name, text.DidYouMean(name, known))
	case setting.Scope == FlagOnly:
		return f.errorf(key, "%s describes one run; give it as the flag --%[1]s", name)
	case setting.Scope == NotTopLevel && from.Source == File:
		return f.errorf(key, "%s would apply to every run here; move it to a profile, or use --%[1]s", name)
	case name == ProfileName.Name && from.Source == Profile:
		return f.errorf(key, "a profile cannot choose another; move this line above the first [table]")
	}
	items := []any{v}
	if setting.Repeatable() {
		_ = setting.add(nil, from) // No item is too many.
		if array, ok := v.([]any); ok {
			items = array
		}
	}
	for _, item := range items {
		switch item.(type) {
		case string, bool, int64, float64:
		default:
			return f.errorf(key, "%s takes a single string, number, true or false here", name)
		}
		value := fmt.Sprint(item)
		// Written out in a file, an empty value is how a profile does without the top level's.
		if value != "" || setting.addsUp {
			if err := setting.checkNotEmpty(value); err != nil {
				return f.errorf(key, "%s: %w", name, err)
			}
		}
		if err := setting.take(value, from); err != nil {
			return f.errorf(key, "%s: %w", name, err)
		}
	}
	setting.Origin = Origin{Source: from.Source, file: f.file, key: key}
	return nil
}

func (f loader) loadAliases(key []string, v any) error {
	f.into.Aliases = map[string]string{}
	return f.each(key, v, func(key []string, name string, v any) error {
		if err := f.checkMisplaced(key, v); err != nil {
			return err
		}
		model, _ := v.(string)
		model = strings.TrimSpace(model)
		if model == "" {
			return f.errorf(key, `alias %q must name a model, as in "fast" = "gemini-3.8-flash"; quote a name that has a dot`, name)
		}
		f.into.Aliases[name] = model
		return nil
	})
}

// checkMisplaced names a setting that became an alias by being written below
// [aliases]. It fails unless the line could be meant as an alias and loses no
// restriction or dry run.
func (f loader) checkMisplaced(key []string, v any) error {
	name := key[len(key)-1]
	meant := New()
	if f.into.find(name) == nil || (loader{f.file, meant, f.env}).loadKey(key, v, &source{Source: Profile}) != nil {
		return nil //nolint:nilerr // A value that the setting refuses is an alias.
	}
	misplaced := f.errorf(key, "%s is a setting, but below [aliases] it is a model's alias; move it above the first [table]", name)
	if DryRun.In(meant) != "off" {
		DryRun.Set(f.into, DryRun.In(meant)) // Some commands outlive the error.
	}
	_, isText := v.(string)
	if !isText || f.into.find(name).canRestrict() || DryRun.In(meant) != "off" {
		return misplaced
	}
	f.into.Warnings = append(f.into.Warnings, misplaced.Error())
	return nil
}

func (f loader) loadPrices(key []string, v any) error {
	f.into.Prices = map[string]Price{}
	return f.each(key, v, func(key []string, model string, v any) error {
		var price Price
		fields := map[string]**float64{"input": &price.Input, "output": &price.Output, "cache-read": &price.CacheRead, "cache-write": &price.CacheWrite}
		err := f.each(key, v, func(key []string, name string, v any) error {
			if _, nested := v.(table); nested {
				return f.errorf(key, `a model name with a dot needs quotes: [prices."%s.%s"]`, model, name)
			}
			if fields[name] == nil {
				known := slices.Sorted(maps.Keys(fields))
				return f.errorf(key, "unknown key %q%s (valid: %s)", name, text.DidYouMean(name, known), strings.Join(known, ", "))
			}
			n, err := strconv.ParseFloat(fmt.Sprint(v), 64)
			if err != nil || n < 0 || math.IsNaN(n) || math.IsInf(n, 0) {
				return f.errorf(key, "%s: %v is no price; give the cost of a million tokens, as in 1.25", name, v)
			}
			*fields[name] = &n
			return nil
		})
		f.into.Prices[model] = price
		return err
	})
}
