// Package history finds what a user means by a session name, a backup or an age, and
// forks and deletes conversations.
package history

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"agy-wrap/catalog"
	"agy-wrap/internal/environ"
	"agy-wrap/internal/exit"
	"agy-wrap/session"
)

// Names returns the store of session names.
func Names(env environ.Env) session.Store { return session.Store{Dir: env.StateDir()} }

// Lookup returns the id that the session name ref stands for, or else ref itself.
// The id of a conversation in root wins over a name. A store that cannot be read
// is reported to warn.
func Lookup(names session.Store, root, ref string, warn func(error)) string {
	if catalog.Exists(root, ref) {
		return ref
	}
	id, err := names.Lookup(ref)
	if err != nil {
		warn(err)
	}
	return cmp.Or(id, ref)
}

// BackupDir returns the folder of the conversations that were reset.
func BackupDir(env environ.Env) (string, error) {
	state := env.StateDir()
	if state == "" {
		return "", exit.Usage.Errorf("there is no state folder to keep backups in; set HOME or XDG_STATE_HOME")
	}
	return backupsIn(state), nil
}

func backupsIn(state string) string { return filepath.Join(state, "backups") }

// ChooseBackup returns the newest of backups that ref names, preferring those
// that came from root. backups are newest first, and ref is a conversation's id,
// the start of a backup's name, or "last".
func ChooseBackup(backups []session.Backup, ref, root string) (session.Backup, error) {
	matches := slices.DeleteFunc(slices.Clone(backups), func(b session.Backup) bool { return b.ID != ref })
	if len(matches) == 0 {
		matches = slices.DeleteFunc(slices.Clone(backups), func(b session.Backup) bool {
			return ref != "last" && !strings.HasPrefix(filepath.Base(b.Path), ref)
		})
	}
	if len(matches) == 0 {
		return session.Backup{}, exit.Usage.Errorf("no backup of %q; agy-wrap sessions restore lists them", ref)
	}
	fromRoot := slices.IndexFunc(matches, func(b session.Backup) bool { return b.Root == root })
	chosen := matches[max(fromRoot, 0)]
	other := slices.IndexFunc(matches, func(b session.Backup) bool { return b.ID != chosen.ID })
	if other >= 0 && ref != "last" {
		return session.Backup{}, exit.Usage.Errorf("%q starts both %s and %s; give more of it", ref, chosen.ID, matches[other].ID)
	}
	return chosen, nil
}

// ParseAge returns the time that value names: an age such as 12h or 7d, or a local
// date with an optional time of day. For "" it returns the zero Time.
func ParseAge(value string) (time.Time, error) {
	if value == "" {
		return time.Time{}, nil
	}
	stamp := strings.Replace(strings.TrimSpace(value), " ", "T", 1)
	for _, layout := range [...]string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		if t, err := time.ParseInLocation(layout, stamp, time.Local); err == nil {
			return t, nil
		}
	}
	if age, err := time.ParseDuration(stamp); err == nil && age >= 0 {
		return time.Now().Add(-age), nil
	}
	for unit, days := range map[string]int{"d": 1, "w": 7} {
		count, ok := strings.CutSuffix(strings.ToLower(stamp), unit)
		n, err := strconv.ParseUint(count, 10, 16)
		if ok && err == nil {
			return time.Now().AddDate(0, 0, -days*int(n)), nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is neither an age such as 12h, 7d or 2w nor a date such as 2026-06-28", value)
}
