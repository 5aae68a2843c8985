package openclaw

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/settings"
)

// A Confinement holds the values of --confine and --writable for each turn. The zero
// value gives neither flag.
type Confinement struct {
	Confine  string   `json:"confine,omitempty"`
	Writable []string `json:"writable,omitempty"`
}

func (c Confinement) confinementArgs() (args []string) {
	if c.Confine != "" {
		args = append(args, "--confine", c.Confine)
	}
	for _, path := range c.Writable {
		args = append(args, "--writable", path)
	}
	return args
}

// ConfinementMeaning returns a paragraph to follow [PermissionsMeaning], or "".
func (c Confinement) ConfinementMeaning() string {
	if c.Confine == "" {
		return ""
	}
	places := []string{"its own folders"}
	if c.Confine == "workspace" {
		places = append(places, "the agent's workspace", "the temporary folder")
	}
	return fmt.Sprintf("\n\nConfinement: %s. Whatever the permissions, the kernel lets agy write only to:\n  %s\n"+
		"Reading, the network and OpenClaw's own tools are not limited.", c.Confine, strings.Join(append(places, c.Writable...), ", "))
}

// chooseConfinement takes each of the two settings from a flag, else from the installed
// plugin, else from the config.
func (h Host) chooseConfinement(s *settings.Settings, permissions string, warnf func(format string, args ...any)) (Confinement, error) {
	installed, err := h.Installed()
	if err != nil {
		return Confinement{}, err
	}
	mode, paths := s.Confine, s.Writable
	if s.Origin("confine").Source != settings.Flag {
		mode = cmp.Or(installed.Confine, mode)
	}
	givesPaths := s.Origin("writable").Source == settings.Flag
	if !givesPaths && installed.Writable != nil {
		paths = installed.Writable
	}
	if mode == "off" {
		if givesPaths && len(paths) > 0 {
			warnf("--writable has no effect without --confine, so agy can write wherever you can")
		}
		return Confinement{}, nil
	}
	if err := launch.CheckConfinement(); err != nil {
		return Confinement{}, exit.Failed.Errorf("cannot enforce --confine: %w", err)
	}
	if permissions == "sandbox" {
		return Confinement{}, errors.New("agy's sandbox does not work under --confine; give other --permissions, or --confine off")
	}

	c := Confinement{Confine: mode}
	for _, path := range paths {
		// A turn starts in another folder.
		abs, err := filepath.Abs(path)
		if err == nil {
			_, err = os.Stat(abs)
		}
		if err != nil {
			return Confinement{}, fmt.Errorf("--writable: %w; create it, or give other paths", err)
		}
		c.Writable = append(c.Writable, abs)
	}
	return c, nil
}
