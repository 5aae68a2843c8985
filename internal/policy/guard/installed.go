package guard

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"agy-wrap/internal/launch"
	"agy-wrap/internal/safefile"
)

// A Hook is what the plugin has agy run.
type Hook struct {
	Program  string
	Flags    []string
	Disabled bool
}

// ReadHook returns the hook of the plugin in dir. It fails for one that no release of
// [PlanInstall] has written.
func ReadHook(dir string) (Hook, error) {
	const largest = 1 << 20
	path := filepath.Join(dir, hooksFile)
	data, err := safefile.Read(path, largest)
	if err != nil {
		return Hook{}, err
	}
	var all map[string]hooks
	if err := json.Unmarshal(data, &all); err != nil {
		return Hook{}, fmt.Errorf("%s: %w", path, err)
	}
	for _, a := range all[name].PreInvocation {
		hook := parseCommand(strings.TrimSuffix(a.Command, hookWords))
		command, err := launch.ShellLine(hook.Program, hook.Flags...)
		if err == nil && command+hookWords == a.Command {
			hook.Disabled = !all[name].Enabled
			return hook, nil
		}
	}
	return Hook{}, fmt.Errorf("%s lacks the command that setup writes", path)
}

// parseCommand undoes [launch.ShellLine]. No flag of a hook has a blank or a quote in it.
func parseCommand(command string) (h Hook) {
	for {
		blank := strings.LastIndex(command, " ")
		flag := strings.Trim(command[blank+1:], "'")
		written, _ := launch.ShellLine("x", flag) // What cannot be written is no flag.
		if blank < 0 || !strings.HasPrefix(flag, "--") || written != "x"+command[blank:] {
			break
		}
		command, h.Flags = command[:blank], append([]string{flag}, h.Flags...)
	}
	h.Program = launch.ShellProgram(command)
	return h
}
