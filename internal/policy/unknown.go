package policy

import (
	"fmt"
	"slices"

	"agy-wrap/internal/agy"
)

// RunsNoModel reports whether command, a subcommand with its arguments, is sure to start
// no model. The remote-control daemon does, and a newer agy's subcommand may.
func RunsNoModel(command []string) bool {
	if command[0] == "remote-control" {
		return len(command) > 1 && slices.Contains([]string{"status", "stop", "help", "-h", "--help"}, command[1])
	}
	return slices.Contains(agy.Subcommands(), command[0])
}

// CheckPassThrough refuses to pass on, past a restriction, arguments that agy may read
// otherwise than the wrapper does: an unknown flag may take the next word, or leave it
// to be a subcommand.
func CheckPassThrough(restriction string, args *agy.Args) error {
	i := slices.IndexFunc(args.Flags, agy.Flag.InDoubt)
	if restriction == "" || i < 0 {
		return nil
	}
	return cannotEnforce(restriction, fmt.Errorf("%.40s is no flag that the wrapper knows, so it cannot tell what agy will run; write %.40[1]s=true or %.40[1]s=VALUE",
		args.Flags[i].Spelling()))
}
