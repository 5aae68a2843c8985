package complete

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"agy-wrap/effort"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/settings"
)

// An offer is what may stand at the cursor.
type offer struct {
	kind    offerKind
	choices []candidate
	// prefix is the "--flag=" that a value is attached to.
	prefix string
}

type offerKind string

const (
	offerWords offerKind = "words"
	offerFiles offerKind = "files"
	offerDirs  offerKind = "dirs"
)

type candidate struct{ word, about string }

func offerOf(words ...string) offer {
	o := offer{kind: offerWords}
	for _, word := range words {
		o.add(word, "")
	}
	return o
}

func (o *offer) add(word, about string) { o.choices = append(o.choices, candidate{word, about}) }

// A commandLine is the words before the cursor.
type commandLine struct {
	Completer
	// args holds agy's arguments, and flags the wrapper's.
	args     *agy.Args
	flags    []agy.Flag
	settings *settings.Settings
}

func (c Completer) parse(words []string) commandLine {
	s := settings.New()
	args, flags := agy.Parse(words, s.Arity)
	_ = s.Load(flags, c.Env) // A line that is being typed is often wrong.
	return commandLine{c, args, flags, s}
}

// offer returns what may be typed as the next word, which starts with current.
func (l commandLine) offer(current string) offer {
	flag, _, attached := strings.Cut(current, "=")
	attached = attached && strings.HasPrefix(flag, "-")
	var o offer
	command := l.args.Subcommand()
	switch {
	case childNamed(l.Commands, command) != nil:
		o = l.offerInCommand(flag, attached)
	case command != "":
		return offerInAgyCommand(l.args.Rest)
	case attached:
		o = l.offerValue(strings.TrimLeft(flag, "-"))
	default:
		o = l.offerAtTop(current)
	}
	if attached {
		o.prefix = flag + "="
	}
	return o
}

func (l commandLine) offerAtTop(current string) offer {
	for _, f := range slices.Concat(l.args.Flags, l.flags) {
		if f.Open {
			return l.offerValue(f.Name)
		}
	}
	o := offerOf()
	if !strings.HasPrefix(current, "-") {
		o = offerCommands(l.Commands)
		for _, name := range agy.Subcommands() {
			o.add(name, "agy's command")
		}
		return o
	}
	for _, setting := range l.settings.All() {
		o.add("--"+setting.Name, setting.Help)
	}
	for _, f := range agy.Flags() {
		for name := range strings.FieldsSeq(f.Name + " " + f.Aliases) {
			if !f.Hidden {
				o.add(strings.Repeat("-", min(len(name), 2))+name, "agy's --"+f.Name)
			}
		}
	}
	return o
}

// offerValue offers the values of one of agy's flags or of a setting.
func (l commandLine) offerValue(flag string) offer {
	switch flag {
	case "model", "default-model":
		return l.offerModels()
	case "effort":
		return offerOf(effort.HostLevels()...)
	case "conversation", "resume", "r", "fork":
		return l.offerConversations()
	case "session":
		return l.offerSessionNames()
	case "profile":
		return offerOf(settings.ProfileNames(l.Env)...)
	case "mode":
		return offerOf("accept-edits", "auto", "plan")
	case "output-format":
		return offerOf("text", "json", "stream-json")
	case "input-format":
		return offerOf("text", "stream-json")
	case "dry-run":
		return offerOf("json")
	case "add-dir", "gemini_dir":
		return offer{kind: offerDirs}
	case "json-schema", "log-file", "settings":
		return offer{kind: offerFiles}
	}
	for _, setting := range l.settings.All() {
		if setting.Name == flag {
			return offerByPlaceholder(setting.Arg, setting.Choices)
		}
	}
	return offerOf()
}

func offerByPlaceholder(placeholder string, choices []string) offer {
	switch strings.ToUpper(placeholder) {
	case "FILE", "PATH", "COMMAND":
		return offer{kind: offerFiles}
	case "DIR", "FOLDER":
		return offer{kind: offerDirs}
	}
	return offerOf(choices...)
}

