package agy

import "path/filepath"

// MountedBy returns the paths that the lists in one of the [CustomFolders] mount, and the
// lists that those inherit. They need not exist.
func MountedBy(folder string) (paths []string) {
	for _, name := range []string{"agents.json", "plugins.json", "rules.json", "skills.json"} {
		listed, lists, _ := readLists(filepath.Join(folder, name)) // A list that cannot be read mounts nothing.
		paths = append(append(paths, listed...), lists...)
	}
	return paths
}
