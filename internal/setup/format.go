package setup

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/text"
)

// A Format is a language in which variables are set. All have # comments.
type Format string

// The formats.
const (
	Sh         Format = "sh"
	Fish       Format = "fish"
	PowerShell Format = "powershell"
	Dotenv     Format = "dotenv"
)

// UserShell returns the format of the user's shell.
func UserShell(env environ.Env) Format {
	shell := filepath.Base(env.Get("SHELL"))
	switch {
	case shell == "fish":
		return Fish
	case shell == "pwsh" || runtime.GOOS == "windows":
		return PowerShell
	}
	return Sh
}

// A Variable is one setting for a host.
type Variable struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Set returns the line that sets v.
func (f Format) Set(v Variable) (string, error) {
	value, err := f.quote(v.Value)
	if err != nil {
		return "", fmt.Errorf("%s: %w", v.Name, err)
	}
	switch f {
	case Fish:
		return "set -gx " + v.Name + " " + value, nil
	case PowerShell:
		return "$env:" + v.Name + " = " + value, nil
	case Dotenv:
		return v.Name + "=" + value, nil
	}
	return "export " + v.Name + "=" + value, nil
}

// SetFor returns the lines that set variables for one program. In a shell, that is a
// function of the program's name, so that nothing else gets them.
func (f Format) SetFor(program string, variables []Variable) (string, error) {
	var sets, pairs, names []string
	for _, v := range variables {
		set, err := f.Set(v)
		if err != nil {
			return "", err
		}
		value, _ := f.quote(v.Value) // Set has done the same.
		sets, pairs, names = append(sets, set), append(pairs, v.Name+"="+value), append(names, "$env:"+v.Name)
	}
	switch f {
	case Dotenv:
		return strings.Join(sets, "\n"), nil
	case Fish:
		return fmt.Sprintf("function %s; env %s %[1]s $argv; end", program, strings.Join(pairs, " ")), nil
	case PowerShell:
		return fmt.Sprintf(`function %s {
  $program = @(Get-Command %[1]s -CommandType Application, ExternalScript)[0]
  $before = %s
  %s
  try { if ($MyInvocation.ExpectingInput) { $input | & $program @args } else { & $program @args } }
  finally { %[2]s = $before }
}`, program, strings.Join(names, ", "), strings.Join(sets, "; ")), nil
	}
	return fmt.Sprintf(`%s() { env %s %[1]s "$@"; }`, program, strings.Join(pairs, " ")), nil
}

// PathLine returns the line that puts dir first on PATH.
func (f Format) PathLine(dir string) (string, error) {
	if strings.ContainsRune(dir, filepath.ListSeparator) {
		return "", fmt.Errorf("%q cannot be on PATH, because it has %q in it; set XDG_DATA_HOME to another folder", dir, filepath.ListSeparator)
	}
	line, err := f.Set(Variable{"PATH", dir})
	switch {
	case err != nil:
		return "", err
	case f == Fish:
		return line + " $PATH", nil
	case f == PowerShell:
		return line + " + [IO.Path]::PathSeparator + $env:PATH", nil
	}
	return line + `:"$PATH"`, nil
}

func (f Format) quote(value string) (string, error) {
	// No quoting keeps these from steering the terminal that shows the line.
	if text.Line(value) != value || strings.ContainsFunc(value, unicode.IsControl) {
		return "", fmt.Errorf("%q has a character that cannot be printed safely; rename it", value)
	}
	switch {
	case f == Dotenv && strings.Contains(value, "${"):
		return "", fmt.Errorf("%q has ${ in it, which a .env file always expands; use --format sh", value)
	case f == Dotenv || f == Fish:
		return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value) + "'", nil
	case f == PowerShell:
		// PowerShell ends a string at a typographic quote too.
		return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(value) + "'", nil
	}
	return text.ShellQuote(value), nil
}
