package plan

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/effect"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/stdin"
)

// A delivery is how a prompt and its files reach agy.
type delivery struct {
	route promptRoute
	// stdin is the prompt as an event, or nil.
	stdin []byte
	// text is the prompt, and images counts the pictures that it names.
	text   string
	images int
	// files are those that the prompt names.
	files []stage.File
	// messageFile is the path of a file that holds the message, or "".
	messageFile string
	// folder is the run's private folder, or nil.
	folder *stage.Folder
	// added are the values of --add-dir that the turn needs for it.
	added   []string
	effects []effect.Effect
}

// stage has the prompt's files written to the private folder.
func (d *delivery) stage(files []stage.File) {
	if len(files) > 0 {
		d.effects = append(d.effects, effect.New(fmt.Sprintf("put %d of the turn's files in the private folder", len(files)), "the prompt names them",
			func(context.Context, *effect.Run) error { return stage.Write(files) }))
	}
	d.files = files
}

func promptOptions(spec Spec, slash bool, notes *note.List) prompt.Options {
	s := spec.Settings
	return prompt.Options{
		Slash: slash, Strip: settings.Strip.In(s), Capped: spec.Grant.Capped(),
		MaxBytes: int(settings.MaxPromptBytes.In(s)), OversizeFile: settings.Oversize.In(s) == "file",
		Workspace: settings.Instructions.In(s), Whereabouts: strings.TrimSpace(spec.workspaces.Whereabouts(spec.Dir) + "\n" + spec.fileList.mention()),
		AgyLoadsAgentsFile: func() bool {
			loads := agyLoadsAgentsFile(spec, settings.Instructions.In(s))
			if loads {
				notes.Change("leave AGENTS.md out of the instructions", "this agy loads it by itself")
			}
			return loads
		},
	}
}

// agyLoadsAgentsFile reports whether this agy reads the AGENTS.md in dir by itself.
func agyLoadsAgentsFile(spec Spec, dir string) bool {
	if spec.Grant.PrivateAgent {
		return false // It inherits nothing.
	}
	isDir := func(path string) bool { return safefile.Same(dir, path) }
	if slices.ContainsFunc(append(spec.Grant.Args.All("add-dir"), spec.home.Gemini, filepath.Join(spec.home.Gemini, "config")), isDir) {
		return true
	}
	return slices.ContainsFunc(agy.UpToRepository(cmp.Or(spec.workspaces.StartIn, spec.Dir)), isDir) && spec.prober.Version().Has(agy.LoadsAgentsFile)
}

// argumentRoom returns how many bytes a prompt may have as an argument.
func argumentRoom(spec Spec, line commandLine) int {
	others := line.args()
	others.Remove("print")
	return launch.Command{Path: spec.Agy, Args: others.Argv(), Env: spec.env}.ArgumentRoom()
}

// deliver prepares the prompt, if the run has one, and puts it where agy will get all of it.
func deliver(spec Spec, in prompt.Input, past prompt.Past, o prompt.Options, line commandLine, notes *note.List) (d delivery, err error) {
	d.folder = spec.Grant.Folder
	o.Folder = func() (string, error) {
		if d.folder != nil {
			return d.folder.Path, nil
		}
		folder, err := spec.folders.plan()
		if err != nil {
			return "", err
		}
		d.folder = folder
		d.added, d.effects = spec.folders.give(folder, spec.Grant.PrivateAgent)
		return folder.Path, nil
	}
	if !spec.takes(settings.ReadStep) && in.Event == nil {
		// The prompt of -i is only held to the size limit.
		message := line.process.Get("prompt-interactive")
		if message == "" {
			return d, nil
		}
		o.Slash, o.Strip, o.Workspace = agy.SlashCommand(message) != "", "off", ""
		prepared, err := prompt.Prepare(prompt.Input{Source: prompt.FromArgument, Message: message}, prompt.Past{}, o, notes)
		d.route = promptRoute{flag: "prompt-interactive", text: prepared.Text}
		d.stage(prepared.Files)
		return d, err
	}
	prepared, err := prompt.Prepare(in, past, o, notes)
	if err == nil && prepared.Images > 0 {
		err = checkTakesImages(spec.Call, line.model)
	}
	if err != nil {
		return d, err
	}
	d.text, d.images, d.messageFile = prepared.Text, prepared.Images, prepared.MessageFile
	d.stage(prepared.Files)
	if in.Event != nil {
		d.stdin = in.Event.With(prepared.Text)
		return d, nil
	}
	if prepared.Source == prompt.FromPlainStdin && prepared.Text == in.Message && !o.Slash {
		d.effects = append(d.effects, restoreStdin(in.Message))
		return d, nil
	}
	line.folders = d.added
	d.route, err = routePrompt(prepared, o.Slash, launch.Garbles(spec.Agy, prepared.Text), argumentRoom(spec, line), line.process, notes)
	if d.route.onStdin {
		d.stdin = agy.UserEvent(prepared.Text)
	}
	return d, err
}

// restoreStdin gives agy on its stdin the prompt that the wrapper read from there.
// It has no description, since agy finds what it would have found.
func restoreStdin(message string) effect.Effect {
	return effect.New("", "", func(context.Context, *effect.Run) error {
		if err := stdin.Replace([]byte(message)); err != nil {
			return fmt.Errorf("cannot hand the prompt on to agy's stdin: %w; set TMPDIR to a writable folder, or give the prompt with -p -", err)
		}
		return nil
	})
}

// routePrompt chooses an argument if the prompt may go in one of room bytes, and would
// not be garbled there. Otherwise it chooses agy's stdin. args are the caller's.
func routePrompt(p prompt.Prepared, slash, garbled bool, room int, args *agy.Args, notes *note.List) (promptRoute, error) {
	inArgument := p.Source == prompt.FromArgument
	unchanged := inArgument && p.Text == args.Get("print")
	// Where the wrapper writes the argument, it allows for the flags of a newer agy.
	likeFlag := (agy.IsFlag(p.Text) && !args.PromptIsFlag()) || (!unchanged && strings.HasPrefix(p.Text, "-") && !strings.ContainsAny(p.Text, " \n"))
	// agy answers these commands only in an argument.
	slash = slash && (inArgument || agy.AnswersItself(agy.SlashCommand(p.Text)))
	var why string
	switch {
	case p.Source == prompt.Nowhere || (unchanged && !garbled && !likeFlag):
		return promptRoute{}, nil
	case args.PromptIsFlag():
		// agy refuses this, but would not see it behind what was added.
		return promptRoute{}, fmt.Errorf("-p took the flag %s as its prompt; put the prompt right after -p, or write -p=%[1]s", args.Get("print"))
	case slash && len(p.Text) > room:
		return promptRoute{}, fmt.Errorf("a slash command must go in an argument, which holds %d bytes here, but this one has %d; name a file in it instead", room, len(p.Text))
	case likeFlag:
		why = "agy refuses an argument that is the name of a flag"
	case !slash && garbled:
		why = "agy is a batch file, which cannot be given this argument"
	case !slash && strings.Contains(p.Text, "\x00"):
		why = "no argument can hold the NUL byte that it quotes"
	case slash || (inArgument && len(p.Text) <= room):
		return promptRoute{flag: "print", text: p.Text}, nil
	case inArgument:
		why = "it has outgrown the system's limit for an argument"
	default:
		why = "other users can see arguments"
	}
	notes.Change("send the prompt on stdin", why)
	return promptRoute{onStdin: true}, nil
}
