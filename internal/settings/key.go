package settings

import (
	"cmp"
	"strings"
)

// A Scope says where a setting may be given.
type Scope int

// Most settings may be given anywhere.
const (
	Anywhere Scope = iota
	FlagOnly
	// NotTopLevel is for a value that makes no sense for every run.
	NotTopLevel
)

// Commands is a set of the wrapper's commands. A setting is for runs, and so for ask and
// serve's delegations, and for the commands that report on settings. This names the exceptions.
type Commands uint

// The commands that a declaration can name.
const (
	ForHelp Commands = 1 << iota
	// ForProbes names the commands that ask agy something outside a run.
	ForProbes
	ForSetupOpenClaw
	// ForLevels names the commands that install or show the context guard's levels.
	ForLevels
	ForStatus
	// ForOneSession names the commands that read one conversation.
	ForOneSession
	NotForAsk
	NotForDelegations
)

// A Declaration describes the flag --Name, the variable [Declaration.Variable] and the
// config key Name.
type Declaration struct {
	Name string
	// Arg stands for the value in help. It is "" for a switch.
	Arg     string
	Choices []string
	// Default is the default as help gives it. Left out, it is initial.
	Default string
	Help    string
	// Group is the heading in help. Left out, it is that of the declaration before.
	Group string
	Scope Scope
	// Needs is the step without which the setting has no effect.
	Needs    Step
	Commands Commands

	// initial is the value where nothing gives one, as a user would write it. A switch's is off if left out.
	initial string
	// onOpenClaw replaces initial on an OpenClaw turn. Elsewhere long coding runs would
	// outgrow it.
	onOpenClaw string
	// idle is the choice that asks for nothing, or "".
	idle string
	// ifInvalid is the value after one that does not parse: commands that outlive a bad
	// setting must not act on a misspelt one.
	ifInvalid any
	// items is what a list holds.
	items itemKind
	// addsUp keeps the items that a weaker source gave: a flag that adds one deny rule
	// must not lift the others.
	addsUp bool
	// An empty variable is an unset one, unless emptyRestricts says that the setting is at
	// its strictest then, or parsesEmpty that the parser is to refuse it.
	emptyRestricts, parsesEmpty bool
	// refusesEmpty is for a restriction of which an unset shell variable would leave nothing.
	refusesEmpty bool
	// Besides the restrictions, a nested call gets an inherited setting that a profile, a
	// variable or a flag gave. It gets one that is readByHook also if the run chose a profile:
	// under the config's own, the context guard's hook could find another value.
	inherited, readByHook bool
	// survivesError has the key read even after an error in the config file.
	survivesError bool
	// mayRestrict marks a setting that is no restriction itself, but can bring one.
	mayRestrict bool
	// hide takes out of a value what could be a token.
	hide func(string) string

	index int
	parse parser[any]
	// keeps is nil unless the setting is a restriction; see [Key.restricts].
	keeps func(own, other any) bool
}

// Variable returns the name of the setting's environment variable.
func (d *Declaration) Variable() string {
	return prefix + strings.ToUpper(strings.ReplaceAll(d.Name, "-", "_"))
}

// Repeatable reports whether the setting is a list.
func (d *Declaration) Repeatable() bool { return d.items != 0 }

// Origin returns where the setting's value in s came from.
func (d *Declaration) Origin(s *Settings) Origin { return d.Of(s).Origin }

// Given reports whether anything gave the setting a value in s.
func (d *Declaration) Given(s *Settings) bool { return d.Origin(s).Source != Default }

// Named returns the setting's name for a message, with where it was given in s.
func (d *Declaration) Named(s *Settings) string {
	origin := d.Origin(s)
	if origin.Source == Flag {
		return "--" + d.Name
	}
	return d.Name + " (" + origin.Where() + ")"
}

// Of returns the setting as it stands in s.
func (d *Declaration) Of(s *Settings) *Setting { return &s.table[d.index] }

// AnyKey is a [Key] of any type.
type AnyKey interface{ Of(*Settings) *Setting }

// A Key is a setting whose values have the type T.
type Key[T any] struct{ *Declaration }

// In returns the setting's value in s.
func (k Key[T]) In(s *Settings) T { return k.Of(s).value.(T) }

// Set changes the setting's value in s, and leaves its origin.
func (k Key[T]) Set(s *Settings, value T) { k.Of(s).value = value }

// restricts declares a restriction. keeps reports whether the value own restricts at least
// as much as other.
func (k Key[T]) restricts(keeps func(own, other T) bool) Key[T] {
	k.keeps = func(own, other any) bool { return keeps(own.(T), other.(T)) }
	return k
}

// Lookup returns the declaration of the named setting, or an empty one.
func Lookup(name string) Declaration {
	if setting := (&Settings{table: defaults}).find(name); setting != nil {
		return *setting.Declaration
	}
	return Declaration{}
}

// defaults holds each declared setting with its initial value.
var defaults = make([]Setting, 0, 64)

func declare[T any](parse parser[T], d Declaration) Key[T] {
	if d.Arg == "" {
		d.initial = cmp.Or(d.initial, "off")
	}
	d.index, d.Default = len(defaults), cmp.Or(d.Default, d.initial)
	if d.Group == "" {
		d.Group = defaults[d.index-1].Group
	}
	d.parse = func(d *Declaration, s string, from *source) (any, error) { return parse(d, s, from) }
	var value T
	if d.initial != "" {
		value, _ = parse(&d, d.initial, nil) // Each is a valid constant.
	}
	defaults = append(defaults, Setting{Declaration: &d, value: value})
	return Key[T]{&d}
}
