package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/text"
)

const prefix = "AGY_WRAP_"

// Variables that are not named after a setting.
const (
	ConfigVariable = prefix + "CONFIG"
	// HostMCPVariable is Gemini CLI's, which OpenClaw sets for its backends.
	HostMCPVariable = "GEMINI_CLI_SYSTEM_SETTINGS_PATH"
	// These are the OpenClaw provider's.
	RealCommandVariable = "OPENCLAW_ANTIGRAVITY_REAL_COMMAND"
	ExposeToolsVariable = "OPENCLAW_ANTIGRAVITY_EXPOSE_TOOLS"
	ToolCapVariable     = "OPENCLAW_ANTIGRAVITY_EXACT_TOOL_CAP"
)

// A Source is a kind of place where a setting is given, weakest first.
type Source int

// The sources.
const (
	Default Source = iota
	File
	Profile
	Variable
	Flag
)

func (s Source) String() string {
	return [...]string{"default", "config", "profile", "variable", "flag"}[s]
}

// An Origin is where a value came from.
type Origin struct {
	Source Source
	// Name is the flag or the variable.
	Name string

	file *file
	key  []string
}

// Where names the flag, the variable, or the file and line.
func (o Origin) Where() string {
	if o.file != nil {
		return o.file.where(o.key)
	}
	return o.Name
}

// A source is one layer of settings while it is read.
type source struct {
	Source
	env environ.Env
	dir string // what relative paths start from; "" for the working directory
}

func (s *source) resolve(path string) string {
	path = s.env.ExpandHome(path)
	if s.dir != "" && path != "" && !filepath.IsAbs(path) {
		return filepath.Join(s.dir, path)
	}
	return path
}

// Load reads the config file, its chosen profile, the variables and the flags,
// each overriding the one before. It goes on after an error and returns the
// first, so that a probe can still find agy.
func (s *Settings) Load(flags []agy.Flag, env environ.Env) error {
	f, err := readFile(env)
	if f != nil {
		s.File = f.path
		err = loader{f, s, env}.loadFile()
	}
	profile := cmp.Or(env.Get(ProfileName.Variable()), ProfileName.In(s))
	for _, flag := range flags {
		if flag.Name == ProfileName.Name {
			profile = flag.Value
			err = cmp.Or(err, f.checkProfileFlag(profile))
		}
	}
	err = cmp.Or(err, loader{f, s, env}.loadProfile(profile), s.loadVariables(env, runtime.GOOS == "windows"))
	s.BadFlag = exit.Usage.Wrap(s.loadFlags(flags, env))
	return cmp.Or(exit.Usage.Wrap(err), s.BadFlag)
}

func (s *Settings) loadFlags(flags []agy.Flag, env environ.Env) error {
	from := &source{Source: Flag, env: env}
	var first error
	for _, flag := range flags {
		setting := s.find(flag.Name)
		// An empty value elsewhere undoes a weaker source. These have none.
		if flag.Open || (flag.Value == "" && setting.Scope == FlagOnly && setting.Arg != "") {
			return cmp.Or(first, fmt.Errorf("--%s needs a value: --%[1]s %s", flag.Name, setting.Arg))
		}
		first = cmp.Or(first, s.CheckSwallowed([]agy.Flag{flag}))
		repeated := setting.Origin.Source == Flag && !setting.Repeatable()
		before := *setting
		first = cmp.Or(first, setting.set(flag.Value, from, "--"+flag.Name))
		if flag.Name == Session.Name {
			s.NamelessSession = flag.Value == "" && before.value == setting.value
		}
		if repeated && before.value != setting.value {
			s.Repeats = append(s.Repeats, fmt.Sprintf("--%s takes one value, so %s gives way to %s", flag.Name, before.quoted(), setting.quoted()))
		}
	}
	return first
}

// quoted returns the value for a message. Any value may hold a token.
func (s Setting) quoted() string {
	if s.hide == nil {
		return strconv.Quote(text.HideSecrets(fmt.Sprint(s.Value())))
	}
	return fmt.Sprintf("%q", s.Shown())
}

