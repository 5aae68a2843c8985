package agy

import (
	"slices"
	"strconv"
	"strings"
)

// A Flag is one flag on a command line.
type Flag struct {
	// Name has no dashes, and is the main name where an alias was written.
	Name string
	// Value is "true" for a switch without one.
	Value string
	// Known says whether the flag is agy's or the wrapper's.
	Known bool
	// Open says that a value may be missing, so that the flag could swallow
	// whatever is put after it.
	Open bool

	words []string // as written
}

// Spelling returns the flag's name as it was written, dashes included.
func (f Flag) Spelling() string {
	name, _, _ := strings.Cut(f.words[0], "=")
	return name
}

// InDoubt reports whether the flag is unknown and has no "=", so that agy may or may not
// take the next word for its value.
func (f Flag) InDoubt() bool { return !f.Known && !strings.Contains(f.words[0], "=") }

// Args is agy's command line. What is not changed comes out byte for byte and
// in order. Its methods take main names: "print" stands for -p and --prompt.
type Args struct {
	Flags []Flag
	// Rest starts at the first positional, where agy stops reading flags.
	Rest []string
}

// Parse reads a command line by the rules of Go's flag package, as agy does.
// Flags to which own gives an arity are the wrapper's: they are returned apart.
func Parse(argv []string, own func(name string) Arity) (args *Args, ownFlags []Flag) {
	args = &Args{}
	for len(argv) > 0 {
		f, isAgys, rest := CutFlag(argv, own)
		if len(rest) == len(argv) {
			break
		}
		if isAgys {
			args.Flags = append(args.Flags, f)
		} else {
			ownFlags = append(ownFlags, f)
		}
		argv = rest
	}
	args.Rest = argv
	return args, ownFlags
}

// CutFlag is [Parse] for the first flag of argv, which must not be empty. rest is all
// of argv if that starts with no flag.
func CutFlag(argv []string, own func(name string) Arity) (f Flag, isAgys bool, rest []string) {
	name, value, attached, ok := splitFlag(argv[0])
	if !ok {
		return Flag{}, false, argv
	}
	name, arity := lookup(name)
	isAgys = true
	if arity == Unknown && own != nil {
		arity = own(name)
		isAgys = arity == Unknown
	}
	f = Flag{Name: name, Value: value, Known: arity != Unknown}
	n := 1
	switch {
	case attached:
	case arity == Switch:
		f.Value = "true"
	case len(argv) > 1 && (arity == Valued || couldBeValue(argv[1])):
		f.Value, n = argv[1], 2
	default:
		f.Open = true
	}
	f.words = argv[:n:n]
	return f, isAgys, argv[n:]
}

func splitFlag(word string) (name, value string, attached, ok bool) {
	if len(word) < 2 || word[0] != '-' || word == "--" {
		return "", "", false, false
	}
	name, value, attached = strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
	return name, value, attached, true
}

// couldBeValue decides about the word after a flag from a newer agy. A stray
// positional would be a usage error, so a value is the reading that works.
func couldBeValue(word string) bool {
	return (word == "-" || !strings.HasPrefix(word, "-")) && !slices.Contains(Subcommands(), word)
}

// Clone returns a copy that can be changed on its own.
func (a *Args) Clone() *Args { return &Args{slices.Clone(a.Flags), slices.Clone(a.Rest)} }

// Argv returns the command line.
func (a *Args) Argv() []string {
	argv := make([]string, 0, 2*len(a.Flags)+len(a.Rest))
	for _, f := range a.Flags {
		argv = append(argv, f.words...)
	}
	return append(argv, a.Rest...)
}

// Subcommand returns the first positional, or "".
func (a *Args) Subcommand() string {
	if len(a.Rest) == 0 {
		return ""
	}
	return a.Rest[0]
}

func (a *Args) last(name string) *Flag {
	for i, f := range slices.Backward(a.Flags) {
		if f.Name == name && !f.Open {
			return &a.Flags[i]
		}
	}
	return nil
}

// Lookup returns the value that counts for a flag, which is the last.
func (a *Args) Lookup(name string) (string, bool) {
	if f := a.last(name); f != nil {
		return f.Value, true
	}
	return "", false
}

// Get returns the value that counts for a flag, or "".
func (a *Args) Get(name string) string {
	value, _ := a.Lookup(name)
	return value
}

// PromptIsFlag reports whether -p has swallowed one of agy's flags, as it does
// for a caller who takes it for a switch.
func (a *Args) PromptIsFlag() bool {
	f := a.last("print")
	return f != nil && len(f.words) == 2 && IsFlag(f.Value)
}

// IsFlag reports whether a prompt is just one of agy's flags, which agy refuses as an argument.
func IsFlag(prompt string) bool {
	name, _, _, ok := splitFlag(prompt)
	_, arity := lookup(name)
	return ok && arity != Unknown && !strings.ContainsAny(prompt, " \n")
}

// On reports whether a switch is on.
func (a *Args) On(name string) bool {
	on, _ := strconv.ParseBool(a.Get(name))
	return on
}

// All returns every value of a repeatable flag.
func (a *Args) All(name string) []string {
	var values []string
	for _, f := range a.Flags {
		if f.Name == name && !f.Open {
			values = append(values, f.Value)
		}
	}
	return values
}

// Set gives a flag a value, in the place and spelling that it has, or adds it.
func (a *Args) Set(name, value string) {
	if f := a.last(name); f != nil {
		f.set(value)
	} else {
		a.Add(name, value)
	}
}

// Map gives each flag that has a value the one that change returns.
func (a *Args) Map(change func(Flag) string) {
	for i, f := range a.Flags {
		if !f.Open {
			a.Flags[i].set(change(f))
		}
	}
}

// AttachUnknown writes the value of each unknown flag behind "=". If the flag is a switch,
// agy then refuses the word, and does not run it as a subcommand. It returns those flags.
func (a *Args) AttachUnknown() (spellings []string) {
	for i, f := range a.Flags {
		if f.InDoubt() && !f.Open {
			a.Flags[i].words = []string{f.Spelling() + "=" + f.Value}
			spellings = append(spellings, f.Spelling())
		}
	}
	return spellings
}

func (f *Flag) set(value string) {
	switch {
	case value == f.Value:
	case len(f.words) == 2:
		f.Value, f.words = value, []string{f.words[0], value}
	default:
		f.Value, f.words = value, []string{f.Spelling() + "=" + value}
	}
}

// Add adds a flag with a value after the others.
func (a *Args) Add(name, value string) {
	a.insert(Flag{Name: name, Value: value, Known: true, words: []string{"--" + name, value}})
}

// Enable turns a switch on, unless it is.
func (a *Args) Enable(name string) {
	if !a.On(name) {
		a.Remove(name)
		a.insert(Flag{Name: name, Value: "true", Known: true, words: []string{"--" + name}})
	}
}

func (a *Args) insert(f Flag) {
	at := len(a.Flags)
	for at > 0 && a.Flags[at-1].Open {
		at--
	}
	a.Flags = slices.Insert(a.Flags, at, f)
}

// Remove takes out every use of the named flags and reports whether there was
// one. A flag that lacks its value stays, for agy to refuse.
func (a *Args) Remove(names ...string) bool {
	before := len(a.Flags)
	a.Flags = slices.DeleteFunc(a.Flags, func(f Flag) bool { return !f.Open && slices.Contains(names, f.Name) })
	return len(a.Flags) < before
}

// Drop takes out the flags that are written like f.
func (a *Args) Drop(f Flag) {
	a.Flags = slices.DeleteFunc(a.Flags, func(g Flag) bool { return slices.Equal(g.words, f.words) })
}
