package launch

import (
	"reflect"
	"testing"
)

func TestPlanMounts(t *testing.T) {
	type paths = []string
	for name, c := range map[string]struct {
		box  Sandbox
		want mountPlan
	}{
		"what changes nothing": {
			Sandbox{Writable: paths{"/dev", "/a/b", "/a", "/a-b"}, ReadOnly: paths{"/r"}, Hidden: paths{"/dev/x"}, Sockets: paths{"/s"}},
			mountPlan{mounts: []mount{{"/a", writable}, {"/a-b", writable}}},
		},
		"pins up to the outermost writable folder": {
			Sandbox{Writable: paths{"/a", "/a/b"}, ReadOnly: paths{"/a/b/c/r"}, Hidden: paths{"/a/b/h"}},
			mountPlan{mounts: []mount{{"/a", writable}, {"/a/b/c/r", readOnly}, {"/a/b/h", hidden}}, pins: paths{"/a/b", "/a/b/c"}},
		},
		"the stricter of two": {
			Sandbox{Writable: paths{"/", "/h", "/r"}, ReadOnly: paths{"/h", "/r"}, Hidden: paths{"/h"}},
			mountPlan{writableRoot: true, mounts: []mount{{"/h", hidden}, {"/r", readOnly}}},
		},
		"under a cover": {
			Sandbox{Writable: paths{"/dev/shm/w", "/h/w"}, Hidden: paths{"/h", "/h/h"}, Sockets: paths{"/h/s"}},
			mountPlan{mounts: []mount{{"/dev/shm/w", writable}, {"/h", hidden}, {"/h/s", readOnly}, {"/h/w", writable}}},
		},
	} {
		if got := planMounts(c.box); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