func (s *Setting) set(value string, from *source, name string) error {
	if err := cmp.Or(s.checkNotEmpty(value), s.take(value, from)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	s.Origin = Origin{Source: from.Source, Name: name}
	return nil
}

// loadVariables reads names in any case if the system does, which anyCase says.
func (s *Settings) loadVariables(env environ.Env, anyCase bool) error {
	from := &source{Source: Variable, env: env}
	var first error
	if path := env.Get(HostMCPVariable); path != "" && !MCPConfig.Given(s) {
		MCPConfig.Set(s, []string{path})
		MCPConfig.Of(s).Origin = Origin{Source: Variable, Name: HostMCPVariable}
	}
	if path := env.Get(RealCommandVariable); strings.TrimSpace(path) != "" {
		first = Agy.Of(s).set(path, from, RealCommandVariable)
	}
	if env.Get(ExposeToolsVariable) == "false" {
		first = cmp.Or(first, MCPMode.Of(s).set("off", from, ExposeToolsVariable))
	}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		key, ours := keyOf(name)
		if !ours {
			continue
		}
		setting := s.find(key)
		switch {
		case setting == nil || (!anyCase && !strings.HasPrefix(name, prefix)):
			first = cmp.Or(first, s.noteTypo(name, key, value))
		case setting.Scope == FlagOnly:
			s.Warnings = append(s.Warnings, fmt.Sprintf("%s is ignored; give --%s as a flag", name, setting.Name))
		// An empty variable is an unset one, except where that would lift a cap.
		case value != "" || setting.emptyRestricts || setting.parsesEmpty:
			first = cmp.Or(first, setting.set(value, from, name))
		}
	}
	return first
}

// keyOf returns the setting's name in a variable's, if that has the prefix in any case.
func keyOf(variable string) (key string, ours bool) {
	if len(variable) <= len(prefix) || !strings.EqualFold(variable[:len(prefix)], prefix) {
		return "", false
	}
	return strings.ToLower(strings.ReplaceAll(variable[len(prefix):], "_", "-")), true
}

// noteTypo warns of a misspelt variable, or returns an error if a restriction would be
// lost with it. It lets other unknown names pass: they may be a later release's.
func (s *Settings) noteTypo(variable, key, value string) error {
	near := s.find(text.Nearest(key, s.Names()))
	if key == "config" || near == nil || !text.Typo(key, near.Name) {
		return nil
	}
	err := fmt.Errorf("%s is no setting; did you mean %s?", variable, near.Variable())
	if near.canRestrict() && (value != "" || near.emptyRestricts) {
		return err
	}
	s.Warnings = append(s.Warnings, err.Error())
	return nil
}

// Names lists the settings' names in the order of help.
func (s *Settings) Names() []string {
	names := make([]string, len(s.table))
	for i, setting := range s.table {
		names[i] = setting.Name
	}
	return names
}

// ForNested returns env for agy, whose commands may call the wrapper again.
// What describes this one run goes. Restrictions stay, however they were
// given, and so do the paths of the binary and the config, and the levels that
// the context guard's hook reads.
func (s *Settings) ForNested(env environ.Env) environ.Env {
	gone := []string{HostMCPVariable, "OPENCLAW_CLI"}
	for _, entry := range env {
		name := environ.Name(entry)
		key, ours := keyOf(name)
		if ours && s.find(key) != nil {
			gone = append(gone, prefix+name[len(prefix):])
		}
	}
	env = env.Without(gone...)
	if env.Get(ConfigVariable) != "" && s.File != "" {
		env = env.With(ConfigVariable, s.File)
	}
	kept := s.Restrictions()
	choosesProfile := ProfileName.Origin(s).Source > File && s.File != ""
	for _, setting := range s.table {
		if (setting.inherited && setting.Origin.Source > File) || (setting.readByHook && choosesProfile) {
			kept = append(kept, setting)
		}
	}
	for _, setting := range kept {
		env = env.With(setting.Variable(), setting.text())
	}
	return env
}

// text returns the value as its variable would hold it.
func (s Setting) text() string {
	switch v := s.value.(type) {
	case []string:
		if s.items == names {
			return strings.Join(v, ",")
		}
		data, _ := json.Marshal(v) // Strings always encode.
		return string(data)
	case string:
		// A nested call may start in another folder.
		if s.Declaration == Agy.Declaration && filepath.Base(v) != v {
			if abs, err := filepath.Abs(v); err == nil {
				return abs
			}
		}
	}
	return fmt.Sprint(s.Value())
}
