package openclaw

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"agy-wrap/internal/environ"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/text"
)

// commandTimeout allows for a cold start of OpenClaw on a small machine.
const commandTimeout = 5 * time.Minute

// A Host is one installation of OpenClaw.
type Host struct {
	// Config is the path of its config file, which need not exist.
	Config string
	// PluginDir is in its state folder, so that each profile has its own plugin.
	PluginDir string
	// Command is the path of the program openclaw, or "".
	Command string

	env environ.Env
}

// Find locates OpenClaw's files by the variables and defaults that it uses itself.
func Find(env environ.Env) (Host, error) {
	variable := func(name string) string { return strings.TrimSpace(env.Get(name)) }
	home := cmp.Or(env.ExpandHome(variable("OPENCLAW_HOME")), env.Home())
	inHome := environ.Env{"HOME=" + home, "USERPROFILE=" + home}
	state := inHome.ExpandHome(variable("OPENCLAW_STATE_DIR"))
	profile := variable("OPENCLAW_PROFILE")
	switch {
	case state != "":
	case home == "":
		return Host{}, errors.New("there is no home folder to find OpenClaw's config in; set HOME or OPENCLAW_STATE_DIR")
	case strings.ContainsAny(profile, `/\`):
		return Host{}, fmt.Errorf("OPENCLAW_PROFILE is %q, which is no name of a profile", profile)
	case profile != "" && !strings.EqualFold(profile, "default"):
		state = filepath.Join(home, ".openclaw-"+profile)
	default:
		state = firstExisting(home, ".openclaw", ".clawdbot")
	}
	state, err := filepath.Abs(state)
	if err != nil {
		return Host{}, err
	}
	config, err := filepath.Abs(cmp.Or(inHome.ExpandHome(variable("OPENCLAW_CONFIG_PATH")), firstExisting(state, "openclaw.json", "clawdbot.json")))
	if err != nil {
		return Host{}, err
	}
	h := Host{Config: config, PluginDir: filepath.Join(state, "agy-wrap-plugin")}
	// OpenClaw's command must work on the very file that was backed up.
	h.env = env.With("OPENCLAW_STATE_DIR", state).With("OPENCLAW_CONFIG_PATH", config)
	if path, err := exec.LookPath("openclaw"); err == nil {
		h.Command = path
	}
	return h, nil
}

// firstExisting returns the path of the first of names that is in dir, or else of the first.
func firstExisting(dir string, names ...string) string {
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name)
		}
	}
	return filepath.Join(dir, names[0])
}

// managedBy returns the variable by which the config is declared to be another
// program's to write, or "".
func (h Host) managedBy() string {
	for _, name := range []string{"OPENCLAW_CONFIG_READONLY", "OPENCLAW_NIX_MODE"} {
		if h.env.Get(name) == "1" {
			return name
		}
	}
	return ""
}

// config runs "openclaw config". Values go on stdin, never in args: on Windows
// the command is a batch file, and cmd.exe would read them.
func (h Host) config(stdin []byte, args ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	defer cancel()
	var out strings.Builder
	command := launch.Command{Path: h.Command, Args: append([]string{"config"}, args...), Env: h.env}
	err := launch.Run(ctx, command, launch.Streams{In: bytes.NewReader(stdin), Out: &out, Err: &out})
	if err == nil {
		return nil
	}
	said := text.Tail(strings.TrimSpace(out.String()), 2000)
	return fmt.Errorf("openclaw config %s failed (%w): %s", args[0], cmp.Or(ctx.Err(), err), said)
}
