package release

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// readArchive returns the files of testdata/NAME.txtar.
func readArchive(t *testing.T, name string) []txtar.File {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	check(t, err)
	return archive.Files
}

// userWith returns a new user who has the files of a fixture.
func userWith(t *testing.T, fixture string) *user {
	t.Helper()
	u := newUser(t)
	u.unpack(fixture, u.wrapper)
	return u
}

// unpack writes the files of a fixture, as if the binary at the path wrapper had
// made them. A note in brackets after a name marks what txtar cannot hold as it is.
func (u *user) unpack(fixture, wrapper string) {
	u.t.Helper()
	placeholders := u.placeholders(wrapper)
	for _, file := range readArchive(u.t, fixture) {
		name, note, _ := strings.Cut(file.Name, " ")
		path := filepath.FromSlash(placeholders.Replace(name))
		text := placeholders.Replace(string(file.Data))
		if runtime.GOOS == "windows" && text != string(file.Data) {
			u.t.Skipf("%s holds paths as they are written on Unix", fixture)
		}
		switch note {
		case "":
			writeFile(u.t, path, text)
		case "(no final newline)":
			writeFile(u.t, path, strings.TrimSuffix(text, "\n"))
		case "(gzip, base64)":
			writeFile(u.t, path, decompress(u.t, file.Data))
		case "(folder)":
			check(u.t, os.MkdirAll(path, 0o700))
		default:
			u.t.Fatalf("%s: unknown note in %q", fixture, file.Name)
		}
	}
}

func (u *user) placeholders(wrapper string) *strings.Replacer {
	u.t.Helper()
	agy, err := filepath.EvalSymlinks(u.agy)
	check(u.t, err)
	info, err := os.Stat(agy)
	check(u.t, err)
	// The release names a proof, the spent pools and an empty folder by the hash of a path.
	hash := func(path string, size int) string {
		sum := sha256.Sum256([]byte(path))
		return hex.EncodeToString(sum[:size])
	}
	return strings.NewReplacer(
		"@HOME@", u.home,
		"@HOME_ESCAPED@", url.QueryEscape(u.home),
		"@WORK@", u.work,
		"@TEMP@", u.temp,
		"@WRAPPER@", wrapper,
		"@AGY@", agy,
		"@AGY_HASH@", hash(agy, 12),
		"@DATA_HASH@", hash(u.data, 8),
		"@WORK_HASH@", hash(u.work, 8),
		"@AGY_SIZE@", strconv.FormatInt(info.Size(), 10),
		"@AGY_TIME@", strconv.FormatInt(info.ModTime().UnixNano(), 10),
	)
}

func decompress(t *testing.T, encoded []byte) string {
	t.Helper()
	compressed := base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded))
	plain, err := gzip.NewReader(compressed)
	check(t, err)
	data, err := io.ReadAll(plain)
	check(t, err)
	return string(data)
}
