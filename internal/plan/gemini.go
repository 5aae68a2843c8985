package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/note"
	"agy-wrap/internal/settings"
)

// withGeminiWords returns in as Gemini CLI reads it: flags stand anywhere, --yolo takes only
// true or false, and the other words are the prompt. It reports whether there were such words.
func withGeminiWords(in Invocation) (_ Invocation, found bool, err error) {
	if slices.Contains(agy.Subcommands(), in.Args.Subcommand()) {
		return in, false, nil
	}
	own := settings.New().Arity
	arity := func(name string) agy.Arity {
		if name == "yolo" || name == "y" {
			return agy.Switch
		}
		return own(name)
	}
	args, flags := &agy.Args{}, slices.Clone(in.Flags)
	var words []string
	for argv := in.Args.Argv(); len(argv) > 0; {
		f, _, rest := agy.CutFlag(argv, arity)
		if (f.Name == "yolo" || f.Name == "y") && len(rest) > 0 && (rest[0] == "true" || rest[0] == "false") {
			f, _, rest = agy.CutFlag(argv, nil)
		}
		switch {
		case argv[0] == "--":
			words, rest = append(words, argv[1:]...), nil
		case len(rest) == len(argv):
			words, rest = append(words, argv[0]), argv[1:]
		case own(f.Name) != agy.Unknown:
			flags = append(flags, f)
		default:
			args.Flags = append(args.Flags, f)
		}
		argv = rest
	}
	if len(words) == 0 {
		return in, false, nil
	}
	_, prompted := args.Lookup("print")
	if _, interactive := args.Lookup("prompt-interactive"); prompted || interactive {
		return in, false, errors.New("there are two prompts, a flag's and other words; give one, in quotes")
	}
	// Attached to its flag, the prompt may start with a dash.
	prompt, _ := agy.Parse([]string{"--print=" + strings.Join(words, " ")}, nil)
	args.Flags = append(prompt.Flags, args.Flags...)
	in.Args, in.Flags = args, flags
	return in, true, nil
}

// translateGeminiFlags rewrites the flags of a host that takes agy for Gemini CLI. It
// returns the approval mode, whose limits are for [policy.Decide] to enforce.
func translateGeminiFlags(args *agy.Args, notes *note.List) (mode string, err error) {
	for _, f := range slices.Clone(args.Flags) {
		switch {
		case f.Name == "yolo" || f.Name == "y":
			if on, _ := settings.ParseBool(f.Value); f.Open || on {
				mode = "yolo"
			}
		case f.Name == "approval-mode" && f.Value == "":
			return "", errors.New("--approval-mode needs a value; use default, auto_edit, yolo or plan")
		case f.Open:
			continue
		case f.Name == "approval-mode":
			mode = f.Value
		case f.Name == "m":
			args.Set("model", f.Value)
		case f.Name == "o":
			args.Set("output-format", f.Value)
		case f.Name == "include-directories":
			for dir := range strings.SplitSeq(f.Value, ",") {
				args.Add("add-dir", dir)
			}
		case f.Name == "conversation" && f.Value == "latest":
			args.Enable("continue")
		case f.Name != "sandbox" || f.Value != "none":
			continue
		}
		args.Drop(f)
		notes.Change("translate "+f.Spelling(), "it is Gemini CLI's")
	}
	switch mode {
	case "yolo":
		if args.Get("mode") != "plan" {
			args.Enable(agy.SkipFlag)
		}
	case "auto_edit":
		args.Set("mode", "accept-edits")
	case "plan":
		args.Set("mode", "plan")
	case "", "default":
	default:
		return "", fmt.Errorf("unknown --approval-mode %q; use default, auto_edit, yolo or plan", mode)
	}
	return mode, nil
}
