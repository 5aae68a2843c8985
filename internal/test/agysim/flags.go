package main

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// flags is a parsed command line.
type flags struct {
	values  map[string]string // by long name; the last wins
	addDirs []string
	command []string // a subcommand and its arguments
}

func (f flags) get(name string) string { return f.values[name] }

func (f flags) has(name string) bool {
	_, ok := f.values[name]
	return ok
}

func (f flags) on(name string) bool {
	on, _ := strconv.ParseBool(f.values[name])
	return on
}

func (f flags) subcommand() string {
	if len(f.command) == 0 {
		return ""
	}
	return f.command[0]
}

func (f flags) streamInput() bool { return f.get("input-format") == "stream-json" }

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

func splitFlag(arg string) (name, value string, attached bool) {
	return strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
}

func lookupFlag(arg string, v version) (flagSpec, bool) {
	if isFlag(arg) {
		name, _, _ := splitFlag(arg)
		for _, spec := range flagSpecs {
			if spec.name == name && v.from(spec.since) {
				return spec, true
			}
		}
	}
	return flagSpec{}, false
}

// parseFlags follows Go's flag package, with the checks that agy adds to it.
func parseFlags(args []string, v version) (flags, error) {
	f := flags{values: map[string]string{}}
	var unknown []string
	for len(args) > 0 && isFlag(args[0]) {
		arg := args[0]
		args = args[1:]
		if arg == "--" {
			return f, unconfirmed(`"--" as the end of the flags`)
		}
		name, value, attached := splitFlag(arg)
		spec, known := lookupFlag(arg, v)
		switch {
		case !known:
			unknown = append(unknown, "-"+name)
			continue
		case attached:
		case spec.kind == boolFlag:
			value = "true"
		case len(args) == 0:
			return f, exitf(2, "flag needs an argument: -%s\n%s", name, usage(v))
		default:
			value, args = args[0], args[1:]
		}
		if err := checkValue(spec, value, v); err != nil {
			return f, err
		}
		long := cmp.Or(spec.aliasOf, spec.name)
		if long == "print" || long == "prompt-interactive" {
			if err := checkPrompt(arg, value, attached, v); err != nil {
				return f, err
			}
		}
		f.values[long] = value
		if long == "add-dir" {
			f.addDirs = append(f.addDirs, value)
		}
	}
	if len(unknown) > 0 {
		return f, exitf(2, "flags provided but not defined: %s\n%s", strings.Join(unknown, " "), usage(v))
	}
	return f, f.takePositionals(args, v)
}

func checkValue(spec flagSpec, value string, v version) error {
	var err error
	switch spec.kind {
	case boolFlag:
		if _, err := strconv.ParseBool(value); err != nil {
			return exitf(2, "invalid boolean value %q for -%s: parse error\n%s", value, spec.name, usage(v))
		}
	case durationFlag:
		_, err = time.ParseDuration(value)
	case intFlag:
		_, err = strconv.Atoi(value)
	}
	if err != nil {
		return exitf(2, "invalid value %q for flag -%s: %v\n%s", value, spec.name, err, usage(v))
	}
	return nil
}

func checkPrompt(flag, prompt string, attached bool, v version) error {
	_, registered := lookupFlag(prompt, v)
	switch {
	case registered && attached && !strings.Contains(prompt, "="):
		return unconfirmed("an attached prompt that is the name of a flag")
	case registered && !attached && v.from("1.1.18"):
		return exitf(2, "Error: %[1]s took %[2]q as its prompt, so the intended prompt was left as an argument and ignored.\n"+
			"Attach the prompt to the flag (%[1]s='your prompt') and move %[2]s elsewhere on the command line.", flag, prompt)
	}
	return nil
}

func (f *flags) takePositionals(args []string, v version) error {
	if len(args) == 0 {
		return nil
	}
	for _, spec := range subcommandSpecs {
		if spec.name == args[0] && v.from(spec.since) {
			f.command = args
			return nil
		}
	}
	if !v.from("1.1.18") || f.on("version") || f.on("help") {
		return nil
	}
	return exitf(2, "Error: unexpected argument %q.\nPrompts are read only from -p/--print, -i/--prompt-interactive, "+
		"or stdin, so this argument would have been ignored.", args[0])
}

// validate checks how the flags go together, and warns as agy does.
func (f flags) validate(v version) error {
	input, format := cmp.Or(f.get("input-format"), "text"), cmp.Or(f.get("output-format"), "text")
	switch {
	case f.has("print") && f.has("prompt-interactive"):
		status := 0
		if v.from("1.3.4") {
			status = 2
		}
		return exitf(status, "%s--print and --prompt-interactive are mutually exclusive", v.fatalPrefix())
	case input != "text" && input != "stream-json":
		return exitf(2, "Error: unknown --input-format %q (want text or stream-json)", input)
	case format != "text" && format != "json" && format != "stream-json":
		return unconfirmed("--output-format " + strconv.Quote(format))
	case f.streamInput() && format != "stream-json":
		return exitf(2, "Error: --input-format stream-json requires --output-format stream-json")
	case f.streamInput() && f.get("print") != "":
		return exitf(2, "Error: --input-format stream-json reads prompts from stdin, so a prompt given on the command line would be ignored")
	case f.get("json-schema") != "" && format == "text":
		return exitf(1, "Error: --json-schema can only be used when --output-format is 'json' or 'stream-json'")
	case f.on("continue") && f.get("conversation") != "":
		return unconfirmed("--continue together with --conversation")
	case f.has("print-timeout") && f.printTimeout(v) == 0 && !v.from("1.2.6"):
		return unconfirmed("--print-timeout 0 before 1.2.6")
	case f.on("remote-agent") && f.has("print"):
		return unconfirmed("--remote-agent together with --print")
	case f.has("gemini_dir") && !filepath.IsAbs(f.get("gemini_dir")):
		return unconfirmed("a relative --gemini_dir")
	case filepath.IsAbs(f.get("app_data_dir")):
		return exitf(1, "Failed to start: must not be absolute")
	}
	modes := validModes(v)
	if mode := f.get("mode"); mode != "" && !slices.Contains(modes, mode) {
		stderrf("warning: unrecognized --mode value %q (valid: %s)", mode, strings.Join(modes, ", "))
	} else if mode == "plan" && f.on("disable-slash-commands") {
		stderrf("warning: --mode plan has no effect while slash command expansion is disabled.")
	}
	return nil
}

// printTimeout is 0 for no limit.
func (f flags) printTimeout(v version) time.Duration {
	if !f.has("print-timeout") && !v.from("1.2.6") {
		return 5 * time.Minute
	}
	limit, _ := time.ParseDuration(f.get("print-timeout")) // checked while parsing
	return limit
}
