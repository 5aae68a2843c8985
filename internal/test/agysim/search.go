package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

func isSearchTool(name string) bool {
	return name == "list_dir" || name == "grep_search" || name == "find_by_name"
}

// searchArgs is the arguments of the tools that list and search files, beside Query.
type searchArgs struct {
	DirectoryPath, SearchPath, SearchDirectory string
	Pattern                                    string
	IsRegex, CaseInsensitive                   bool
}

// search is implement for those tools. Each takes the permission to read where it starts.
func (t *turn) search(name string, args toolArgs) (need, func() (string, error)) {
	root := absolute(t.commandDir(), cmp.Or(args.DirectoryPath, args.SearchPath, args.SearchDirectory))
	return need{"read_file", root}, func() (string, error) {
		switch name {
		case "list_dir":
			return listDir(root)
		case "find_by_name":
			return searchFiles(root, func(path string) ([]string, error) {
				if matched, err := filepath.Match(cmp.Or(args.Pattern, "*"), filepath.Base(path)); !matched {
					return nil, err
				}
				return []string{path}, nil
			})
		}
		pattern, err := args.query()
		if err != nil {
			return "", err
		}
		return searchFiles(root, func(path string) ([]string, error) { return grep(pattern, path) })
	}
}

func (a toolArgs) query() (*regexp.Regexp, error) {
	pattern := a.Query
	if !a.IsRegex {
		pattern = regexp.QuoteMeta(pattern)
	}
	if a.CaseInsensitive {
		pattern = "(?i)" + pattern
	}
	return regexp.Compile(pattern)
}

func listDir(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		names = append(names, name)
	}
	return lines(names), err
}

// searchFiles gives what find says of each file under root. It does not heed the deny rules for
// those files, since nothing shows that agy does.
func searchFiles(root string, find func(path string) ([]string, error)) (string, error) {
	var all []string
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		found, err := find(path)
		all = append(all, found...)
		return err
	})
	return cmp.Or(lines(all), "No results found"), err
}

func grep(pattern *regexp.Regexp, path string) ([]string, error) {
	data, err := os.ReadFile(path)
	var found []string
	for i, line := range strings.Split(string(data), "\n") {
		if pattern.MatchString(line) {
			found = append(found, fmt.Sprintf("%s:%d:%s", path, i+1, line))
		}
	}
	return found, err
}
