package plan

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/effect"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/internal/note"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/policy/workspace"
	"agy-wrap/internal/prompt"
	"agy-wrap/internal/stage"
	"agy-wrap/internal/text"
)

// A vault is the folder for a run's files that are no workspace of agy's: the values that
// must not show in its arguments, and the list of files for a model that runs no command.
type vault struct {
	env     environ.Env
	folder  *stage.Folder
	created bool
}

// path plans the folder, once, and returns the place of a file in it.
func (v *vault) path(name string) (string, error) {
	if v.folder == nil {
		folder, err := stage.Plan(nil, stage.Places(v.env.CacheDir()))
		if err != nil {
			return "", exit.Failed.Errorf("there is no folder for the run's private files; set TMPDIR to a writable one")
		}
		v.folder = folder
	}
	return filepath.Join(v.folder.Path, name), nil
}

// fill returns the effect, if any, that writes the vault's files. It is for each start of
// agy, since the agy before could have changed them.
func (v *vault) fill(files []stage.File, list fileList) []effect.Effect {
	var whys []string
	if len(files) > 0 {
		whys = append(whys, "other users can see arguments")
	}
	if list.path != "" {
		whys = append(whys, "agy has no tool to list the workspace")
	}
	if whys == nil {
		return nil
	}
	return []effect.Effect{effect.New("write private files to "+v.folder.Path, strings.Join(whys, ", and "), func(_ context.Context, run *effect.Run) error {
		if err := v.makeEmpty(run); err != nil {
			return err
		}
		if list.path == "" {
			return stage.Write(files)
		}
		return stage.Write(append(slices.Clip(files), stage.File{Path: list.path, Data: prompt.ListFiles(list.dirs)}))
	})}
}

// makeEmpty creates the folder, or empties the one that is there.
func (v *vault) makeEmpty(run *effect.Run) error {
	if v.created {
		return errors.Join(os.RemoveAll(v.folder.Path), os.Mkdir(v.folder.Path, 0o700))
	}
	err := createFolder(v.folder, v.env, run)
	v.created = err == nil
	return err
}

// privateValues returns the values of agy's flags that hold text from a file, as private copies.
// paths has the copy of each by its flag.
func privateValues(spec Spec) (files []stage.File, paths map[string]string, err error) {
	args := spec.Grant.Args
	values := [][2]string{{"settings", policy.PrivateSettings(spec.Settings, spec.Args.Get("settings"), args.Get("settings"), spec.config)}}
	if spec.schemaWasRead {
		values = append(values, [2]string{"json-schema", args.Get("json-schema")})
	}
	paths = map[string]string{}
	for _, v := range values {
		if flag, value := v[0], v[1]; value != "" {
			if paths[flag], err = spec.vault.path(flag + ".json"); err != nil {
				return nil, nil, err
			}
			files = append(files, stage.File{Path: paths[flag], Data: []byte(value)})
		}
	}
	return files, paths, nil
}

// A fileList is a file that lists the files of dirs. The zero value is none.
type fileList struct {
	path string
	dirs []string
}

// planFileList returns the list, if the run needs one and has files.
func planFileList(req policy.Request, v *vault, notes *note.List) fileList {
	if !policy.NeedsFileList(req) {
		return fileList{}
	}
	dirs := workspace.Set{Dir: req.Dir, Added: req.Args.All("add-dir")}.Roots()
	if !slices.ContainsFunc(dirs, prompt.HasFiles) {
		return fileList{}
	}
	path, err := v.path("files.txt")
	if err != nil {
		notes.Warnf("the model gets no list of the workspace's files: %v", err)
	}
	return fileList{path, dirs}
}

// mention returns what the model is told of the list, or "".
func (l fileList) mention() string {
	if l.path == "" {
		return ""
	}
	return "If you need to find files, this file lists the workspace's: " + text.Line(l.path)
}
