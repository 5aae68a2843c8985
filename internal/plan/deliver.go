package plan

import (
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
	"agy-wrap/internal/stage"
)

// A delivery is how a prompt and its files reach agy, beside its arguments.
type delivery struct {
	// stdin is the prompt as an event, or nil.
	stdin []byte
	// messageFile is the path of a file that holds the message, or "".
	messageFile string
	// folder is the run's private folder, or nil.
	folder  *stage.Folder
	effects []effect.Effect
}

func promptOptions(spec Spec, args *agy.Args, notes *note.List) prompt.Options {
	s := spec.Settings
	return prompt.Options{
		Slash: spec.Kind == agy.Slash, Strip: s.Strip, Capped: spec.Grant.Capped(),
		MaxBytes: int(s.MaxPromptBytes), OversizeFile: s.Oversize == "file", ArgumentBytes: argumentRoom(spec, args),
		Workspace: s.Instructions,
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
	here, top := spec.Dir, stage.RepositoryRoot(spec.Dir)
	for !isDir(here) && top != "" && here != top {
		here = filepath.Dir(here)
	}
	return isDir(here) && spec.prober.Version().Has(agy.LoadsAgentsFile)
}

// argumentRoom returns how many bytes a prompt may have as an argument.
func argumentRoom(spec Spec, args *agy.Args) int {
	others := args.Clone()
	others.Remove("print")
	return launch.Command{Path: spec.Agy, Args: others.Argv(), Env: spec.env}.ArgumentRoom()
}

// deliverPrompt prepares the prompt, and puts it where agy will get all of it.
func deliverPrompt(spec Spec, in prompt.Input, past prompt.Past, o prompt.Options, args *agy.Args, notes *note.List) (delivery, error) {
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
	prepared, err := prompt.Prepare(in, past, o, notes)
	if err == nil && prepared.Images > 0 {
		err = checkTakesImages(spec, args)
	}
	if err != nil {
		return d, err
	}
	d.messageFile = prepared.MessageFile
	if len(prepared.Files) > 0 {
		d.effects = append(d.effects, stageFiles(prepared.Files))
	}
	d.stdin, err = routePrompt(prepared, o.Slash, argumentRoom(spec, args), args, notes)
	return d, err
}

// routePrompt puts the prompt in args if it may go in an argument of room bytes.
// Otherwise it returns the event for agy's stdin.
func routePrompt(p prompt.Prepared, slash bool, room int, args *agy.Args, notes *note.List) (stdin []byte, err error) {
	inArgument := p.Source == prompt.FromArgument
	var why string
	switch {
	case p.Source == prompt.LeftOnStdin || (inArgument && p.Text == args.Get("print")):
		return nil, nil
	case args.PromptIsFlag():
		// agy refuses this, but would not see it behind what was added.
		return nil, fmt.Errorf("-p took the flag %s as its prompt; put the prompt right after -p, or write -p=%[1]s", args.Get("print"))
	case slash && len(p.Text) > room:
		return nil, fmt.Errorf("a slash command must go in an argument, which holds %d bytes here, but this one has %d; name a file in it instead", room, len(p.Text))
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
