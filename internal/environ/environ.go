// Package environ holds an environment as a value, and finds the folders that
// it names.
package environ

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// An Env is a list of NAME=value entries, as in [os.Environ]. Its methods
// never change the receiver.
type Env []string

// Name returns the variable that an entry sets.
func Name(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

func sets(entry, name string) bool {
	if len(entry) <= len(name) || entry[len(name)] != '=' {
		return false
	}
	if runtime.GOOS == "windows" {
		return strings.EqualFold(entry[:len(name)], name)
	}
	return entry[:len(name)] == name
}

// Lookup returns the value of a variable and whether it is set.
func (e Env) Lookup(name string) (string, bool) {
	for _, entry := range e {
		if sets(entry, name) {
			return entry[len(name)+1:], true
		}
	}
	return "", false
}

// Get returns the value of a variable, or "".
func (e Env) Get(name string) string {
	value, _ := e.Lookup(name)
	return value
}

// With returns e with name set to value. Earlier entries go, because programs
// disagree on which of two counts.
func (e Env) With(name, value string) Env {
	return append(e.Without(name), name+"="+value)
}

// Without returns e with the named variables unset.
func (e Env) Without(names ...string) Env {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return sets(entry, name) })
	})
}

// WithProxy returns e with the proxy variables set. Loopback is exempt, because agy talks to
// a server of its own there.
func (e Env) WithProxy(proxy string) Env {
	var exempt []string
	all := e.Get("NO_PROXY") + "," + e.Get("no_proxy") + ",localhost,127.0.0.1,::1"
	for host := range strings.FieldsFuncSeq(all, func(r rune) bool { return r == ',' || r == ' ' }) {
		if !slices.Contains(exempt, host) {
			exempt = append(exempt, host)
		}
	}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		e = e.With(strings.ToLower(name), proxy).With(name, proxy)
	}
	noProxy := strings.Join(exempt, ",")
	return e.With("no_proxy", noProxy).With("NO_PROXY", noProxy)
}

// Home returns the user's home folder as agy finds it, or "".
func (e Env) Home() string {
	if runtime.GOOS == "windows" {
		return e.Get("USERPROFILE")
	}
	return e.Get("HOME")
}

// ExpandHome replaces a leading ~ in a path that no shell has seen.
func (e Env) ExpandHome(path string) string {
	rest, ok := strings.CutPrefix(path, "~")
	if home := e.Home(); ok && home != "" && (rest == "" || os.IsPathSeparator(rest[0])) {
		return filepath.Join(home, rest)
	}
	return path
}

// ConfigDir returns the wrapper's config folder. Like its siblings it returns
// "" when there is no home, and never a path under the working directory.
func (e Env) ConfigDir() string { return e.xdg("XDG_CONFIG_HOME", ".config") }

// CacheDir returns the wrapper's folder for what can be made again, or "".
func (e Env) CacheDir() string { return e.xdg("XDG_CACHE_HOME", ".cache") }

// StateDir returns the wrapper's folder for what must be kept, or "".
func (e Env) StateDir() string { return e.xdg("XDG_STATE_HOME", ".local/state") }

// DataDir returns the wrapper's folder for what setup installs, or "".
func (e Env) DataDir() string { return e.xdg("XDG_DATA_HOME", ".local/share") }

func (e Env) xdg(variable, underHome string) string {
	if dir := e.Get(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "agy-wrap")
	}
	if home := e.Home(); filepath.IsAbs(home) {
		return filepath.Join(home, underHome, "agy-wrap")
	}
	return ""
}

// Int returns the value of a variable as a number, or 0.
func (e Env) Int(name string) int {
	n, _ := strconv.Atoi(e.Get(name))
	return n
}
