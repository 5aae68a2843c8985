package launch

import (
	"runtime"
	"strings"
)

// ArgumentRoom returns how many bytes one more argument may safely have.
func (c Command) ArgumentRoom() int {
	const slack = 2048 // for flags that are added later
	if runtime.GOOS == "linux" {
		return 128<<10 - len("--prompt=") - 1
	}
	used := slack + len(c.Path)
	for _, arg := range c.Args {
		used += len(arg) + 9 + strings.Count(arg, `"`) + strings.Count(arg, `\`) // Windows may escape these.
	}
	if runtime.GOOS == "windows" {
		// The whole line has 32,767 characters, and quoting can double one.
		return (32767 - used) / 2
	}
	for _, entry := range c.Env {
		used += len(entry) + 9
	}
	return 256<<10 - used
}
