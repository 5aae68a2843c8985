package thread

import (
	"strings"
	"testing"

	"agy-wrap/session"
)

func TestChooseBackup(t *testing.T) {
	backups := []session.Backup{
		{ID: "abcd", Root: "app", Path: "backups/abcd-4"},
		{ID: "abc", Root: "app", Path: "backups/abc-3"},
		{ID: "abc", Root: "cli", Path: "backups/abc-2"},
		{ID: "abc", Root: "cli", Path: "backups/abc-1"},
		{ID: "xyz", Root: "cli", Path: "backups/xyz-0"},
	}
	for _, c := range []struct{ name, ref, root, path, fault string }{
		{"an id wins over the start of a longer one", "abc", "app", "backups/abc-3", ""},
		{"the newest of this root", "abc", "cli", "backups/abc-2", ""},
		{"else the newest of any root", "abc", "other", "backups/abc-3", ""},
		{"the start of an id", "x", "cli", "backups/xyz-0", ""},
		{"a backup's name", "abc-1", "cli", "backups/abc-1", ""},
		{"last of this root", "last", "cli", "backups/abc-2", ""},
		{"last of any root", "last", "other", "backups/abcd-4", ""},
		{"the start of two ids", "ab", "cli", "", "starts both abc and abcd"},
		{"no match", "q", "cli", "", "no backup of"},
	} {
		got, err := chooseBackup(backups, c.ref, c.root)
		if got.Path != c.path || (err == nil) != (c.fault == "") {
			t.Errorf("%s: got %q, %v; want %q", c.name, got.Path, err, c.path)
		}
		if err != nil && !strings.Contains(err.Error(), c.fault) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.fault)
		}
	}
}
