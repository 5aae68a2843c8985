package agy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Version is a release of agy. The zero value is an unknown one, which
// counts as older than any other.
type Version [3]int

// ParseVersion finds the version in the output of agy --version.
func ParseVersion(output string) Version {
	for word := range strings.FieldsSeq(output) {
		word, _, _ = strings.Cut(strings.TrimPrefix(word, "v"), "-")
		word, _, _ = strings.Cut(word, "+")
		var v Version
		parts := strings.Split(word, ".")
		ok := len(parts) == len(v)
		for i := 0; ok && i < len(v); i++ {
			n, err := strconv.Atoi(parts[i])
			v[i], ok = n, err == nil
		}
		if ok {
			return v
		}
	}
	return Version{}
}

// Known reports whether v is a real version.
func (v Version) Known() bool { return v != Version{} }

func (v Version) before(other Version) bool { return slices.Compare(v[:], other[:]) < 0 }

func (v Version) String() string {
	if !v.Known() {
		return "unknown"
	}
	return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2])
}

// Identity returns a text that changes whenever the binary at path does. agy
// replaces itself in place, so its path alone says nothing.
func Identity(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%d %d %s", info.Size(), info.ModTime().UnixNano(), path), nil
}
