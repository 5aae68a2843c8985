// Package complete holds the shell completion scripts, and answers their questions.
package complete

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/agy/probe"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

// Script returns the completion script for bash, zsh or fish.
func Script(shell string) string {
	return map[string]string{"bash": bashScript, "zsh": zshScript, "fish": fishScript}[shell]
}

// The scripts only carry words to and from "agy-wrap __complete SHELL ...", so
// a saved script stays right when the binary changes. They never expand or
// evaluate what it prints: that holds names and titles which others chose.

const bashScript = `# bash completion for agy-wrap
_agy_wrap() {
	local kind= line
	COMPREPLY=()
	while IFS= read -r line; do
		if [[ -z $kind ]]; then kind=$line; else COMPREPLY+=("$line"); fi
	done < <(command agy-wrap __complete bash "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null </dev/null)
	# bash 3 has no compopt, and offers files whenever nothing else fits.
	case $kind in
	words) compopt +o default 2>/dev/null ;;
	dirs) compopt +o default -o dirnames 2>/dev/null ;;
	esac
	return 0
}
complete -o default -F _agy_wrap agy-wrap
`

const zshScript = `#compdef agy-wrap
_agy-wrap() {
	local -a lines
	lines=("${(@f)$(command agy-wrap __complete zsh "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null </dev/null)}")
	[[ $PREFIX == -*=* ]] && compset -P 1 '*='
	case $lines[1] in
	files) _files ;;
	dirs) _files -/ ;;
	*) shift lines; _describe agy-wrap lines ;;
	esac
}
if [[ $funcstack[1] == _agy-wrap ]]; then
	_agy-wrap "$@"
else
	compdef _agy-wrap agy-wrap
fi
`

const fishScript = `# fish completion for agy-wrap
function __agy_wrap_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l token (commandline -ct)
    set -l current (string unescape -- "$token")
    set -l lines (command agy-wrap __complete fish $words "$current" 2>/dev/null </dev/null)
    set -l flag (string match -r -- '^-[^=]*=' "$token")
    set -l path (string replace -r -- '^-[^=]*=' '' "$token")
    switch "$lines[1]"
        case files
            string join -- \n "$flag"(__fish_complete_path "$path")
        case dirs
            string join -- \n "$flag"(__fish_complete_directories "$path")
        case words
            set -e lines[1]
            string join -- \n $lines
    end
end
complete -c agy-wrap -f -a '(__agy_wrap_complete)'
`

// A Completer answers the scripts. It reads caches and agy's files, and never runs
// agy: a Tab must answer at once.
type Completer struct {
	Env environ.Env
	// Commands is the root of the wrapper's own commands.
	Commands *kong.Node
	// Topics are what help takes besides commands.
	Topics []Topic
	// Uses reports whether a setting has an effect on one of them.
	Uses func(command *kong.Node, setting string) bool
	// Prober returns a prober for the agy that these flags and settings choose.
	Prober func(*agy.Args, *settings.Settings) probe.Prober
}

// A Topic is a page of help.
type Topic struct{ Name, About string }

// Answer replies to argv, which starts with the shell's name, and reports whether
// argv is well formed. zsh and fish send the words up to the cursor; bash, whose
// own splitting breaks words at colons, sends the line and the part of it that a
// reply replaces. The answer's first line is the kind of thing to offer, and each
// further one a word, in the form that the shell wants.
func (c Completer) Answer(argv []string) (answer string, ok bool) {
	if len(argv) < 2 || (argv[0] == "bash" && len(argv) != 3) {
		return "", false
	}
	shell, words := argv[0], argv[1:]
	var quote rune
	if shell == "bash" {
		words, quote = splitLine(argv[1])
		if len(words) < 2 {
			return "", true
		}
		words = words[1:]
	}
	current := words[len(words)-1]
	o := c.parse(words[:len(words)-1]).offer(current)

	var out strings.Builder
	out.WriteString(string(o.kind) + "\n")
	for _, choice := range o.choices {
		// No shell can take a line break or an escape sequence as a word.
		if choice.word == "" || text.Line(choice.word) != choice.word {
			continue
		}
		about := text.Line(text.First(strings.Join(strings.Fields(choice.about), " "), 80))
		switch shell {
		case "bash":
			if word := o.prefix + choice.word; strings.HasPrefix(word, current) {
				fmt.Fprintln(&out, bashQuote(word[keptByBash(current, argv[2], quote):], quote))
			}
		case "zsh":
			if about != "" {
				about = ":" + strings.ReplaceAll(about, `\`, `\\`)
			}
			fmt.Fprintln(&out, strings.NewReplacer(`\`, `\\`, ":", `\:`).Replace(choice.word)+about)
		default:
			fmt.Fprintf(&out, "%s%s\t%s\n", o.prefix, choice.word, about)
		}
	}
	return out.String(), true
}

// splitLine splits an unfinished command by the shell's rules of quoting. The
// last word is the one at the cursor, and quote is the one left open there.
func splitLine(line string) (words []string, quote rune) {
	var word strings.Builder
	var begun, escaped bool
	for _, r := range line {
		switch {
		case escaped:
			if quote == '"' && !strings.ContainsRune("\"\\$`", r) {
				word.WriteByte('\\')
			}
			word.WriteRune(r)
			escaped = false
		case r == '\\' && quote != '\'':
			escaped = true
		case r == quote:
			quote = 0
		case quote != 0:
			word.WriteRune(r)
		case r == '\'' || r == '"':
			quote = r
		case r == ' ' || r == '\t' || r == '\n':
			if begun {
				words = append(words, word.String())
			}
			word.Reset()
			begun = false
			continue
		default:
			word.WriteRune(r)
		}
		begun = true
	}
	return append(words, word.String()), quote
}

// keptByBash returns how many bytes of the current word lie before the part,
// still quoted as it was typed, that bash replaces.
func keptByBash(current, replaced string, quote rune) int {
	if quote != 0 {
		replaced = string(quote) + replaced
	}
	words, _ := splitLine(replaced)
	return max(len(current)-len(words[len(words)-1]), 0)
}

// bashQuote makes word safe to insert after the open quote, if there is one.
func bashQuote(word string, quote rune) string {
	switch quote {
	case '\'':
		word = strings.ReplaceAll(word, "'", `'\''`)
	case '"':
		word = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`", "!", `"\!"`).Replace(word)
	default:
		var b strings.Builder
		for _, r := range word {
			if strings.ContainsRune(" !\"#$&'()*;<>?[\\]^`{|}~", r) {
				b.WriteByte('\\')
			}
			b.WriteRune(r)
		}
		return b.String()
	}
	// bash would take a reply's first quote for the open one, and adds the
	// closing one only if the reply does not end in it.
	if strings.HasPrefix(word, string(quote)) {
		word = string(quote) + word
	}
	if strings.HasSuffix(word, string(quote)) {
		word += string(quote)
	}
	return word
}
