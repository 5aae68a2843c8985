package settings

import (
	"errors"
	"fmt"
	"hash/fnv"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
)

func loosestFirst(order ...string) func(own, other string) bool {
	// No value is as loose as the first.
	return func(own, other string) bool { return max(slices.Index(order, own), 0) >= slices.Index(order, other) }
}

func deniesAll(own, other []string) bool { return within(other, own) }

func addsNoTool(own, other []string) bool { return other == nil || (own != nil && within(own, other)) }

func sameCommand(own, other string) bool { return own == other }

// keepsCodeOut ranks refuse and avoid alike: neither runs a workspace's code.
func keepsCodeOut(own, other string) bool {
	return other == "" || other == "run" || own == "refuse" || own == "avoid"
}

func within(some, all []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}

// Restricts reports whether the setting's value narrows what agy may do.
func (s Setting) Restricts() bool {
	return s.keeps != nil && !s.keeps(defaults[s.index].value, s.value)
}

// Restrictions lists the settings in force that narrow what agy may do.
func (s *Settings) Restrictions() (active []Setting) {
	for _, setting := range s.table {
		if setting.Restricts() {
			active = append(active, setting)
		}
	}
	return active
}

// canRestrict reports whether a restriction may be lost if the setting is.
func (d *Declaration) canRestrict() bool { return d.keeps != nil || d.mayRestrict }

// checkNotEmpty refuses what an unset shell variable leaves of a restriction.
func (d *Declaration) checkNotEmpty(value string) error {
	if d.refusesEmpty && strings.Trim(value, ", \t\r\n") == "" {
		return errors.New("the value is empty, and would restrict nothing; give one, or leave the setting out")
	}
	return nil
}

// checkProfileFlag refuses an empty --profile if a profile with restrictions may have been meant.
func (f *file) checkProfileFlag(name string) error {
	for _, profile := range f.profiles() {
		keys, _ := profile.(table)
		if name == "" && slices.ContainsFunc(defaults, func(setting Setting) bool { return setting.canRestrict() && keys[setting.Name] != nil }) {
			return fmt.Errorf("--profile is empty, and a profile in %s has restrictions; name one, or leave the flag out", f.path)
		}
	}
	return nil
}

// restrictionIn returns the name of the restricting flag that word spells, or "".
func (s *Settings) restrictionIn(word string) string {
	args, own := agy.Parse([]string{word}, s.Arity)
	for _, f := range own {
		if s.find(f.Name).canRestrict() {
			return f.Name
		}
	}
	for _, f := range args.Flags {
		if slices.Contains([]string{"sandbox", "mode", "settings", "approval-mode"}, f.Name) {
			return f.Name
		}
	}
	return ""
}

// CheckSwallowed refuses a flag that has taken a restriction for its value, as in
// --session $UNSET --permissions=read-only.
func (s *Settings) CheckSwallowed(flags []agy.Flag) error {
	for _, f := range flags {
		name := s.restrictionIn(f.Value)
		apart := name != "" && len((&agy.Args{Flags: []agy.Flag{f}}).Argv()) == 2
		// A prompt may be about flags, and -p before one of agy's is taken for a switch.
		isPrompt := f.Name == "print" || f.Name == "prompt-interactive"
		if apart && (!isPrompt || (s.find(name) != nil && !strings.ContainsAny(f.Value, " \n"))) {
			return exit.Usage.Errorf("%s has taken --%s for its value; give it one, or write %[1]s=VALUE", f.Spelling(), name)
		}
	}
	return nil
}

// CheckUnread refuses one of the wrapper's restrictions among the words after the flags.
func (s *Settings) CheckUnread(rest []string) error {
	for _, word := range rest {
		name := s.restrictionIn(word)
		if s.find(name) != nil {
			return exit.Usage.Errorf("--%s is not read after %.40q; move it before that", name, rest[0])
		}
	}
	return nil
}

// Inherited returns the settings that the variables alone make. Inside a run of agy, those
// are the restrictions of that run.
func Inherited(env environ.Env) *Settings {
	s := New()
	_ = s.loadVariables(env, false) // Load reports what is wrong.
	return s
}

// Keeps reports whether s restricts at least as much as other, a restriction of another run.
func (s *Settings) Keeps(other Setting) bool { return other.keeps(other.Of(s).value, other.value) }

// AsStrict reports whether the value own of a restriction permits no more than other.
func (k Key[T]) AsStrict(own, other T) bool { return k.keeps(own, other) }

// KeepStricter gives s each restriction of other that its own flags have loosened.
func (s *Settings) KeepStricter(other *Settings) {
	for _, theirs := range other.Restrictions() {
		switch own := theirs.Of(s); {
		case s.Keeps(theirs):
		case theirs.Declaration == OnlyTools.Declaration:
			OnlyTools.Set(s, slices.DeleteFunc(OnlyTools.In(s), func(tool string) bool { return !slices.Contains(OnlyTools.In(other), tool) }))
		default:
			_ = own.take(theirs.text(), &source{Source: Variable}) // other has taken this value.
			own.Origin = theirs.Origin
		}
	}
}

// RestrictionsSum returns a word that differs if the restrictions or the config file do.
func (s *Settings) RestrictionsSum() string {
	h := fnv.New64a()
	_, _ = fmt.Fprintf(h, "%q", s.File)
	for _, setting := range s.Restrictions() {
		_, _ = fmt.Fprintf(h, "%s=%q", setting.Name, setting.text())
	}
	return strconv.FormatUint(h.Sum64(), 16)
}

// LostFrom returns the name of a restriction that a shell script gives the wrapper and that
// s does not keep, or "". A value that only the shell can work out is met by any.
func (s *Settings) LostFrom(script string) string {
	code := regexp.MustCompile(`(?m)(^|\s)#.*$`).ReplaceAllString(script, "")
	words := regexp.MustCompile(`(?:'[^'\n]*'|"[^"\n]*"|[^\s;])+`).FindAllString(code, -1)
	quoted := regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
	for i, word := range words {
		words[i] = quoted.ReplaceAllString(word, "$1$2")
	}
	for i, word := range words {
		variable, value, attached := strings.Cut(word, "=")
		name, isVariable := keyOf(variable)
		from := &source{Source: Variable}
		if !isVariable || !attached {
			name, from.Source = s.restrictionIn(word), Flag
		}
		if !attached && i+1 < len(words) {
			value = words[i+1]
		}
		setting := s.find(name)
		if setting != nil && setting.canRestrict() && !s.keepsWord(name, value, from) {
			return name
		}
	}
	return ""
}

// keepsWord is Keeps for a setting whose value is a word of a shell script.
func (s *Settings) keepsWord(name, value string, from *source) bool {
	if strings.ContainsAny(value, "$`\\") {
		return s.find(name).Given(s)
	}
	wanted := New().find(name)
	if err := wanted.set(value, from, name); err != nil {
		return value == "" && from.Source == Variable
	}
	if name == ProfileName.Name {
		return ProfileName.In(s) == value
	}
	return !wanted.Restricts() || s.Keeps(*wanted)
}
