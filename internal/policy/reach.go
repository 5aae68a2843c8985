package policy

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/agy"
	"agy-wrap/internal/policy/workspace"
	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/safefile"
)

// freeFolders returns the folders that an agy under an approval command may read unasked.
// It returns nil if agy's own permissions still guard what lies beyond the workspaces.
func freeFolders(req Request, g Grant) []string {
	effective, _ := g.Config.Effective() // Settings that cannot be read are for agy to refuse.
	if !g.Args.On(agy.SkipFlag) && g.Args.Get("mode") == "" && !effective.Grants() && !effective.Plans() {
		return nil
	}
	folders := workspace.Set{Dir: req.Dir, Added: g.Args.All("add-dir")}.Roots()
	if data := agy.FindHome(req.CallerEnv, g.Args).Data; data != "" {
		folders = append(folders, toolDescriptions(data))
	}
	return folders
}

// toolDescriptions returns the folder in agy's data where the model reads an MCP tool's
// description before it calls the tool.
func toolDescriptions(data string) string { return filepath.Join(data, "mcp") }

// reachesOut reports whether a tool that only reads would fetch a URL, or read outside
// g's folders and the conversation's own.
func (g *Gate) reachesOut(c call) bool {
	switch {
	case g.Free == nil:
		return false
	case listed(" read_url_content read_resource ", c.tool):
		return true
	case !listed(" view_file read_file list_dir grep_search find_by_name ", c.tool):
		return false
	}
	folders := append([]string{g.Folder}, g.Free...)
	var from struct{ ArtifactDirectoryPath string }
	if json.Unmarshal(c.whole, &from) == nil && from.ArtifactDirectoryPath != "" {
		folders = append(folders, from.ArtifactDirectoryPath)
	}
	paths := pathsIn(c.args)
	return len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool { return !staysIn(folders, path) })
}

// pathsIn returns the arguments of a call that are named like paths. Their names differ
// between tools and between releases.
func pathsIn(args json.RawMessage) (paths []string) {
	for _, arg := range rawjson.ParseObject(args) {
		name, value := strings.ToLower(strings.ToUpper(arg.Name)), rawjson.Text(arg.Value)
		if value != "" && (strings.Contains(name, "path") || strings.Contains(name, "dir") || strings.Contains(name, "file")) {
			paths = append(paths, value)
		}
	}
	return paths
}

// staysIn reports whether path is sure to lie in one of folders. A relative one may start from any.
func staysIn(folders []string, path string) bool {
	inside := func(path string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return safefile.LeadsInto(path, folder) })
	}
	switch {
	case slices.Contains(strings.Split(filepath.ToSlash(path), "/"), ".."):
		return false // After a link, its meaning depends on who reads it.
	case filepath.IsAbs(path):
		return inside(path)
	case !filepath.IsLocal(path) || strings.ContainsAny(path, "~:$"):
		return false
	}
	return !slices.ContainsFunc(folders, func(base string) bool {
		_, err := os.Stat(base)
		return err == nil && !inside(filepath.Join(base, path))
	})
}
