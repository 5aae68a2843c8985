package plan

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/plan/effect"
	"agy-wrap/internal/plan/note"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/settings"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/stdin"
)

// A delivery is how a prompt and its files reach agy, beside its arguments.
type delivery struct {
	// stdin is the prompt as an event, or nil.
	stdin []byte
	// text is the prompt, and images counts the pictures that it names.
	text   string
	images int
	// messageFile is the path of a file that holds the message, or "".
	messageFile string
	// folder is the run's private folder, or nil.
	folder  *stage.Folder
	effects []effect.Effect
}

// stage has files written to the private folder.
func (d *delivery) stage(files []stage.File) {
	if len(files) > 0 {
		d.effects = append(d.effects, stageFiles(files))
	}
}

func promptOptions(spec Spec, args *agy.Args, notes *note.List) prompt.Options {
	s := spec.Settings
	return prompt.Options{
		Slash: spec.Kind == agy.Slash || spec.fedCommand, Strip: s.Strip, Capped: spec.Grant.Capped(),
		MaxBytes: int(s.MaxPromptBytes), OversizeFile: s.Oversize == "file", ArgumentBytes: argumentRoom(spec, args),
		Workspace: s.Instructions, Whereabouts: spec.whereabouts(),
		AgyLoadsAgentsFile: func() bool {
			loads := agyLoadsAgentsFile(spec, s.Instructions)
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
	if slices.ContainsFunc(append(spec.args.All("add-dir"), spec.home.Gemini, filepath.Join(spec.home.Gemini, "config")), isDir) {
		return true
	}
	return slices.ContainsFunc(agy.UpToRepository(spec.agyDir()), isDir) && spec.prober.Version().Has(agy.LoadsAgentsFile)
}

// argumentRoom returns how many bytes a prompt may have as an argument.
func argumentRoom(spec Spec, args *agy.Args) int {
	others := args.Clone()
	others.Remove("print")
	return launch.Command{Path: spec.Agy, Args: others.Argv(), Env: spec.env}.ArgumentRoom()
}

// deliver prepares the prompt, if the run has one, and puts it where agy will get all of it.
func deliver(spec Spec, in prompt.Input, past prompt.Past, o prompt.Options, args *agy.Args, notes *note.List) (delivery, error) {
	d := delivery{folder: spec.Grant.Folder}
	o.Folder = func() (string, error) {
		if d.folder != nil {
			return d.folder.Path, nil
		}
		folder, err := spec.newFolder()
		if err != nil {
			return "", err
		}
		d.folder, d.effects = folder, spec.addFolder(folder, args)
		return folder.Path, nil
	}
	if !spec.takes(settings.ReadStep) && in.Event == nil {
		files, err := fitOpeningPrompt(o, args, notes)
		d.stage(files)
		return d, err
	}
	prepared, err := prompt.Prepare(in, past, o, notes)
	if err == nil && prepared.Images > 0 {
		err = checkTakesImages(spec, args)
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
	d.stdin, err = routePrompt(prepared, o.Slash, launch.Garbles(spec.Agy, prepared.Text), argumentRoom(spec, args), args, notes)
	return d, err
}

// fitOpeningPrompt holds the prompt of -i, if there is one, to the size limit. It
// returns the files to stage.
func fitOpeningPrompt(o prompt.Options, args *agy.Args, notes *note.List) ([]stage.File, error) {
	message := args.Get("prompt-interactive")
	if message == "" {
		return nil, nil
	}
	o.Slash, o.Strip, o.Workspace = agy.SlashCommand(message) != "", "off", ""
	prepared, err := prompt.Prepare(prompt.Input{Source: prompt.FromArgument, Message: message}, prompt.Past{}, o, notes)
	if err != nil {
		return nil, err
	}
	args.Set("prompt-interactive", prepared.Text)
	return prepared.Files, nil
}

// restoreStdin gives agy on its stdin the prompt that the wrapper read from there.
type restoreStdin string

// Describe returns nothing, since agy finds what it would have found.
func (restoreStdin) Describe() note.Change { return note.Change{} }

func (e restoreStdin) Apply(context.Context, *effect.Run) error {
	if err := stdin.Replace([]byte(e)); err != nil {
		return fmt.Errorf("cannot hand the prompt on to agy's stdin: %w; set TMPDIR to a writable folder, or give the prompt with -p -", err)
	}
	return nil
}

// routePrompt puts the prompt in args if it may go in an argument of room bytes, and would
// not be garbled there. Otherwise it returns the event for agy's stdin.
func routePrompt(p prompt.Prepared, slash, garbled bool, room int, args *agy.Args, notes *note.List) (event []byte, err error) {
	inArgument := p.Source == prompt.FromArgument
	var why string
	switch {
	case p.Source == prompt.Nowhere || (inArgument && p.Text == args.Get("print") && !garbled):
		return nil, nil
	case args.PromptIsFlag():
		// agy refuses this, but would not see it behind what was added.
		return nil, fmt.Errorf("-p took the flag %s as its prompt; put the prompt right after -p, or write -p=%[1]s", args.Get("print"))
	case slash && len(p.Text) > room:
		return nil, fmt.Errorf("a slash command must go in an argument, which holds %d bytes here, but this one has %d; name a file in it instead", room, len(p.Text))
	case !slash && garbled:
		why = "agy is a batch file, which cannot be given this argument"
	case !slash && strings.Contains(p.Text, "\x00"):
		why = "no argument can hold the NUL byte that it quotes"
	case slash || (inArgument && len(p.Text) <= room):
		args.Set("print", p.Text)
		return nil, nil
	case inArgument:
		why = "it has outgrown the system's limit for an argument"
	default:
		why = "other users can see arguments"
	}
	notes.Change("send the prompt on stdin", why)
	args.Remove("print")
	args.Set("input-format", "stream-json")
	return agy.UserEvent(p.Text), nil
}
