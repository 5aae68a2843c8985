// Package ask is the front of a run for people: it turns the words of the ask
// command into one checked turn, and shows or stores that turn's answer.
package ask

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

// A Line is the command line of ask.
type Line struct {
	// Args are agy's flags, and Flags the wrapper's.
	Args     *agy.Args
	Flags    []agy.Flag
	Question prompt.Question
	// Schema and Output are paths, or "".
	Schema, Output string
	// JSON, Extract and SkipExisting are the switches of those names.
	JSON, Extract, SkipExisting bool

	// jobSchema is [settings.Job.Schema].
	jobSchema string
}

// ownSwitch returns the field for one of ask's own switches, or nil.
func (l *Line) ownSwitch(name string) *bool {
	switch name {
	case "json":
		return &l.JSON
	case "x", "extract":
		return &l.Extract
	case "skip-existing":
		return &l.SkipExisting
	}
	return nil
}

// ownName returns the long name of one of ask's own flags, or "".
func ownName(name string) string {
	switch name {
	case "m":
		return "model"
	case "s", "system":
		return "system"
	case "f", "file":
		return "file"
	case "o", "output":
		return "output"
	case "schema":
		return name
	}
	return ""
}

// Owns reports whether a flag, named without dashes, is one of ask's own.
func Owns(name string) bool { return ownName(name) != "" || new(Line).ownSwitch(name) != nil }

// Parse reads argv, which lacks the word ask. Flags may stand anywhere before "--".
// It reads on after an error, so that l says how that is to be reported.
func Parse(argv []string) (l Line, first error) {
	s := settings.New()
	arity := func(name string) agy.Arity {
		switch {
		case ownName(name) != "":
			return agy.Valued
		case l.ownSwitch(name) != nil:
			return agy.Switch
		}
		return s.Arity(name)
	}
	l.Args = new(agy.Args)
	var words []string
	for len(argv) > 0 && argv[0] != "--" {
		if !looksLikeFlag(argv[0]) {
			words, argv = append(words, argv[0]), argv[1:]
			continue
		}
		f, isAgys, rest := agy.CutFlag(argv, arity)
		// With its value attached, a flag of a newer agy cannot take a word away.
		if !f.Known && !strings.Contains(argv[0], "=") && first == nil {
			first = unknownFlag(f, s)
		}
		first = cmp.Or(first, l.take(f, isAgys))
		var err error
		argv, err = l.takeMoreFiles(f, rest)
		first = cmp.Or(first, err)
	}
	if len(argv) > 0 {
		words = append(words, argv[1:]...)
	}
	l.Question.Words = strings.Join(words, " ")
	return l, first
}

// takeMoreFiles gives f the files that follow its value, as a shell's pattern leaves them.
// It returns the rest of argv.
func (l *Line) takeMoreFiles(f agy.Flag, argv []string) ([]string, error) {
	if !slices.Contains([]string{"f", "file", "image", "prompt-file", "system-file"}, f.Name) {
		return argv, nil
	}
	n := countFiles(argv)
	for _, path := range argv[:n] {
		switch f.Name {
		case "f", "file":
			l.Question.Files = append(l.Question.Files, path)
		case "image":
			more, _, _ := agy.CutFlag([]string{"--image", path}, settings.New().Arity)
			l.Flags = append(l.Flags, more)
		default:
			return argv[n:], fmt.Errorf("%s takes one file, but %q follows it; attach that with -f, or put -- before the question", f.Spelling(), path)
		}
	}
	return argv[n:], nil
}

