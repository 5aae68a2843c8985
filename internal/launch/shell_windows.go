package launch

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf16"

	"golang.org/x/sys/windows"
)

const (
	// MaxShellLine is how many bytes a line for the shell may have. cmd.exe takes
	// 8,191 characters, its own name and flags among them.
	MaxShellLine = 8000
	// maxCommandLine is how many characters Windows takes for any program.
	maxCommandLine = 32766

	// operators are what cmd.exe acts on outside double quotes.
	operators = "&|<>^()"
)

// Shell returns the command that runs line in the system's shell.
func Shell(line string) (Command, error) {
	if strings.ContainsAny(strings.TrimSpace(line), "\r\n") {
		return Command{}, errors.New("cmd.exe would run only the first line of the command; put it in a script")
	}
	c, err := cmdExe(strings.TrimSpace(line))
	// Otherwise a file in the working directory would stand in for a program on PATH.
	c.Env = append(os.Environ(), "NoDefaultCurrentDirectoryInExePath=1")
	return c, err
}

func cmdExe(line string) (Command, error) {
	if length(line) > MaxShellLine {
		return Command{}, fmt.Errorf("the command line has %d characters, and cmd.exe takes %d", length(line), MaxShellLine)
	}
	system, err := windows.GetSystemDirectory()
	// These flags turn off the user's AutoRun and !NAME!, and keep the line's own quotes.
	return Command{Path: filepath.Join(system, "cmd.exe"), line: `cmd.exe /d /v:off /s /c "` + line + `"`}, err
}

// ShellLine returns the line with which the system's shell runs program with args. It has
// no quotes unless [NeedsDoubleQuotes], so no argument may need any.
func ShellLine(program string, args ...string) (string, error) {
	word := shortened(program)
	switch {
	case strings.Contains(word, "%"):
		return "", fmt.Errorf("cmd.exe, which runs agy's hooks, may take the %% in %s for a variable; move the wrapper to another folder", program)
	case slices.ContainsFunc(args, needsQuotes):
		return "", fmt.Errorf("cmd.exe would not pass on the arguments %.200q as they are", args)
	case !isProgramWord(word):
		// cmd.exe may take the quotes off a line that starts with one.
		word = `@"` + word + `"`
	}
	return strings.Join(append([]string{word}, args...), " "), nil
}

// ShellProgram returns the program of a [ShellLine] that has no arguments.
func ShellProgram(line string) string {
	path := strings.TrimSuffix(strings.TrimPrefix(line, `@"`), `"`)
	// This gives a shortened folder its long name back.
	dir, err := filepath.EvalSymlinks(filepath.Dir(path))
	long := filepath.Join(dir, filepath.Base(path))
	if err == nil && shortened(long) == path {
		return long
	}
	return path
}

// NeedsDoubleQuotes reports whether [ShellLine] has to quote program.
func NeedsDoubleQuotes(program string) bool { return !isProgramWord(shortened(program)) }

func needsQuotes(arg string) bool {
	return arg == "" || strings.ContainsAny(arg, operators+`"%!,;`) || strings.ContainsFunc(arg, unicode.IsSpace)
}

func isProgramWord(path string) bool { return !needsQuotes(path) && !strings.Contains(path, "=") }

// shortened returns path with its folder's 8.3 name, if that spares it quotes. Not
// every volume has such names.
func shortened(path string) string {
	path = filepath.FromSlash(path)
	dir, err := windows.UTF16PtrFromString(filepath.Dir(path))
	if isProgramWord(path) || err != nil {
		return path
	}
	var name [windows.MAX_PATH]uint16
	n, err := windows.GetShortPathName(dir, &name[0], uint32(len(name)))
	short := filepath.Join(windows.UTF16ToString(name[:]), filepath.Base(path))
	if err != nil || int(n) >= len(name) || !isProgramWord(short) {
		return path
	}
	return short
}

// Garbles reports whether arg may not reach the program at path as it is.
func Garbles(path, arg string) bool {
	return isBatch(path) && (strings.ContainsAny(arg, "\"%\r\n") || len(batchWord(arg)) > MaxShellLine/2)
}

func isBatch(path string) bool {
	ext := strings.ToLower(filepath.Ext(strings.TrimRight(path, ". ")))
	return ext == ".cmd" || ext == ".bat"
}

// forSystem returns c as Windows is to start it, with its whole command line.
func (c Command) forSystem() (Command, error) {
	switch {
	case c.line != "":
		return c, nil
	case isBatch(c.Path):
		return c.throughCmdExe()
	}
	c.line = windows.ComposeCommandLine(c.argv())
	if length(c.line) > maxCommandLine {
		return c, fmt.Errorf("%w: it has %d characters, and Windows takes %d", syscall.E2BIG, length(c.line), maxCommandLine)
	}
	return c, nil
}

// throughCmdExe runs a batch file so that its arguments stay text. Left to itself,
// Windows would hand them to cmd.exe as commands.
func (c Command) throughCmdExe() (Command, error) {
	line := batchWord(filepath.FromSlash(c.Path))
	for _, arg := range c.Args {
		line += " " + batchWord(arg)
	}
	if what := batchHazard(line, strings.Join(c.Args, "")); what != "" {
		return c, fmt.Errorf("a batch file cannot safely be given %s, so name the program that it starts", what)
	}
	shell, err := cmdExe(line)
	c.Path, c.line = shell.Path, shell.line
	return c, err
}

// batchHazard returns what no quoting keeps cmd.exe from acting on, or "". args is
// the text of all the arguments in line.
func batchHazard(line, args string) string {
	// An escape in a URL, such as %20, starts no variable's name.
	variable := regexp.MustCompile(`%[^0-9%][^%]*%`)
	switch {
	case strings.ContainsAny(args, "\r\n"):
		return "a line break"
	case variable.MatchString(line):
		return "text between percent signs"
	case strings.Contains(args, `"`) && strings.ContainsAny(args, operators):
		// After such a quote, cmd.exe takes what is quoted for what is not.
		return "a double quote beside one of " + operators
	}
	return ""
}

func batchWord(arg string) string {
	if isProgramWord(arg) {
		return arg
	}
	// EscapeArg quotes only what has a space, so it is lent one.
	return `"` + windows.EscapeArg(" " + arg)[len(`" `):]
}

// length counts as Windows does.
func length(s string) int { return len(utf16.Encode([]rune(s))) }
