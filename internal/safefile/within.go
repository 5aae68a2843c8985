package safefile

import "path/filepath"

// Within reports whether the absolute path is the folder dir, or lies below it.
func Within(path, dir string) bool {
	for ; filepath.IsAbs(path); path = filepath.Dir(path) {
		if path == dir || Same(path, dir) {
			return true
		}
		if path == filepath.Dir(path) {
			break
		}
	}
	return false
}

// LeadsInto is [Within] for where path's links lead. Of a path that does not exist, the
// nearest parent that does counts.
func LeadsInto(path, dir string) bool {
	target, err := filepath.EvalSymlinks(path)
	if err == nil {
		return Within(target, dir)
	}
	return path != filepath.Dir(path) && LeadsInto(filepath.Dir(path), dir)
}
