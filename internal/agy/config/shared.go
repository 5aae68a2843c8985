package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/rawjson/jsonc"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/text"
)

// A Scope says which of the files that agy shares with the desktop app hold rules for a run.
type Scope struct {
	// Gemini is ~/.gemini, or "". Project is the value of --project.
	Gemini, Project string
	// Dir is the working directory, and Added are the values of --add-dir.
	Dir   string
	Added []string
}

// A sharedFile is config/config.json, or a file in config/projects.
type sharedFile struct {
	UserSettings struct{ GlobalPermissionGrants Rules }

	ID, Name string
	// Reports differ on how deep a project's rules lie.
	PermissionGrants struct {
		Rules
		PermissionGrants Rules
	}
	ProjectResources struct {
		Resources []struct {
			FolderURI string
			GitFolder struct{ FolderURI string }
		}
	}
}

// rules returns those of these actions in the shared config, and in each project that the run may be in.
func (s Scope) rules(actions []string) (all Rules, err error) {
	if s.Gemini == "" {
		return all, nil
	}
	paths := []string{filepath.Join(s.Gemini, "config", "config.json")}
	projects := filepath.Join(s.Gemini, "config", "projects")
	entries, err := os.ReadDir(projects)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return all, err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".json" {
			paths = append(paths, filepath.Join(projects, entry.Name()))
		}
	}
	for _, path := range paths {
		file, err := readShared(path, actions)
		if err != nil {
			return Rules{}, err
		}
		if s.mayBeIn(file) {
			all = all.With(file.UserSettings.GlobalPermissionGrants).With(file.PermissionGrants.Rules).With(file.PermissionGrants.PermissionGrants)
		}
	}
	other := func(rule string) bool {
		action, _, _ := strings.Cut(strings.TrimSpace(rule), "(")
		return !slices.Contains(actions, action)
	}
	return Rules{slices.DeleteFunc(all.Allow, other), slices.DeleteFunc(all.Ask, other), slices.DeleteFunc(all.Deny, other)}, nil
}

// With returns the rules of both.
func (r Rules) With(more Rules) Rules {
	return Rules{slices.Concat(r.Allow, more.Allow), slices.Concat(r.Ask, more.Ask), slices.Concat(r.Deny, more.Deny)}
}

// readShared does not parse a file without a rule of these actions, so that damage to it costs nothing.
func readShared(path string, actions []string) (file sharedFile, err error) {
	content, err := text.ReadFile(path, jsonc.MaxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if err != nil || !slices.ContainsFunc(actions, func(action string) bool { return strings.Contains(content, action+"(") }) {
		return file, err
	}
	doc, err := jsonc.Parse([]byte(content))
	if err == nil {
		err = json.Unmarshal(doc.Standard(), &file)
	}
	if err != nil {
		return file, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

// mayBeIn is false only for a project that is not named, and whose folders hold no workspace of the run.
func (s Scope) mayBeIn(project sharedFile) bool {
	if s.Project != "" && (s.Project == project.ID || s.Project == project.Name) {
		return true
	}
	for _, resource := range project.ProjectResources.Resources {
		u, err := url.Parse(resource.FolderURI + resource.GitFolder.FolderURI)
		if err != nil || u.Scheme != "file" {
			return true
		}
		folder := u.Path
		if drive := strings.TrimPrefix(folder, "/"); filepath.VolumeName(drive) != "" {
			folder = drive
		}
		for _, dir := range append([]string{s.Dir}, s.Added...) {
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(s.Dir, dir)
			}
			if safefile.LeadsInto(dir, folder) {
				return true
			}
		}
	}
	return len(project.ProjectResources.Resources) == 0
}
