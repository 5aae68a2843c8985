package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is set by the linker in a packaged build.
var version string

// wrapperVersion returns the version of this binary.
func wrapperVersion() string {
	var built string
	if info, ok := debug.ReadBuildInfo(); ok {
		built = info.Main.Version
	}
	return cmp.Or(version, built, "(devel)")
}

type versionCmd struct{ jsonFlag }

func (versionCmd) Run(out console) error {
	report := struct {
		Version string `json:"version"`
		Go      string `json:"go"`
		OS      string `json:"os"`
		Arch    string `json:"arch"`
	}{wrapperVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH}
	return out.report(report, fmt.Sprintf("agy-wrap %s %s %s/%s\n", report.Version, report.Go, report.OS, report.Arch))
}
