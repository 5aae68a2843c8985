package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
)

// sim is one run of the fake agy.
type sim struct {
	knobs      knobs
	version    version
	record     recorder
	flags      flags
	out        output
	cwd        string
	geminiDir  string
	settings   settings
	ignoreTerm atomic.Bool
}

// exitError ends the process with a status, after a message on stderr if it has one.
type exitError struct {
	status  int
	message string
}

func (e *exitError) Error() string { return e.message }

func exitf(status int, format string, args ...any) error {
	return &exitError{status, fmt.Sprintf(format, args...)}
}

// unconfirmed refuses what real agy is not known to accept, so that no caller comes to depend on it.
func unconfirmed(what string) error {
	return exitf(2, "agysim: refusing %s: what agy does with it is not known", what)
}

func main() {
	err := run(os.Args[1:])
	if err == nil {
		return
	}
	exit := &exitError{status: 70, message: "agysim: " + err.Error()}
	errors.As(err, &exit)
	if exit.message != "" {
		stderrf("%s", exit.message)
	}
	os.Exit(exit.status)
}

func run(args []string) error {
	if len(args) == 2 && args[0] == grandchildArg {
		holdPipes(args[1])
		return nil
	}
	s, err := newSim()
	if err != nil {
		return err
	}
	ctx := s.watchSignals()
	s.flags, err = parseFlags(args, s.version)
	s.record.process(args, s.cwd, s.flags.on("version") || s.flags.subcommand() == "models")
	if err != nil {
		return err
	}
	if s.knobs.broken("print-attached") && slices.Contains(args, "--print="+s.flags.get("print")) {
		return exitf(2, "flags provided but not defined: -print=")
	}
	return s.dispatch(ctx)
}

func newSim() (*sim, error) {
	s := &sim{knobs: loadKnobs()}
	s.record = recorder(s.knobs.get("RECORD"))
	var err error
	s.version, err = parseVersion(s.knobs.or("VERSION", "1.5.19"))
	if err != nil {
		return nil, err
	}
	if err := s.knobs.applyBreak(); err != nil {
		return nil, err
	}
	s.cwd, err = os.Getwd()
	if err != nil {
		return nil, err
	}
	s.cwd = resolved(s.cwd)
	s.ignoreTerm.Store(s.knobs.on("IGNORE_TERM"))
	return s, nil
}

func (s *sim) dispatch(ctx context.Context) error {
	switch {
	case s.flags.on("help") || s.flags.subcommand() == "help":
		stderrf("%s", usage(s.version))
		return nil
	case s.flags.on("version"):
		stdoutf("%s\n", s.version.text)
		return nil
	}
	if s.flags.on("continue") && s.knobs.on("CONTINUE_WINS") {
		delete(s.flags.values, "conversation")
	}
	if err := s.flags.validate(s.version); err != nil {
		return err
	}
	s.out = output{format: s.flags.get("output-format")}
	s.geminiDir = s.flags.get("gemini_dir")
	if s.geminiDir == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		s.geminiDir = filepath.Join(home, ".gemini")
	}
	if err := s.loadSettings(); err != nil {
		return err
	}
	if s.flags.subcommand() != "" {
		return s.runSubcommand(ctx)
	}
	return s.converse(ctx)
}

func (s *sim) dataDir() string {
	if dir := os.Getenv("ANTIGRAVITY_USER_DATA_DIR"); dir != "" && s.knobs.on("READ_USER_DATA_DIR") {
		return dir
	}
	if name := s.flags.get("app_data_dir"); name != "" && !s.knobs.broken("app-data-dir") {
		return filepath.Join(s.geminiDir, name)
	}
	return filepath.Join(s.geminiDir, "antigravity-cli")
}

func (s *sim) configDir() string { return filepath.Join(s.geminiDir, "config") }

// resolved follows symbolic links as far as the path exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(resolved(dir), filepath.Base(path))
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