func (l commandLine) offerModels() offer {
	models := l.Prober(l.args, l.settings).CachedModels().Models
	if len(models) == 0 {
		models = effort.Builtin()
	}
	o := offerOf()
	for _, f := range effort.Families(models, nil) {
		o.add(f.ID, f.Label)
		for _, level := range f.Levels {
			o.add(f.ID+"-"+string(level), f.Label)
		}
		for _, alias := range f.Aliases {
			if _, overridden := l.settings.Aliases[alias]; overridden {
				continue
			}
			o.add(alias, f.ID)
			for _, level := range f.Levels {
				o.add(alias+"-"+string(level), f.ID)
			}
		}
	}
	for _, alias := range slices.Sorted(maps.Keys(l.settings.Aliases)) {
		o.add(alias, l.settings.Aliases[alias])
	}
	return o
}

func offerInAgyCommand(words []string) offer {
	switch strings.Join(words, " ") {
	case "mcp":
		return offerOf("add", "remove", "list", "enable", "disable")
	case "plugin", "plugins":
		return offerOf("list", "import", "install", "uninstall", "enable", "disable", "validate", "link")
	case "remote-control":
		return offerOf("start", "status", "stop")
	case "help":
		return offerOf(agy.Subcommands()...)
	}
	return offer{kind: offerFiles}
}

func offerCommands(node *kong.Node) offer {
	o := offerOf()
	for _, child := range node.Children {
		if !child.Hidden {
			o.add(child.Name, child.Help)
		}
	}
	return o
}

// offerInCommand follows the words through the wrapper's own commands. current
// ends before its "=" if a value is attached.
func (l commandLine) offerInCommand(current string, attached bool) offer {
	node := l.Commands
	positionals := 0
	var open *kong.Flag
	for _, word := range l.args.Rest {
		child := childNamed(node, word)
		switch {
		case open != nil:
			open = nil
		case strings.HasPrefix(word, "-"):
			open = valuedFlag(node, word)
		case child != nil:
			node = child
		default:
			positionals++
		}
	}
	if attached {
		open = valuedFlag(node, current)
	}
	switch {
	case open != nil:
		return l.offerArgument(open.Value, open.PlaceHolder)
	case attached:
		return offerOf()
	case strings.HasPrefix(current, "-"):
		o := offerOf()
		for _, f := range slices.Concat(node.AllFlags(true)...) {
			o.add("--"+f.Name, f.Help)
		}
		return o
	case positionals < len(node.Positional):
		return l.offerArgument(node.Positional[positionals], "")
	}
	return offerCommands(node)
}

// childNamed returns node's subcommand of that name, or nil.
func childNamed(node *kong.Node, name string) *kong.Node {
	for _, child := range node.Children {
		if child.Name == name {
			return child
		}
	}
	return nil
}

// valuedFlag returns the flag that word names if it takes a value, or else nil.
func valuedFlag(node *kong.Node, word string) *kong.Flag {
	for _, f := range slices.Concat(node.AllFlags(false)...) {
		named := word == "--"+f.Name || (f.Short != 0 && word == "-"+string(f.Short))
		if named && !f.IsBool() && !f.IsCounter() {
			return f
		}
	}
	return nil
}

// offerArgument goes by the name of a command's flag or argument.
func (l commandLine) offerArgument(v *kong.Value, placeholder string) offer {
	switch {
	case v.Enum != "":
		return offerOf(v.EnumSlice()...)
	case v.Flag == nil && v.Name == "conversation":
		o := l.offerConversations()
		o.choices = append(o.choices, l.offerSessionNames().choices...)
		o.add("last", "the latest conversation")
		return o
	case v.Flag == nil && v.Name == "name":
		return l.offerSessionNames()
	}
	if o := offerByPlaceholder(cmp.Or(placeholder, v.Name), nil); o.kind != offerWords {
		return o
	}
	return l.offerValue(v.Name)
}
