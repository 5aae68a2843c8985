package wire

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/launch"
)

// ServerCommand returns how to start a stdio server whose config adds ownEnv and
// cwd to the environment and the folder of c. Its error says why it cannot start.
func ServerCommand(c launch.Command, ownEnv map[string]string, cwd string) (launch.Command, error) {
	// Never nil, which would stand for this process's environment.
	env := append(environ.Env{}, c.Env...)
	for name, value := range ownEnv {
		env = env.With(name, value)
	}
	dir := env.ExpandHome(cwd)
	if !filepath.IsAbs(dir) && c.Dir != "" {
		// Not filepath.Join, whose cleaning sends ".." astray after a symbolic link.
		dir = c.Dir + string(filepath.Separator) + dir
	}
	if _, err := os.Stat(dir); err != nil && cwd != "" {
		return c, fmt.Errorf("its cwd cannot be used: %w", err)
	}
	path, err := findCommand(env.ExpandHome(c.Path), env, dir)
	return launch.Command{Path: path, Args: c.Args, Env: env, Dir: dir}, err
}

// findCommand searches the server's own PATH, which its config may set.
func findCommand(command string, env environ.Env, dir string) (string, error) {
	if filepath.Base(command) != command {
		path := command
		if !filepath.IsAbs(path) && dir != "" {
			path = dir + string(filepath.Separator) + path
		}
		if _, err := exec.LookPath(path); err != nil {
			return "", fmt.Errorf("its command %q does not exist or cannot be run", command)
		}
		return command, nil
	}
	for _, dir := range filepath.SplitList(env.Get("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		path, err := exec.LookPath(filepath.Join(dir, command))
		if err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("its command %q is not on PATH", command)
}
