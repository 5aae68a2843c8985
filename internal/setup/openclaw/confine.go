package openclaw

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"agy-wrap/internal/exit"
	"agy-wrap/internal/launch"
	"agy-wrap/internal/policy"
	"agy-wrap/internal/policy/confine"
	"agy-wrap/internal/settings"
)

// A Confinement holds the values of --confine and its companions for each turn. The zero
// value gives none of the flags.
type Confinement struct {
	Confine   string   `json:"confine,omitempty"`
	Writable  []string `json:"writable,omitempty"`
	Hide      []string `json:"hide,omitempty"`
	AllowHost []string `json:"allow_host,omitempty"`
	// LandlockAlone stands for --namespaces=false.
	LandlockAlone bool `json:"landlock_alone,omitempty"`
}

func (c Confinement) confinementArgs() (args []string) {
	if c.Confine != "" {
		args = append(args, "--confine", c.Confine)
	}
	for _, path := range c.Writable {
		args = append(args, "--writable", path)
	}
	for _, path := range c.Hide {
		args = append(args, "--hide", path)
	}
	for _, host := range c.AllowHost {
		args = append(args, "--allow-host", host)
	}
	if c.LandlockAlone {
		args = append(args, "--namespaces=false")
	}
	return args
}

// ConfinementMeaning returns a paragraph to follow [PermissionsMeaning], or "".
func (c Confinement) ConfinementMeaning() string {
	if c.Confine == "" {
		return ""
	}
	places := []string{"its own folders"}
	if c.Confine == "workspace" || !c.LandlockAlone {
		places = append(places, "a temporary folder")
	}
	switch {
	case c.Confine == "workspace" && c.LandlockAlone:
		places = append(places, "the agent's workspace")
	case c.Confine == "workspace":
		places = append(places, "the agent's workspace and its repository")
	}
	rest := "Without namespaces, it leaves open:\n  " + confine.LandlockLeavesOpen
	if !c.LandlockAlone {
		rest = fmt.Sprintf("It cannot read:\n  %s\nIt can reach only:\n  %s",
			strings.Join(append([]string{"well-known credentials, except those of its own sign-in"}, c.Hide...), ", "),
			strings.Join(append([]string{"its model and sign-in", "the turn's MCP servers"}, c.AllowHost...), ", "))
	}
	return fmt.Sprintf("\n\nConfinement: %s. Whatever the permissions, the kernel lets agy write only to:\n  %s\n%s\nOpenClaw's own tools are not limited.",
		c.Confine, strings.Join(append(places, c.Writable...), ", "), rest)
}

// chooseConfinement takes each setting from a flag, else from the installed
// plugin, else from the config.
func chooseConfinement(installed Confinement, s *settings.Settings, permissions string) (Confinement, error) {
	mode := settings.Confine.In(s)
	if settings.Confine.Origin(s).Source != settings.Flag {
		mode = cmp.Or(installed.Confine, mode)
	}
	if settings.Confine.Origin(s).Source == settings.Variable && settings.Confine.In(s) == "read-only" {
		mode = settings.Confine.In(s) // No turn sees the variable.
	}
	if mode == "off" {
		for _, list := range confine.Lists() {
			if list.Origin(s).Source == settings.Flag && len(list.In(s)) > 0 {
				return Confinement{}, fmt.Errorf("--%s limits nothing without --confine; add --confine workspace or read-only", list.Name)
			}
		}
		return Confinement{}, nil
	}
	if err := launch.CheckConfinement(); err != nil {
		return Confinement{}, exit.Failed.Errorf("cannot enforce --confine: %w", err)
	}
	if permissions == "sandbox" {
		return Confinement{}, errors.New("agy's sandbox does not work under --confine; give other --permissions, or --confine off")
	}

	list := func(setting settings.Key[[]string], kept []string) []string {
		if setting.Origin(s).Source != settings.Flag && kept != nil {
			return kept
		}
		return setting.In(s)
	}
	c := Confinement{Confine: mode, AllowHost: list(settings.AllowHost, installed.AllowHost), LandlockAlone: !settings.Namespaces.In(s)}
	if settings.Namespaces.Origin(s).Source != settings.Flag {
		c.LandlockAlone = c.LandlockAlone || installed.LandlockAlone
	}
	var writableErr, hideErr error
	c.Writable, writableErr = absolutePaths("--writable", list(settings.Writable, installed.Writable))
	// Hidden paths add up, as they do in a run.
	c.Hide, hideErr = absolutePaths("--hide", slices.Concat(installed.Hide, settings.Hide.In(s)))
	_, hostErr := policy.AllowedHosts(s)
	if err := cmp.Or(writableErr, hideErr, hostErr); err != nil {
		return Confinement{}, err
	}
	if c.LandlockAlone && len(c.Hide)+len(c.AllowHost) > 0 {
		return Confinement{}, errors.New("--hide and --allow-host need namespaces; give --namespaces, or drop them with --confine off")
	}
	if !c.LandlockAlone {
		if err := launch.CheckNamespaces(); err != nil {
			return Confinement{}, exit.Failed.Errorf("cannot enforce --confine: %w", err)
		}
	}
	return c, nil
}

// absolutePaths returns paths for a turn, which starts in another folder.
func absolutePaths(flag string, paths []string) (all []string, err error) {
	for _, path := range paths {
		abs, err := filepath.Abs(path)
		if err == nil {
			_, err = os.Stat(abs)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w; create it, give other paths, or start afresh with --confine off", flag, err)
		}
		if !slices.Contains(all, abs) {
			all = append(all, abs)
		}
	}
	return all, nil
}
