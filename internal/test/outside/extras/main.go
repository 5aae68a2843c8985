// Extras writes what a release holds beside the binary into the folder that
// its argument names: completions, the man page, and the licences of the linked
// modules. GoReleaser runs it from the root of the repository.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: extras FOLDER")
		os.Exit(2)
	}
	if err := write(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "extras:", err)
		os.Exit(1)
	}
}

func write(dir string) error {
	notices, err := licences()
	if err != nil {
		return err
	}
	files := map[string][]byte{"THIRD-PARTY-LICENSES": notices}
	for name, kind := range map[string]string{"agy-wrap.bash": "bash", "_agy-wrap": "zsh", "agy-wrap.fish": "fish", "agy-wrap.1.gz": "man"} {
		files[name], err = goTool(nil, "run", "-trimpath", ".", "completion", kind)
		if err != nil {
			return err
		}
	}
	var page bytes.Buffer
	zip := gzip.NewWriter(&page)
	_, err = zip.Write(files["agy-wrap.1.gz"])
	if err := errors.Join(err, zip.Close(), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	files["agy-wrap.1.gz"] = page.Bytes()
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// licences returns the licence files of each module that is linked
// on any system.
func licences() ([]byte, error) {
	var modules []string
	for _, system := range []string{"linux", "darwin", "windows"} {
		out, err := goTool([]string{"GOOS=" + system}, "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}", ".")
		if err != nil {
			return nil, err
		}
		modules = slices.AppendSeq(modules, strings.Lines(string(out)))
	}
	slices.Sort(modules)
	var all []byte
	for _, module := range slices.Compact(modules) {
		name, dir, ok := strings.Cut(strings.TrimSpace(module), " ")
		if !ok {
			continue
		}
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		before := len(all)
		for _, e := range entries {
			upper := strings.ToUpper(e.Name())
			if e.IsDir() || (!strings.Contains(upper, "LICENSE") && !strings.HasPrefix(upper, "COPYING") && !strings.HasPrefix(upper, "NOTICE")) {
				continue
			}
			data, err := os.ReadFile(filepath.Join(dir, e.Name()))
			if err != nil {
				return nil, err
			}
			all = fmt.Appendf(all, "==== %s: %s ====\n\n%s\n", name, e.Name(), data)
		}
		if len(all) == before {
			return nil, fmt.Errorf("the module %s has no licence file in %s", name, dir)
		}
	}
	return append([]byte("Go's standard library has the same licence as golang.org/x/sys.\n\n"), all...), nil
}

func goTool(env []string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(append(os.Environ(), "CGO_ENABLED=0"), env...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go %s: %w", strings.Join(args, " "), err)
	}
	return out, nil
}
