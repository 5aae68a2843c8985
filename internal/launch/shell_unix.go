//go:build unix

package launch

import (
	"os/exec"
	"strings"

	"agy-wrap/internal/text"
)

// MaxShellLine is how many bytes a line for the shell may have. It is one argument
// of sh, and Linux takes 128 KiB.
const MaxShellLine = 120000

// Shell returns the command that runs line in the system's shell.
func Shell(line string) (Command, error) {
	path, err := exec.LookPath("sh")
	return Command{Path: path, Args: []string{"-c", line}}, err
}

// ShellLine returns the line with which the system's shell runs program with args.
func ShellLine(program string, args ...string) (string, error) {
	line := text.ShellQuote(program)
	for _, arg := range args {
		line += " " + text.ShellQuote(arg)
	}
	return line, nil
}

// ShellProgram returns the program of a [ShellLine] that has no arguments.
func ShellProgram(line string) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(line, "'"), "'"), `'\''`, "'")
}

// NeedsDoubleQuotes is false: sh takes single ones.
func NeedsDoubleQuotes(string) bool { return false }

// Garbles is false: an argument reaches any program as it is.
func Garbles(_, _ string) bool { return false }
