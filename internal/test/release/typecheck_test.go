package release

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// goList returns the output of go list in dir.
func goList(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off")
	cmd.Stderr = t.Output()
	stdout, err := cmd.Output()
	check(t, err)
	return string(stdout)
}

// A listedPackage is an entry of go list -json.
type listedPackage struct {
	ImportPath string
	Dir        string
	GoFiles    []string
	// ImportMap leads from an import in the source to a vendored package.
	ImportMap map[string]string
}

// typeCheck returns packages of the module in dir. It checks their declarations,
// and those of all that they import, from source, so no compiler's export format
// is involved.
func typeCheck(t *testing.T, dir string, paths []string) []*types.Package {
	t.Helper()
	args := append([]string{"-deps", "-json=ImportPath,Dir,GoFiles,ImportMap"}, paths...)
	listing := json.NewDecoder(strings.NewReader(goList(t, dir, args...)))
	positions := token.NewFileSet()
	checked := map[string]*types.Package{"unsafe": types.Unsafe}
	// go list gives each package after those that it imports.
	for listing.More() {
		var listed listedPackage
		check(t, listing.Decode(&listed))
		if checked[listed.ImportPath] != nil {
			continue
		}
		config := types.Config{
			IgnoreFuncBodies: true,
			Importer:         importer{checked, listed.ImportMap},
			Sizes:            types.SizesFor("gc", runtime.GOARCH),
		}
		pkg, err := config.Check(listed.ImportPath, positions, listed.parse(t, positions), nil)
		check(t, err)
		checked[listed.ImportPath] = pkg
	}

	var packages []*types.Package
	for _, path := range paths {
		packages = append(packages, checked[path])
	}
	return packages
}

func (p listedPackage) parse(t *testing.T, positions *token.FileSet) []*ast.File {
	t.Helper()
	var files []*ast.File
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		check(t, err)
		files = append(files, file)
	}
	return files
}

// An importer finds one package's imports among those that are checked already.
type importer struct {
	checked   map[string]*types.Package
	importMap map[string]string
}

func (i importer) Import(path string) (*types.Package, error) {
	if i.importMap[path] != "" {
		path = i.importMap[path]
	}
	if i.checked[path] == nil {
		return nil, fmt.Errorf("go list did not give %s before its importer", path)
	}
	return i.checked[path], nil
}
