package datadir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"agy-wrap/internal/rawjson"
	"agy-wrap/internal/safefile"
)

// Regular is [os.Stat] for a file that is to be read: a pipe would never end.
func Regular(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return info, err
}

// FirstEntries returns at most n entries of dir, sorted by name, without reading the others.
func FirstEntries(dir string, n int) ([]fs.DirEntry, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(n)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	if errors.Is(err, io.EOF) {
		return entries, nil
	}
	return entries, err
}

// ReadFile is [safefile.Read] for a regular file.
func ReadFile(path string, limit int64) ([]byte, error) {
	if _, err := Regular(path); err != nil {
		return nil, err
	}
	return safefile.Read(path, limit)
}

// ReadJSON decodes a regular file of at most limit bytes. An empty one leaves into as it is.
func ReadJSON(path string, limit int64, into any) error {
	data, err := ReadFile(path, limit)
	if err != nil {
		return err
	}
	return decode(path, data, into)
}

func decode(path string, data []byte, into any) error {
	err := rawjson.CheckItems(data)
	if err == nil && len(data) > 0 {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// WriteJSON replaces a private file with v, as one line.
func WriteJSON(path string, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return safefile.Write(path, append(data, '\n'), 0o600)
}

// A NotFoundError says that there is no such conversation. It matches [fs.ErrNotExist].
type NotFoundError string

func (e NotFoundError) Error() string { return string(e) }
func (NotFoundError) Unwrap() error   { return fs.ErrNotExist }
