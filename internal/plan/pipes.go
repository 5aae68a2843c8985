package plan

import (
	"io/fs"
	"os"
	"slices"
	"strings"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/safefile"
	"agy-wrap/internal/schema"
	"agy-wrap/internal/settings"
)

// WithLastingFiles returns the call to plan. If the answer is checked, or agy may be started
// more than once, its arguments hold the contents of any pipe that they name.
func (c Call) WithLastingFiles() (Call, error) {
	steps := append(followingSteps(), settings.PermitStep, settings.ReadStep)
	mayFollow := func(s settings.Setting) bool {
		return s.Asks() && (slices.Contains(steps, s.Needs) || s.Name == settings.Lean.Name || s.Name == settings.Session.Name)
	}
	if !c.Kind.Prints() || (!c.Fed && !slices.ContainsFunc(c.Settings.All(), mayFollow)) {
		return c, nil
	}
	_, _ = c.config.Given() // Turn passes on what this reads from a pipe, and agy says what is wrong.
	path := c.Args.Get("json-schema")
	info, err := os.Stat(path)
	if err != nil || info.Mode()&fs.ModeNamedPipe == 0 {
		return c, nil //nolint:nilerr // It is a schema itself, or agy will say what is wrong.
	}
	source, err := safefile.Read(path, schema.MaxBytes)
	if err != nil {
		return c, exit.Usage.Errorf("--json-schema: %w", err)
	}
	c.Args, c.schemaWasRead = c.Args.Clone(), true
	c.Args.Set("json-schema", strings.TrimSpace(string(source)))
	return c, nil
}
