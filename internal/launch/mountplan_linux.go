package launch

import (
	"maps"
	"path/filepath"
	"slices"
)

// An access is what a mount lets the program do under its path.
type access int

const (
	readOnly access = iota
	writable
	hidden
	throwaway
)

// A mount gives a path another access than the folder around it has.
type mount struct {
	path   string
	access access
}

// A mountPlan is how a [Sandbox] differs from a read-only root with an empty /dev.
type mountPlan struct {
	writableRoot bool
	// mounts has each folder before what lies in it.
	mounts []mount
	// pins are writable folders that must not be renamed, since a protected path would go with them.
	pins []string
}

// planMounts gives each path the access of the nearest that box names. Of two for one path,
// the stricter counts. A writable path in a writable folder gets no mount, as nothing can be
// renamed from one mount to another.
func planMounts(box Sandbox) mountPlan {
	named := map[string]access{"/": readOnly}
	set := func(to access, paths ...string) {
		for _, path := range paths {
			named[path] = to
		}
	}
	set(writable, box.Writable...)
	set(throwaway, box.Throwaway...)
	set(readOnly, box.ReadOnly...)
	set(hidden, box.Hidden...)
	set(hidden, "/dev")

	plan := mountPlan{writableRoot: named["/"] == writable}
	mounted := map[string]access{"/": readOnly, "/dev": hidden}
	if plan.writableRoot {
		mounted["/"] = writable
	}
	for _, socket := range box.Sockets {
		if outer, _ := around(socket, named); outer == hidden {
			set(readOnly, socket)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(named)) {
		outer, between := around(path, mounted)
		if path == "/" || path == "/dev" || outer == named[path] {
			continue
		}
		mounted[path] = named[path]
		plan.mounts = append(plan.mounts, mount{path, named[path]})
		if outer == writable {
			plan.pins = append(plan.pins, between...)
		}
	}
	slices.Sort(plan.pins)
	plan.pins = slices.Compact(plan.pins)
	return plan
}

// around returns the access of the nearest folder above path that is in folders, which
// must have the root, and the folders between the two.
func around(path string, folders map[string]access) (_ access, between []string) {
	for {
		path = filepath.Dir(path)
		if outer, ok := folders[path]; ok {
			return outer, between
		}
		between = append(between, path)
	}
}
