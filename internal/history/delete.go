package history

import (
	"bytes"
	"context"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"

	"agy-wrap/internal/history/ondisk"
	"agy-wrap/internal/safefile"
)

// deleteConversation removes a conversation from root for good, unless agy has it open.
// After a kill, another call finishes the work.
func deleteConversation(state, root, id string) error {
	release, err := ondisk.Lock(backupsIn(state), root, id)
	if err != nil {
		return err
	}
	defer release()
	files, err := ondisk.Inventory(root, id)
	if err != nil {
		return err
	}
	if err := ondisk.Remove(root, files); err != nil {
		return err
	}
	// The summaries are a cache, in which agy itself leaves the rows of what it deletes.
	_ = execute(filepath.Join(root, "conversation_summaries.db"), "DELETE FROM conversation_summaries WHERE conversation_id = ?", id)
	release() // Windows deletes no open file.
	os.Remove(ondisk.PresencePath(root, id))
	return nil
}

// whileInUse calls try for as long as it fails with [ondisk.ErrInUse], up to limit.
func whileInUse(limit time.Duration, try func() error) error {
	inUse := func(err error) bool { return errors.Is(err, ondisk.ErrInUse) }
	return safefile.Retry(limit, inUse, try)
}

// execute runs SQL with one parameter on a database that exists.
func execute(path, statements, parameter string) error {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=rw&_pragma=busy_timeout(2000)"}
	conn, err := new(sqlite.Driver).Open(uri.String())
	if err != nil {
		return err
	}
	_, err = conn.(driver.ExecerContext).ExecContext(context.Background(), statements, []driver.NamedValue{{Ordinal: 1, Value: parameter}})
	return errors.Join(err, conn.Close())
}

// editLatest lets edit change agy's cache for -c, which maps folders to conversations.
// agy takes no lock on it, so the edit is made again if agy writes meanwhile.
func editLatest(root string, edit func(latest map[string]string)) (err error) {
	const attempts = 5
	for range attempts {
		err = editLatestOnce(filepath.Join(root, "cache", "last_conversations.json"), edit)
		if !errors.Is(err, errChanged) {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("-c may name a conversation that is deleted: %w", err)
	}
	return nil
}

var errChanged = errors.New("agy keeps changing its cache")

func editLatestOnce(path string, edit func(map[string]string)) error {
	const largest = 16 << 20
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil //nolint:nilerr // Without a cache, -c names nothing.
	}
	data, err := safefile.Read(path, largest)
	if err != nil {
		return err
	}
	var before map[string]string
	if json.Unmarshal(data, &before) != nil {
		return nil //nolint:nilerr // Nor does a damaged one.
	}
	after := maps.Clone(before)
	edit(after)
	if maps.Equal(before, after) {
		return nil
	}
	edited, err := json.MarshalIndent(after, "", "  ")
	if err != nil {
		return err
	}
	return safefile.WriteIf(path, edited, info.Mode().Perm(), func(old string) error {
		current, _ := safefile.Read(old, largest)
		if !bytes.Equal(current, data) {
			return errChanged
		}
		return nil
	})
}
