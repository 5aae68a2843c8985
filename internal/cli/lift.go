package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/cli/complete"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/text"
)

// A lifted is the command line of one of the wrapper's commands, with the settings taken out for kong.
type lifted struct {
	// argv is what kong is to read, and node the command that it names.
	argv []string
	node *kong.Node
	// flags are the settings that stood among it.
	flags []agy.Flag
}

// liftSettings takes the settings out of argv, up to a "--". A command's own flag
// comes before a setting of the same name, and so does that of its default subcommand.
func liftSettings(root *kong.Node, argv []string) (lifted, error) {
	s := settings.New()
	l := lifted{node: root}
	for len(argv) > 0 && argv[0] != "--" {
		word, taken := argv[0], 1
		spelling, _, attached := strings.Cut(word, "=")
		name, isLong := strings.CutPrefix(spelling, "--")
		own := complete.OwnFlag(cmp.Or(l.node.DefaultCmd, l.node), spelling)
		switch {
		case own != nil && !own.IsBool() && !attached:
			taken = min(2, len(argv))
		case own != nil:
		case isLong && s.Arity(name) != agy.Unknown:
			f, _, rest := agy.CutFlag(argv, s.Arity)
			l.flags, argv = append(l.flags, f), rest
			continue
		case isLong:
			return l, fmt.Errorf("unknown flag %s%s", spelling, text.DidYouMean(spelling, flagsFor(l.node, s)))
		case !strings.HasPrefix(word, "-") && len(l.node.Children) > 0:
			child, err := subcommand(l.node, word)
			if err != nil {
				return l, err
			}
			l.node = child
		}
		l.argv, argv = append(l.argv, argv[:taken]...), argv[taken:]
	}
	l.argv = append(l.argv, argv...)
	return l, nil
}

// flagsFor returns the long flags that have an effect on node.
func flagsFor(node *kong.Node, s *settings.Settings) (flags []string) {
	for _, f := range slices.Concat(cmp.Or(node.DefaultCmd, node).AllFlags(false)...) {
		flags = append(flags, "--"+f.Name)
	}
	for _, setting := range s.All() {
		if usesSetting(node, setting.Name) {
			flags = append(flags, "--"+setting.Name)
		}
	}
	return flags
}

func subcommand(node *kong.Node, word string) (*kong.Node, error) {
	var names []string
	for _, child := range node.Children {
		if child.Name == word {
			return child, nil
		}
		names = append(names, child.Name)
	}
	return nil, fmt.Errorf("%s has no command %q%s", node.Name, word, text.DidYouMean(word, names))
}
