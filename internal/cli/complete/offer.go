package complete

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"agy-wrap/catalog"
	"agy-wrap/effort"
	"agy-wrap/internal/agy"
	"agy-wrap/internal/ask"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/thread"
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
		return l.offerAllCommands()
	}
	for _, setting := range l.settings.All() {
		o.add("--"+setting.Name, setting.Help)
	}
	o.addAgyFlags()
	return o
}

func (l commandLine) offerAllCommands() offer {
	o := offerCommands(l.Commands)
	for _, name := range agy.Subcommands() {
		o.addNew(name, "agy's command")
	}
	return o
}

// addNew leaves out a word that is on offer already.
func (o *offer) addNew(word, about string) {
	if !slices.ContainsFunc(o.choices, func(c candidate) bool { return c.word == word }) {
		o.add(word, about)
	}
}

func (o *offer) addAgyFlags() {
	for _, f := range agy.Flags() {
		for name := range strings.FieldsSeq(f.Name + " " + f.Aliases) {
			if !f.Hidden {
				o.addNew(strings.Repeat("-", min(len(name), 2))+name, "agy's --"+f.Name)
			}
		}
	}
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
	setting := settings.Lookup(flag)
	return offerByPlaceholder(setting.Arg, setting.Choices)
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
	}
	return offer{kind: offerFiles}
}

func offerCommands(node *kong.Node) offer {
	o := offerOf()
	for _, child := range node.Children {
		o.add(child.Name, child.Help)
	}
	return o
}

// offerInCommand follows the words through the wrapper's own commands. current
// ends before its "=" if a value is attached.
func (l commandLine) offerInCommand(current string, attached bool) offer {
	node := l.Commands
	positionals := 0
	var open string // a flag that lacks its value
	for _, word := range l.args.Rest {
		child := childNamed(node, word)
		switch {
		case open != "":
			open = ""
		case strings.HasPrefix(word, "-"):
			if l.takesValue(node, word) {
				open = word
			}
		case child != nil:
			node = child
		default:
			positionals++
		}
	}
	if attached {
		open = current
	}
	own := OwnFlag(node, open)
	switch {
	case own != nil:
		return l.offerArgument(own.Value, own.PlaceHolder)
	case open != "":
		return l.offerValue(strings.TrimLeft(open, "-"))
	case strings.HasPrefix(current, "-"):
		return l.offerFlags(node)
	case node.Name == "help" && positionals == 0:
		o := l.offerAllCommands()
		for _, t := range l.Topics {
			o.add(t.Name, t.About)
		}
		return o
	case node.Name == "help":
		return offerCommands(cmp.Or(childNamed(l.Commands, l.args.Rest[len(l.args.Rest)-1]), node))
	case positionals < len(node.Positional):
		return l.offerArgument(node.Positional[positionals], "")
	}
	return offerCommands(node)
}

// offerFlags offers a command's own flags, and the others that have an effect on it.
func (l commandLine) offerFlags(node *kong.Node) offer {
	o := offerOf()
	for _, f := range slices.Concat(node.AllFlags(true)...) {
		o.add("--"+f.Name, f.Help)
	}
	for _, setting := range l.settings.All() {
		if l.Uses(node, setting.Name) {
			o.addNew("--"+setting.Name, setting.Help)
		}
	}
	if node.Name == "ask" {
		o.addAgyFlags()
		o.choices = slices.DeleteFunc(o.choices, func(c candidate) bool { return ask.Refuses(c.word) })
	}
	return o
}

// takesValue reports whether the word after flag is its value.
func (l commandLine) takesValue(node *kong.Node, flag string) bool {
	if own := OwnFlag(node, flag); own != nil {
		return !own.IsBool()
	}
	f, _, _ := agy.CutFlag([]string{flag}, l.settings.Arity)
	return f.Known && f.Open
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

// OwnFlag returns the flag of node, or of a command above it, that word names, or nil.
func OwnFlag(node *kong.Node, word string) *kong.Flag {
	for _, f := range slices.Concat(node.AllFlags(false)...) {
		if word == "--"+f.Name || (f.Short != 0 && word == "-"+string(f.Short)) {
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

// offerConversations offers the latest ids, or as many as a Tab can wait for.
func (l commandLine) offerConversations() offer {
	const latest, patience = 50, 2 * time.Second
	o := offerOf()
	root := agy.FindHome(l.Env, l.args).Data
	if root == "" {
		return o
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	list, _ := thread.NewStore(l.Env, root).List(ctx, catalog.Filter{Limit: latest})
	for _, c := range list {
		o.add(c.ID, c.Title)
	}
	return o
}

func (l commandLine) offerSessionNames() offer {
	names, _ := thread.NewStore(l.Env, "").Names()
	o := offerOf()
	for _, n := range names {
		o.add(n.Name, "session")
	}
	return o
}