// countFiles returns how many of the first words name files or folders. The last of those
// may instead open a question that lacks quotes, as in "test this" beside a folder test.
func countFiles(words []string) (n int) {
	for ; n < len(words) && words[n] != "--" && !looksLikeFlag(words[n]); n++ {
		if _, err := os.Lstat(words[n]); err != nil {
			break
		}
	}
	unquoted := n < len(words) && !strings.HasPrefix(words[n], "-") && !strings.ContainsFunc(words[n], unicode.IsSpace)
	if n > 0 && unquoted && !strings.ContainsAny(words[n-1], `./\`) {
		n--
	}
	return n
}

// looksLikeFlag is false for words such as "-5" and "- one item".
func looksLikeFlag(word string) bool {
	flag, _, _ := strings.Cut(word, "=")
	name := strings.TrimPrefix(strings.TrimPrefix(flag, "-"), "-")
	return name != flag && strings.IndexFunc(name, unicode.IsLetter) == 0 && !strings.ContainsFunc(name, unicode.IsSpace)
}

func unknownFlag(f agy.Flag, s *settings.Settings) error {
	names := []string{"--system", "--file", "--schema", "--output", "--json", "--extract", "--skip-existing"}
	for _, setting := range s.All() {
		names = append(names, "--"+setting.Name)
	}
	for _, flag := range agy.Flags() {
		if !flag.Hidden {
			names = append(names, "--"+flag.Name)
		}
	}
	hint := text.DidYouMean("--"+f.Name, names)
	if hint == "" {
		hint = "; if it is a word of the question, put -- before it"
	}
	return fmt.Errorf("unknown flag %s%s", f.Spelling(), hint)
}

func (l *Line) take(f agy.Flag, isAgys bool) error {
	own := ownName(f.Name)
	switch {
	case refusal(f) != "":
		return fmt.Errorf("%s does not go with ask; %s", f.Spelling(), refusal(f))
	case f.Open || (own != "" && strings.TrimSpace(f.Value) == ""):
		return errors.New(f.Spelling() + " needs a value")
	case isAgys:
		l.Args.Flags = append(l.Args.Flags, f)
	case l.ownSwitch(f.Name) != nil:
		on, err := strconv.ParseBool(f.Value)
		if err != nil {
			return fmt.Errorf("%s is a switch, and %q is neither true nor false", f.Spelling(), f.Value)
		}
		*l.ownSwitch(f.Name) = on
	case own == "":
		l.Flags = append(l.Flags, f)
	case own == "model":
		l.Args.Set(own, f.Value)
	case own == "file":
		l.Question.Files = append(l.Question.Files, f.Value)
	default:
		to := map[string]*string{"system": &l.Question.System, "schema": &l.Schema, "output": &l.Output}[own]
		if *to != "" {
			return errors.New(f.Spelling() + " takes one value, but is given twice")
		}
		*to = f.Value
	}
	return nil
}

// Refuses reports whether a flag, such as "-p", does not go with ask.
func Refuses(flag string) bool {
	f, _, _ := agy.CutFlag([]string{flag}, settings.New().Arity)
	return refusal(f) != ""
}

// refusal says what to do in place of a flag that would make another kind of run,
// or other output. It returns "" for any other.
func refusal(f agy.Flag) string {
	switch f.Name {
	case "print":
		return "give the question as words"
	case "json-schema":
		return "use --schema FILE"
	case "output-format", "dialect":
		return "it prints only the answer, so use --json, --schema FILE, or agy-wrap --check -p"
	case "prompt-interactive", "input-format", "version", "remote-control":
		return "it is one turn, so leave out one of them"
	case "check":
		on, _ := strconv.ParseBool(f.Value)
		if !on {
			return "its turn is always checked"
		}
	}
	return ""
}

// Run returns the arguments of the run that answers l, and the wrapper's flags for
// it. streams says that the model's text is shown as it comes, and schema may be nil.
func (l Line) Run(streams bool, schema *Schema) (*agy.Args, []agy.Flag) {
	// The plan fills in the prompt. Attached to its flag, it may start with a dash.
	argv := []string{"--print=", "--check", "--dialect=agy"}
	if !streams {
		// This tells the plan that an attempt's text has not reached anyone.
		argv = append(argv, "--output-format", "json")
	}
	if schema != nil {
		argv = append(argv, "--json-schema", schema.compact)
	}
	args, flags := agy.Parse(argv, settings.New().Arity)
	args.Flags = slices.Concat(l.Args.Flags, args.Flags)
	return args, slices.Concat(l.Flags, flags)
}
