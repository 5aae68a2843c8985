package agy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy/config"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/rawjson/jsonc"
	"agy-wrap/internal/text"
)

// ProjectConfig returns the path of the file that can name the [PersonalFolders] of dir.
func ProjectConfig(dir string) string { return filepath.Join(dir, ".gemini", "config.json") }

// PersonalFolders returns the further folders that agy reads like [CustomFolders], because
// of personal_customization_dir in dir's [ProjectConfig]. They need not exist. Reports
// differ on whether agy reads the named folder or the .agents in it, so both count.
func PersonalFolders(dir string) (folders []string, err error) {
	object, err := readObject(ProjectConfig(dir))
	values := valuesOf(object, "personalCustomizationDir")
	if len(values) > 1 {
		return nil, errors.New("it has personal_customization_dir more than once")
	}
	for _, value := range values {
		for _, name := range userNames() {
			for _, path := range meanings(strings.ReplaceAll(rawjson.Text(value), "{user}", name), dir) {
				folders = append(append(folders, path), CustomFolders(path)...)
			}
		}
	}
	return folders, err
}

// userNames returns what agy may take for the user's name. There is at least one.
func userNames() []string {
	names := []string{os.Getenv("USER"), os.Getenv("LOGNAME"), os.Getenv("USERNAME")}
	if current, err := user.Current(); err == nil {
		names = append(names, current.Username)
	}
	return config.Union(names)
}

// meanings returns the paths that agy may make of a path in a file, going from one of bases.
func meanings(path string, bases ...string) (paths []string) {
	if path == "" {
		return nil
	}
	if filepath.IsAbs(path) {
		return []string{filepath.Clean(path)}
	}
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		paths = append(paths, filepath.Join(home, path[1:]))
	}
	for _, base := range bases {
		paths = append(paths, filepath.Join(base, path))
	}
	return config.Union(paths)
}

// listedIn returns the paths that a list such as agents.json mounts, with those of the lists
// that it inherits. Another tool's file of that name has no such entries, and mounts nothing.
func listedIn(list string) (paths []string, err error) {
	paths, _, err = readLists(list)
	return paths, err
}

// readLists is [listedIn], and also returns the inherited lists.
func readLists(list string) (paths, inherits []string, err error) {
	const most = 300
	folder := filepath.Dir(list)
	above := filepath.Dir(folder)
	lists := []string{list}
	for i := 0; i < len(lists); i++ {
		object, err := readObject(lists[i])
		if err != nil {
			return paths, lists[1:], err
		}
		bases := []string{above, cmp.Or(RepositoryRoot(above), above), filepath.Dir(lists[i])}
		var inherited []string
		for _, path := range entryPaths(object, "inherits") {
			inherited = append(inherited, meanings(path, bases...)...)
		}
		for _, path := range entryPaths(object, "entries") {
			paths = append(paths, meanings(path, bases...)...)
		}
		lists, paths = config.Union(lists, inherited), config.Union(paths)
		if len(lists)+len(paths) > most {
			return nil, nil, fmt.Errorf("it leads to more than %d paths", most)
		}
	}
	return paths, lists[1:], nil
}

// entryPaths returns the paths in one member of a list. An entry's include_only can
// reach further down than its path alone does.
func entryPaths(list rawjson.Object, name string) (paths []string) {
	for _, entry := range itemsOf(list, name) {
		fields := rawjson.ParseObject(entry)
		values := valuesOf(fields, "path")
		for i, value := range values {
			paths = append(paths, rawjson.Text(value))
			if i > 0 && i < len(values)-1 {
				continue // Of a repeated key, a parser takes the first or the last.
			}
			for _, only := range itemsOf(fields, "includeOnly") {
				paths = append(paths, filepath.Join(rawjson.Text(value), rawjson.Text(only)))
			}
		}
	}
	return paths
}

// readObject returns the members of a JSON file that may be a stranger's. It returns none
// if the file is missing, or holds another kind of value.
func readObject(path string) (rawjson.Object, error) {
	const maxBytes = 256 << 10
	data, whole, err := ReadStart(path, maxBytes)
	switch {
	case Absent(err):
		return nil, nil
	case err != nil:
		return nil, err
	case !whole:
		return nil, fmt.Errorf("it is larger than %d KiB", maxBytes>>10)
	}
	data = []byte(text.From(data))
	if json.Valid(data) {
		return rawjson.ParseObject(data), nil
	}
	doc, err := jsonc.Parse(data)
	if err != nil {
		return nil, err
	}
	return rawjson.ParseObject(doc.Standard()), nil
}

// valuesOf returns the value of every member that agy may take for name.
func valuesOf(object rawjson.Object, name string) (values []json.RawMessage) {
	for _, member := range object {
		if config.SameKey(member.Name, name) {
			values = append(values, member.Value)
		}
	}
	return values
}

// itemsOf is [valuesOf] for members that are lists.
func itemsOf(object rawjson.Object, name string) (all []json.RawMessage) {
	for _, value := range valuesOf(object, name) {
		var items []json.RawMessage
		_ = json.Unmarshal(value, &items) // What is no list has none.
		all = append(all, items...)
	}
	return all
}

// mounted returns the paths that may be the plugins or the skills of a folder, as kind
// says. An entry of its list, such as plugins.json, names one or a folder of them.
func mounted(folder, kind string) []string {
	listed, _ := listedIn(filepath.Join(folder, kind+".json")) // A list that cannot be read mounts nothing.
	paths := children(filepath.Join(folder, kind))
	for _, dir := range listed {
		paths = append(append(paths, dir), children(dir)...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
