package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// knobs holds the lines of the agysim.conf files, by name without the prefix.
type knobs map[string]string

func loadKnobs() knobs {
	var dirs []string
	if self, err := os.Executable(); err == nil {
		dirs = append(dirs, filepath.Dir(self))
	}
	if home, err := os.UserHomeDir(); err == nil {
		dirs = append(dirs, home)
	}
	k := knobs{}
	for _, dir := range dirs {
		data, _ := os.ReadFile(filepath.Join(dir, "agysim.conf")) // the file is optional
		for line := range strings.Lines(string(data)) {
			if name, value, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "="); ok {
				k[strings.TrimPrefix(strings.TrimSpace(name), "AGYSIM_")] = value
			}
		}
	}
	return k
}

func (k knobs) get(name string) string {
	if value, ok := os.LookupEnv("AGYSIM_" + name); ok {
		return value
	}
	return k[name]
}

func (k knobs) or(name, fallback string) string { return cmp.Or(k.get(name), fallback) }

func (k knobs) on(name string) bool {
	on, _ := strconv.ParseBool(k.get(name))
	return on
}

// number is 0 for a knob that is not set.
func (k knobs) number(name string) int {
	n, _ := strconv.Atoi(k.get(name))
	return n
}

// version is the release of agy that is imitated.
type version struct {
	text  string
	parts [3]int
}

func parseVersion(text string) (version, error) {
	v := version{text: text}
	if _, err := fmt.Sscanf(text, "%d.%d.%d", &v.parts[0], &v.parts[1], &v.parts[2]); err != nil {
		return v, fmt.Errorf("AGYSIM_VERSION %q is not of the form 1.5.19", text)
	}
	return v, nil
}

// from reports whether this is the given release or a later one. Every version is from "".
func (v version) from(release string) bool {
	other, _ := parseVersion(release)
	return slices.Compare(v.parts[:], other.parts[:]) >= 0
}

// fatalPrefix opens the stderr line of a run-time error.
func (v version) fatalPrefix() string {
	if v.from("1.1.28") {
		return "error: "
	}
	return "Error: "
}
